--- A further volume over the scan, on a grid of its own.
local Layer = require "clengine.raycast.layer"
local colours = require "clengine.colours"
local frame = require "clengine.raycast.frame"
local geometry = require "clengine.geometry"
local hull = require "clengine.raycast.hull"
local layout = require "clengine.raycast.layout"
local outliers = require "clengine.raycast.outliers"
local palette = require "clengine.raycast.palette"
local transfer = require "clengine.raycast.transfer"

---@class clengine.raycast.Overlay
---@field layer clengine.raycast.Layer
---@field options clengine.raycast.OverlayOptions
---@field range number[] given or chosen
---@field knots clengine.raycast.Knots from its lowest colour to its highest
local Overlay = {}
Overlay.__index = Overlay

local SAMPLING = { step = 0.5, seek_steps = 1 }
--- How far under a surface it shows by default, in radii of the scan. In a body it must pass a scalp and a skull,
--- and in a small scan it may go as far to reach the least depth in mm.
local DEPTH, DEPTH_IN_BODY, LEAST_DEPTH = 0.2, 0.36, 20
--- In the scan's voxels.
local FACE_REACH = 2.5
--- For each overlay in turn, so that they can be told apart: the ends of its colours above zero, and below.
local TAILS = {
  { "warm", "cool" },
  { { 0xd0, 0x10, 0x70, 0xff, 0xb8, 0xb0 }, { 0x00, 0x70, 0x90, 0x90, 0xf0, 0xe0 } },
  { { 0x98, 0x78, 0x00, 0xf0, 0xf0, 0x90 }, { 0x60, 0x20, 0xc0, 0xc8, 0xb0, 0xff } },
  { { 0x80, 0x38, 0x20, 0xff, 0xd8, 0xb0 }, { 0x30, 0x48, 0x78, 0xc0, 0xd8, 0xff } },
}

---@param tail string|integer[]
---@return clengine.raycast.Knots from 0 to 1
local function knots_of(tail)
  if type(tail) == "string" then return assert(colours.map(tail)) end
  return {
    { 0, tail[1] / 255, tail[2] / 255, tail[3] / 255, 1 },
    { 1, tail[4] / 255, tail[5] / 255, tail[6] / 255, 1 },
  }
end

--- To two digits.
---@param number number
---@return number
local function rounded(number)
  return assert(tonumber(("%.2g"):format(number))) + 0.0
end

--- A few hot voxels do not set the top. A map that is thresholded already is shown whole, and a mask to its middle.
---@param magnitudes clengine.raycast.Magnitudes
---@return number[]
local function default_range(magnitudes)
  local peak, least = magnitudes.peak, magnitudes:quantile(0)
  if peak == 0 then return { 0.5, 1 } end
  if least > 0.9 * peak then return { rounded(peak / 2), rounded(peak) } end
  local high = math.min(peak, 2 * magnitudes:quantile(0.995))
  return { rounded(least > high / 16 and math.min(least, high / 2) * 0.97 or high / 4), rounded(high) }
end

--- One tail's colours, from the threshold outward.
---@param self clengine.raycast.Overlay
---@param map clengine.raycast.Knots from 0 to 1
---@param sign 1|-1
---@return clengine.raycast.Knots
local function tail_of(self, map, sign)
  local high = self.range[2]
  -- Zero is clear at any threshold.
  local low = math.max(self.range[1], high * 1e-6)
  local knots = { { sign * low, map[1][2], map[1][3], map[1][4], 0 } }
  for _, knot in ipairs(map) do
    table.insert(
      knots,
      { sign * (low + knot[1] * (high - low)), knot[2], knot[3], knot[4], self.options.opacity }
    )
  end
  return knots
end

--- The maps for the values above zero and below. A diverging one gives a half to each, with zero at its middle.
---@param self clengine.raycast.Overlay
---@param position integer among the overlays
---@return clengine.raycast.Knots
---@return clengine.raycast.Knots
local function choose_maps(self, position)
  local name = self.options.map
  if not name then return knots_of(TAILS[position][1]), knots_of(TAILS[position][2]) end
  local map = knots_of(name)
  if colours.diverges(name) then
    local start = self.range[1] / self.range[2] / 2
    return transfer.part(map, 0.5 + start, 1), transfer.part(map, 0.5 - start, 0)
  end
  local has_positives = select(2, self.layer.grid:range()) >= self.range[1]
  return map, has_positives and knots_of(name == "cool" and "warm" or "cool") or map
