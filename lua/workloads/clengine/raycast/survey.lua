--- What a volume's histogram says about it. Values are those after its slope and intercept.

---@class clengine.raycast.Survey
---@field is_ct boolean whether the values are Hounsfield units
---@field has_bone boolean
---@field background number the mean of what surrounds the subject
---@field subject number the subject's mean
---@field surface number[] a window on the way from one to the other
---@field edge number that window's low end
---@field least number? the lowest true value, if a fill value lies below it
---@field bin_width number
---@field package low number
---@field package counts integer[]
local Survey = {}
Survey.__index = Survey

local STRAY_SHARE, MAX_CLOSER_LOOKS = 1e-3, 14
local AIR, LEAST_BONE, HIGHEST_FILL = -1000, 440, -1100

--- Otsu's method: the cut that best parts a histogram in two. Of equally good cuts it takes the middle.
---@param counts integer[]
---@return number cut in bins
---@return number background the mean below it, in bins
---@return number subject the mean above it
local function split(counts)
  local total, total_sum = 0, 0
  for bin, count in ipairs(counts) do
    total, total_sum = total + count, total_sum + (bin - 0.5) * count
  end
  local below, sum, best, first, last = 0, 0, -1, #counts / 2, #counts / 2
  local background, subject = 0, #counts
  for bin, count in ipairs(counts) do
    below, sum = below + count, sum + (bin - 0.5) * count
    if below > 0 and below < total then
      local contrast = (sum / below - (total_sum - sum) / (total - below)) ^ 2 * below * (total - below)
      if contrast > best then
        best, first, background, subject = contrast, bin, sum / below, (total_sum - sum) / (total - below)
      end
      if contrast == best then last = bin end
    end
  end
  return (first + last) / 2, background, subject
end

---@param counts integer[]
---@param first integer
---@param last integer
---@return integer
local function sum_of(counts, first, last)
  local sum = 0
  for bin = first, last do
    sum = sum + counts[bin]
  end
  return sum
end

--- The first and last bins once a few stray values at each end are left out.
---@param counts integer[]
---@return integer
---@return integer
local function bulk_of(counts)
  local total = sum_of(counts, 1, #counts)
  local function skip_strays(bin, direction)
    local skipped = counts[bin]
    while skipped <= total * STRAY_SHARE and counts[bin + direction] do
      bin = bin + direction
      skipped = skipped + counts[bin]
    end
    return bin
  end
  return skip_strays(1, 1), skip_strays(#counts, -1)
end

--- Strays far from the rest squeeze it into a few bins, so this looks closer. If the rest turns out to be one value,
--- the strays were the subject.
---@param min number
---@param max number
---@param histogram fun(low: number, high: number): integer[]
---@return integer[] counts
---@return number low
---@return number high
local function without_strays(min, max, histogram)
  local whole = histogram(min, max)
  local counts, low, high = whole, min, max
  for _ = 1, MAX_CLOSER_LOOKS do
    local first, last = bulk_of(counts)
    if last - first >= #counts // 16 then return counts, low, high end
    local bin_width = (high - low) / #counts
    low, high = low + (first - 1) * bin_width, low + last * bin_width
    if high - low <= 1e-4 * math.abs(high) then break end
    counts = histogram(low, high)
  end
  return whole, min, max
end

--- Resampling fills what lay outside a scan with one value far below the rest, such as -32768. That is left out if
--- the rest has a background of its own; otherwise it is the background.
---@param counts integer[]
---@param low number
---@param high number
---@param histogram fun(low: number, high: number): integer[]
---@return integer[] counts
---@return number low
---@return number high
---@return number? least the lowest of the rest, if there is a fill value
local function without_fill(counts, low, high, histogram)
  local first, middle = bulk_of(counts), #counts // 2
  local fill_end = low + first * (high - low) / #counts
  if fill_end > HIGHEST_FILL or first >= middle or sum_of(counts, first + 1, middle) > 0 then
    return counts, low, high
  end
  local rest, rest_low, rest_high = without_strays((low + high) / 2, high, histogram)
  local least, most = bulk_of(rest)
  local darkest = sum_of(rest, least, least + (most - least) // 8)
  if most - least < #rest // 16 or darkest < sum_of(rest, least, most) / 4 then return counts, low, high end
  return rest, rest_low, rest_high, rest_low + (least - 1) * (rest_high - rest_low) / #rest
end

--- A scanner pads the corners around its circle with values far below air. They are moved up to it.
---@param counts integer[]
---@param air_bin integer
local function merge_padding(counts, air_bin)
  for bin = 1, math.min(air_bin, #counts) - 1 do
    counts[bin + 1], counts[bin] = counts[bin + 1] + counts[bin], 0
  end
end

--- Hounsfield units give themselves away by much air near -1000.
---@param self clengine.raycast.Survey
---@return boolean
local function has_much_air(self)
  local total, air = 0, 0
  for bin, count in ipairs(self.counts) do
    local is_air = math.abs(self.low + (bin - 0.5) * self.bin_width - (AIR + 25)) < 100
    total, air = total + count, air + (is_air and count or 0)
  end
  return air > total / 25
end

---@param min number
---@param max number
---@param histogram fun(low: number, high: number): integer[] even bins
---@param modality string? if the file says
---@return clengine.raycast.Survey
function Survey.take(min, max, histogram, modality)
  local counts, least
  if min == max then
    -- One value alone is the subject, unless it is 0.
    local size = min == 0 and 1 or math.abs(min)
    counts, min, max = { 1, 1 }, min == 0 and 0 or min - size, min == 0 and size or min
  else
    counts, min, max = without_strays(min, max, histogram)
    counts, min, max, least = without_fill(counts, min, max, histogram)
  end
  local self =
    setmetatable({ least = least, counts = counts, low = min, bin_width = (max - min) / #counts }, Survey)
  -- Some CT scanners, such as those for small animals, have a scale of their own with nothing below 0.
  self.is_ct = modality == "CT" and min < 0 or modality == nil and has_much_air(self)
  self.has_bone = self.is_ct and max > LEAST_BONE
  if self.is_ct then merge_padding(counts, math.floor((AIR - min) / self.bin_width)) end

  local cut, background, subject = split(counts)
  local gap = (cut - background) * self.bin_width
  self.background, self.subject = min + background * self.bin_width, min + subject * self.bin_width
  self.surface, self.edge = { self.background + 0.75 * gap, 0.3 * gap }, self.background + 0.6 * gap
  return self
end

---@param self clengine.raycast.Survey
---@param floor number
---@return integer
local function first_bin(self, floor)
  return math.floor(math.max(0, math.min((floor - self.low) / self.bin_width, #self.counts))) + 1
end

--- The value that a share of the voxels above `floor` do not pass.
---@param share number
---@param floor number
---@return number
function Survey:quantile(share, floor)
  local counts = self.counts
  local first = first_bin(self, floor)
  local left = sum_of(counts, first, #counts) * share
  for bin = first, #counts do
    left = left - counts[bin]
    if left <= 0 then return math.max(floor, self.low + (bin - 0.5) * self.bin_width) end
  end
  return floor
end

--- The share of the voxels that pass a value.
---@param floor number
---@return number
function Survey:share_above(floor)
  return sum_of(self.counts, first_bin(self, floor), #self.counts)
    / math.max(sum_of(self.counts, 1, #self.counts), 1)
end

--- From `low` to that quantile of what lies above it, and never empty.
---@param low number
---@param share number
---@return number low
---@return number high
function Survey:span(low, share)
  local high = self:quantile(share, low)
  if high - low < self.bin_width then return low - self.bin_width, low + self.bin_width end
  return low, high
end

return Survey
