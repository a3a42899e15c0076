--- How far a volume's values lie from zero, for data in which zero means nothing: activity, or a statistic.

---@class clengine.raycast.Magnitudes
---@field peak number the greatest
---@field negative_share number of those that count
---@field bin_width number
---@field counts integer[] from zero; what is next to nothing counts as none
---@field package total integer
local Magnitudes = {}
Magnitudes.__index = Magnitudes

local MAX_CLOSER_LOOKS = 4

---@param self clengine.raycast.Magnitudes
---@param min number
---@param top number the last bin's end
---@param histogram fun(low: number, high: number): integer[]
local function count(self, min, top, histogram)
  local counts = histogram(0, top)
  local negatives = min < 0 and histogram(-top, 0) or {}
  local bins, all, sum = #counts, 0, 0
  negatives[bins] = 0 -- zero itself is in both
  for bin = 1, bins do
    counts[bin] = counts[bin] + (negatives[bins + 1 - bin] or 0)
    all, sum = all + counts[bin], sum + (bin - 1) * counts[bin]
  end
  local first, total, negative = math.floor(sum / math.max(all, 1) / 2) + 2, 0, 0
  for bin = 1, bins do
    counts[bin] = bin >= first and counts[bin] or 0
    total, negative = total + counts[bin], negative + (bin >= first and negatives[bins + 1 - bin] or 0)
  end
  self.counts, self.total, self.bin_width = counts, total, top / bins
  self.negative_share = negative / math.max(total, 1)
end

---@param min number
---@param max number
---@param histogram fun(low: number, high: number): integer[] even bins
---@return clengine.raycast.Magnitudes
function Magnitudes.take(min, max, histogram)
  local self = setmetatable({ peak = math.max(-min, max) }, Magnitudes)
  local top = self.peak > 0 and self.peak or 1
  for _ = 0, MAX_CLOSER_LOOKS do
    count(self, min, top, histogram)
    local bulk = self:quantile(0.99)
    if bulk == 0 or bulk > top / 16 then break end
    top = 8 * bulk
  end
  return self
end

--- The magnitude that a share of them do not pass.
---@param share number
---@return number
function Magnitudes:quantile(share)
  local left = self.total * share
  for bin, found in ipairs(self.counts) do
    left = left - found
    if found > 0 and left <= 0 then return (bin - 0.5) * self.bin_width end
  end
  return self.peak
end

return Magnitudes
