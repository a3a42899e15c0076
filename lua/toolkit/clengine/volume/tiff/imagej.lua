--- ImageJ's stacks: lines of key=value in the description, and display settings in two private tags.
local file = require "clengine.volume.file"
local grid = require "clengine.volume.grid"
local pages = require "clengine.volume.tiff.pages"
local palette = require "clengine.volume.tiff.palette"
local text = require "clengine.text"
local units = require "clengine.volume.tiff.units"

local imagej = {}

local MAGIC, RANGES, LUTS = 0x494A494A, 0x72616E67, 0x6C757473 -- "IJIJ", "rang" and "luts"
local LUT_BYTES = 768
local STRAIGHT_LINE = "0"
local COUNTS = { C = "channels", Z = "slices", T = "frames" }
local ORDERS = { CZT = true, CTZ = true, ZCT = true, ZTC = true, TCZ = true, TZC = true }

---@param description string
---@return table<string, string>
local function parse(description)
  local fields = {}
  for line in description:gmatch "[^\r\n]+" do
    local key, value = line:match "^(%w+)= ?(.*)"
    if key then
      fields[key] = value:gsub("\\u(%x%x%x%x)", function(code)
        return utf8.char(tonumber(code, 16))
      end)
    end
  end
  return fields
end

--- The private tags' blocks by type. The first block lists the type and number of those that follow.
---@param page clengine.TiffPage
---@param order string "<" or ">"
---@return table<integer, string[]>
local function split_blocks(page, order)
  local counts, data, blocks = page.imagej_counts or "", page.imagej_metadata or "", {}
  if #counts < 4 or #data < 4 or (order .. "I4"):unpack(data) ~= MAGIC then return blocks end
  local header, next_count = ("=I4"):unpack(counts)
  local position = header + 1
  for entry = 5, math.min(header, #data) - 7, 8 do
    local kind, number = (order .. "I4I4"):unpack(data, entry)
    blocks[kind] = {}
    for index = 1, math.min(number, (#counts - next_count + 1) // 4) do
      local length
      length, next_count = ("=I4"):unpack(counts, next_count)
      blocks[kind][index], position = data:sub(position, position + length - 1), position + length
    end
  end
  return blocks
end

--- Display ranges are stored before calibration.
---@param stack clengine.TiffStack
---@param low number?
---@param high number?
---@return number[]?
local function calibrated_range(stack, low, high)
  if not (grid.is_finite(low) and grid.is_finite(high) and low < high) then return nil end
  local slope, intercept = stack.slope or 1, stack.intercept or 0
  low, high = low * slope + intercept, high * slope + intercept
  return { math.min(low, high), math.max(low, high) }
end

---@param stack clengine.TiffStack
---@param page clengine.TiffPage
---@param fields table<string, string>
---@return clengine.Channel[]
local function read_channels(stack, page, fields)
  local order = page.is_big_endian and ">" or "<"
  local blocks, channels = split_blocks(page, order), {}
  local ranges, luts = blocks[RANGES] and blocks[RANGES][1] or "", blocks[LUTS] or {}
  for index = 1, math.min(#stack.planes, math.max(1, #ranges // 16, #luts)) do
    local low, high
    if #ranges >= 16 * index then
      low, high = (order .. "dd"):unpack(ranges, 16 * index - 15)
    elseif index == 1 then
      low, high = text.number(fields.min or ""), text.number(fields.max or "")
    end
    local has_lut = #(luts[index] or "") == LUT_BYTES
    channels[index] = {
      range = calibrated_range(stack, low, high),
      colour = has_lut and palette.ramp(palette.unpack(luts[index], 1)) or nil,
    }
  end
  return channels
end

---@param list clengine.TiffPage[]
---@param fields table<string, string>
---@param warnings string[]
---@return clengine.TiffStack
local function arrange(list, fields, warnings)
  local function count(key)
    local value = tonumber(fields[key] or "1")
    if grid.is_count(value) then return math.tointeger(value) end
    return file.refuse(
      list[1].path,
      "its ImageJ description gives the impossible count %s=%s",
      key,
      fields[key]
    )
  end
  local order, axes, product = (fields.order or "CZT"):upper(), {}, 1.0
  if not ORDERS[order] then
    file.refuse(list[1].path, "its ImageJ description has the unknown order %s", order)
  end
  for name in order:gmatch "." do
    axes[#axes + 1] = { name = name, size = count(COUNTS[name]) }
    product = product * axes[#axes].size
  end
  local planes =
    pages.take(list, fields.images and count "images" or product > 1 and product or #list, warnings)
  if product == #planes then return { planes = planes, axes = axes } end
  if product > 1 then
    local warning = "its channels, slices and frames make %.15g images, not %d; taking each as a slice"
    table.insert(warnings, warning:format(product, #planes))
  end
  return { planes = planes }
end

---@param description string
---@return boolean
function imagej.recognises(description)
  return description:find "^ImageJ=" ~= nil or description:find "^SCIFIO=" ~= nil
end

---@param list clengine.TiffPage[]
---@param warnings string[]
---@return clengine.TiffStack
function imagej.stack(list, warnings)
  local page, fields = list[1], parse(list[1].description)
  local stack = arrange(pages.primary(list), fields, warnings)
  local function number(key)
    return text.number(fields[key] or "")
  end
  stack.spacing = units.pixel_size(page, fields.unit, fields.yunit or fields.unit, warnings)
  stack.spacing[3] = units.millimetres(math.abs(number "spacing" or 0), fields.zunit or fields.unit, warnings)
  -- ImageJ leaves out a spacing of 1, whether or not anyone measured it.
  stack.default_depth = units.millimetres(1, fields.zunit or fields.unit, {})
  stack.is_descending = (number "spacing" or 0) < 0
  stack.origin = { number "xorigin", number "yorigin", number "zorigin" }
  if fields.cf == STRAIGHT_LINE and (number "c1" or 0) ~= 0 then
    stack.slope, stack.intercept = number "c1", number "c0"
  elseif fields.cf then
    table.insert(warnings, "its ImageJ calibration is no straight line, and is not applied")
  end
  stack.channels = read_channels(stack, page, fields)
  return stack
end

return imagej
