--- How ParaView goes from one point of a curve to the next. A point is a value, and then either red, green and
--- blue, or opacity, midpoint and sharpness.
local colours = require "clengine.raycast.colours"
local geometry = require "clengine.geometry"

local blends = {}

--- Linear sRGB to XYZ, over the D65 white.
local TO_XYZ = {
  geometry.scale({ 0.4124, 0.3576, 0.1805 }, 1 / 0.9505),
  { 0.2126, 0.7152, 0.0722 },
  geometry.scale({ 0.0193, 0.1192, 0.9505 }, 1 / 1.089),
}
local FROM_XYZ = geometry.invert(TO_XYZ)
local GREYISH = 0.05

---@param list number[]
---@param change fun(number: number): number
---@return number[]
local function map(list, change)
  return { change(list[1]), change(list[2]), change(list[3]) }
end

---@param low number[]
---@param high number[]
---@param share number
---@return number[]
local function mix(low, high, share)
  return geometry.advance(geometry.scale(low, 1 - share), high, share)
end

---@param colour number[]
---@return number[]
local function to_lab(colour)
  local linear = map(colour, function(level)
    return level > 0.04045 and ((level + 0.055) / 1.055) ^ 2.4 or level / 12.92
  end)
  local roots = map(geometry.transform(TO_XYZ, linear), function(level)
    return level > 0.008856 and level ^ (1 / 3) or 7.787 * level + 16 / 116
  end)
  return { 116 * roots[2] - 16, 500 * (roots[1] - roots[2]), 200 * (roots[2] - roots[3]) }
end

---@param lab number[]
---@return number[]
local function from_lab(lab)
  local middle = (lab[1] + 16) / 116
  local xyz = map({ middle + lab[2] / 500, middle, middle - lab[3] / 200 }, function(root)
    return root ^ 3 > 0.008856 and root ^ 3 or (root - 16 / 116) / 7.787
  end)
  local colour = map(geometry.transform(FROM_XYZ, xyz), function(level)
    return level > 0.0031308 and 1.055 * level ^ (1 / 2.4) - 0.055 or math.max(12.92 * level, 0)
  end)
  local brightest = math.max(1, table.unpack(colour))
  return map(colour, function(level)
    return level / brightest
  end)
end

---@param colour number[]
---@return number[]
local function to_hsv(colour)
  local red, green, blue = table.unpack(colour)
  local most = math.max(red, green, blue)
  local spread = most - math.min(red, green, blue)
  if spread == 0 then return { 0, 0, most } end
  local sixths = most == red and (green - blue) / spread
    or most == green and 2 + (blue - red) / spread
    or 4 + (red - green) / spread
  return { sixths / 6 % 1, spread / most, most }
end

--- Lab in polar form: magnitude, saturation and hue.
---@param colour number[]
---@return number[]
local function to_polar(colour)
  local lab = to_lab(colour)
  local magnitude = geometry.length(lab)
  local saturation = magnitude > 0.001 and math.acos(lab[1] / magnitude) or 0
  return { magnitude, saturation, saturation > 0.001 and math.atan(lab[3], lab[2]) or 0 }
end

--- The hue that a grey takes, so that the way from a saturated colour to it looks even.
---@param saturated number[]
---@param magnitude number the grey's
---@return number
local function spun_hue(saturated, magnitude)
  local own, saturation, hue = table.unpack(saturated)
  if own >= magnitude - 0.1 then return hue end
  local spin = saturation * math.sqrt(magnitude ^ 2 - own ^ 2) / (own * math.sin(saturation))
  return hue > -0.3 * math.pi and hue + spin or hue - spin
end

--- Kenneth Moreland's diverging maps, which pass through white between distinct hues.
---@param low number[]
---@param high number[]
---@param share number
---@return number[]
local function diverge(low, high, share)
  low, high = to_polar(low), to_polar(high)
  local hue_change = math.abs((low[3] - high[3] + math.pi) % (2 * math.pi) - math.pi)
  if low[2] > GREYISH and high[2] > GREYISH and hue_change > 0.33 * math.pi then
    local white = { math.max(low[1], high[1], 88), 0, 0 }
    if share < 0.5 then
      high, share = white, 2 * share
    else
      low, share = white, 2 * share - 1
    end
  end
  if low[2] < GREYISH and high[2] > GREYISH then low[3] = spun_hue(high, low[1]) end
  if high[2] < GREYISH and low[2] > GREYISH then high[3] = spun_hue(low, high[1]) end
  local magnitude, saturation, hue = table.unpack(mix(low, high, share))
  local chroma = magnitude * math.sin(saturation)
  return from_lab { magnitude * math.cos(saturation), chroma * math.cos(hue), chroma * math.sin(hue) }
end

---@param low number[]
---@param high number[]
---@param share number
---@return number[]
local function through_lab(low, high, share)
  return from_lab(mix(to_lab(low), to_lab(high), share))
end

local BY_SPACE = {
  HSV = function(low, high, share)
    return colours.from_hsv(table.unpack(mix(to_hsv(low), to_hsv(high), share)))
  end,
  Lab = through_lab,
  CIELAB = through_lab,
  ["Lab/CIEDE2000"] = through_lab,
  Diverging = diverge,
  Step = function(_, high)
    return high
  end,
}

blends.SPACES = { "RGB", "HSV", "Lab", "CIELAB", "Lab/CIEDE2000", "Diverging", "Step" }

--- Gives the colour between two points. There is none for RGB, where the way is straight.
---@param space string
---@return (fun(low: number[], high: number[], share: number): number[])?
function blends.colour(space)
  local blend = BY_SPACE[space]
  return blend
    and function(low, high, share)
      return blend({ table.unpack(low, 2) }, { table.unpack(high, 2) }, share)
    end
end

--- The opacity between two points, unless the way is straight. It is half done at the first point's midpoint, and
--- its sharpness bends the line through a Hermite curve into a step.
---@param low number[]
---@param high number[]
---@param share number
---@return number[]?
function blends.opacity(low, high, share)
  local midpoint, sharpness = low[3], low[4]
  if midpoint == 0.5 and sharpness == 0 then return nil end
  share = share < midpoint and 0.5 * share / midpoint or 0.5 + 0.5 * (share - midpoint) / (1 - midpoint)
  if sharpness > 0.99 then
    share = share < 0.5 and 0 or 1
  elseif sharpness >= 0.01 then
    local from_end = 0.5 * (2 * math.min(share, 1 - share)) ^ (1 + 10 * sharpness)
    share = share < 0.5 and from_end or 1 - from_end
    share = share ^ 2 * (3 - 2 * share) + (1 - sharpness) * share * (1 - share) * (1 - 2 * share)
  end
  return { low[2] + share * (high[2] - low[2]) }
end

return blends