end

---@param context clengine.Context
---@param programs clengine.raycast.Programs
---@param volume clengine.Volume
---@return clengine.raycast.Overlay
function Overlay.new(context, programs, volume)
  local layer = Layer.new(context, programs, volume)
  layer:preparer()
  outliers.make_zero(layer.grid, programs)
  return setmetatable({ layer = layer }, Overlay)
end

---@param options clengine.raycast.OverlayOptions
---@param position integer among the overlays
function Overlay:set(options, position)
  if options == self.options then return end
  self.options, self.range = options, options.range or default_range(self.layer:magnitudes())
  local min, max = self.layer.grid:range()
  local above, below = choose_maps(self, position)
  local has_below = min < 0 and -min >= self.range[1]
  self.knots = {}
  for _, knot in ipairs(has_below and tail_of(self, below, -1) or {}) do
    table.insert(self.knots, 1, knot)
  end
  for _, knot in ipairs((max >= self.range[1] or not has_below) and tail_of(self, above, 1) or {}) do
    table.insert(self.knots, knot)
  end
end

--- Its table has the opacity of a whole layer.
---@return clengine.raycast.Painting
function Overlay:painting()
  local painting = self.layer:paint("overlay", self.knots, 1)
  self.layer:map_for(painting)
  return painting
end

---@param self clengine.raycast.Overlay
---@param bands number[]
---@return clengine.raycast.Searched
local function searched(self, bands)
  self:painting()
  local grid = self.layer.grid
  return { program = self.layer:preparer(), voxels = grid.voxels, bands = bands, map = grid.map }
end

--- Points around what it shows.
---@param options clengine.raycast.Options
---@return clengine.Vector[]
function Overlay:hull(options)
  return self.layer.cache:get("hull", { self.knots, options.clip, options.cut, options.plane }, function()
    return hull.around(self.layer.grid, searched(self, self:painting().bands), options)
  end)
end

--- Where its magnitude is greatest within some bounds; the middle, if that is a plateau.
---@param low clengine.Vector
---@param high clengine.Vector
---@return clengine.Vector? nil if it shows nothing there
function Overlay:peak(low, high)
  local grid, box = self.layer.grid, { clip = { low[1], low[2], low[3], table.unpack(high) } }
  local function beyond(level)
    return hull.extremes(grid, searched(self, palette.bands(transfer.beyond(level), grid)), box)
  end
  local min, max = grid:range()
  local level, missed = math.max(-min, max), nil
  local points = level >= self.range[1] and level > 0 and beyond(level) or {}
  if #points == 0 and level > self.range[1] then
    level, missed = math.max(self.range[1], 1e-30), level
    points = beyond(level)
  end
  for _ = 1, missed and #points > 0 and 10 or 0 do
    local tried = (level + missed) / 2
    local found = beyond(tried)
    if #found > 0 then
      level, points = tried, found
    else
      missed = tried
    end
  end
  if #points == 0 then return nil end
  local middle = geometry.middle(points)
  return math.abs(grid:value_at(middle) or 0) >= level and middle or points[1]
end

---@param scan clengine.raycast.Layer
---@return number mm
local function default_depth(scan)
  local deepest = DEPTH_IN_BODY * scan.grid.radius
  return scan:subject() == "body" and deepest
    or math.min(math.max(DEPTH * scan.grid.radius, LEAST_DEPTH), deepest)
end

--- The program and the arguments that lay it over a frame.
---@param options clengine.raycast.Options
---@param scan clengine.raycast.Layer
---@return clengine.Program
---@return any[]
function Overlay:pass(options, scan)
  local layer, grid = self.layer, self.layer.grid
  local described = layer:stage(layout.Overlay, {
    slope = grid.slope,
    intercept = grid.intercept,
    reach = self.options.depth or default_depth(scan),
    face_reach = FACE_REACH * scan.grid.finest_spacing,
  })
  local fields = frame.describe(options, grid, { knots = self.knots, unit = 1 }, SAMPLING)
  local arguments = { described, layer:stage(layout.Frame, fields) }
  return layer:blender(options.width), layer.grid:append_to(arguments, self:painting())
end

function Overlay:close()
  self.layer:close()
end

return Overlay
