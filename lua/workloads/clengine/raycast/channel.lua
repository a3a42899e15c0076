--- One channel of a stack: its colour, its window, and the options that draw it so.
local algorithms = require "clengine.algorithms"
local cl = require "clengine"
local colours = require "clengine.colours"
local layout = require "clengine.raycast.layout"
local look = require "clengine.raycast.look"
local settings = require "clengine.raycast.settings"
local transfer = require "clengine.raycast.transfer"
local volumes = require "clengine.volume"

---@class clengine.raycast.Channel
---@field layer clengine.raycast.Layer
---@field number integer from 1; 0 for the brightness of red, green and blue, which gives them their shape
---@field described clengine.Channel
---@field is_rgb boolean
---@field is_alone boolean whether the others were left unread
---@field white number? the value that is full colour, for red, green and blue
local Channel = {}
Channel.__index = Channel

--- The first two stay apart for a reader who confuses red and green.
local COLOURS = { { 0, 1, 0 }, { 1, 0, 1 }, { 0, 0.6, 1 }, { 1, 0.75, 0 } }
local RGB = { [0] = { 1, 1, 1 }, { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }
local DARKEST, BRIGHTEST = 0.02, 0.998

---@param layer clengine.raycast.Layer
---@param number integer
---@param volume clengine.Volume with all the channels
---@param white number?
---@return clengine.raycast.Channel
function Channel.new(layer, number, volume, white)
  local described = number > 0 and (volume.channels or { volume })[number].channel or {}
  return setmetatable({
    layer = layer,
    number = number,
    described = described,
    is_rgb = volume.is_rgb == true,
    is_alone = not volume.channels,
    white = white,
  }, Channel)
end

--- A volume of the greatest among red, green and blue.
---@param context clengine.Context
---@param volume clengine.Volume
---@return clengine.Volume
function Channel.brightness(context, volume)
  local brightest <close> = context:buffer(volume.voxels)
  for number = 2, 3 do
    local other <close> = context:buffer(volume.channels[number].voxels)
    algorithms.map(brightest, "a > b ? a : b", { a = brightest, b = other })
  end
  local made = volumes.new {
    voxels = brightest:read(),
    dims = volume.dims,
    affine = volume.affine,
    slope = volume.slope,
    intercept = volume.intercept,
  }
  made.unit, made.is_rgb = volume.unit, true
  return made
end

---@param options clengine.raycast.Options
---@return number[]
function Channel:colour(options)
  return self.is_rgb and RGB[self.number]
    or (options.channel_colours or {})[self.number]
    or self.is_alone and RGB[0]
    or self.described.colour
    or COLOURS[self.number]
end

--- The values from black to its full colour, where the options give none.
---@param self clengine.raycast.Channel
---@return number[]
local function own_window(self)
  local range, layer = self.described.range, self.layer
  if range and range[2] > range[1] then return transfer.between(range[1], range[2]) end
  if self.white then return transfer.between(0, self.white) end
  local survey = layer:survey()
  local low, high = survey:span(survey:quantile(DARKEST, -math.huge), BRIGHTEST)
  local median, greatest = survey:quantile(0.5, -math.huge), select(2, layer.grid:range())
  -- Where all of that is noise, which is even about its median, the signal is in the few voxels beyond it.
  local is_noise = high - median < 2.5 * (median - low) and greatest - high > 4 * (high - low)
  return transfer.between(low, is_noise and high + (greatest - high) / 2 or high)
end

---@param options clengine.raycast.Options
---@return number[]
function Channel:window(options)
  return (options.channel_windows or {})[self.number]
    or (not self.is_rgb or look.projects(options)) and options.window
    or self.layer.cache:get("channel's window", {}, function()
      return own_window(self)
    end)
end

--- From 0 to 1: black to its colour, or its colour throughout.
---@param self clengine.raycast.Channel
---@param options clengine.raycast.Options
---@param is_ramp boolean
---@return clengine.raycast.Knots
local function colour_map(self, options, is_ramp)
  local colour = self:colour(options)
  return self.layer.cache:get("channel's map " .. tostring(is_ramp), { colour }, function()
    local low, high = is_ramp and 0 or 1, is_ramp and self.number == 0 and 0 or 1
    return {
      { 0, low * colour[1], low * colour[2], low * colour[3], 1 },
      { 1, high * colour[1], high * colour[2], high * colour[3], 1 },
    }
  end)
end

--- The options with its colour and window. A preset that the user named keeps the window that it would fit.
---@param options clengine.raycast.Options
---@return clengine.raycast.Options
function Channel:styled(options)
  local projects = look.projects(options)
  local styled = settings.with(
    options,
    { colour_map = self.is_alone and options.colour_map or colour_map(self, options, projects) }
  )
  if not options.transfer and (projects or options.mode == "composite" and not options.preset) then
    styled.window = self.number == 0 and not projects and options.window or self:window(options)
  end
  return styled
end

--- Its colours across its window, as on a slice or a colour bar.
---@param options clengine.raycast.Options
---@return clengine.raycast.Knots
function Channel:ramp(options)
  local given = self.is_alone and options.colour_map or colour_map(self, options, true)
  local window = options.slice_window or self:window(options)
  return self.layer.cache:get("channel's ramp", { given, window }, function()
    local map = (colours.map(given) or given) --[[@as table]]
    return transfer.opaque(transfer.stretch(map, transfer.extent(map), window))
  end)
end

--- The program and the arguments that give a frame this one of its three colours.
---@param options clengine.raycast.Options
---@param fields table of the scan's Frame
---@return clengine.Program
---@return any[]
function Channel:tinting(options, fields)
  local layer = self.layer
  local arguments =
    layer.grid:append_to({ layer:stage(layout.Frame, fields) }, layer:paint("slices", self:ramp(options), 1))
  table.insert(arguments, cl.value("float3", self:colour(options)))
  return layer:blender(options.width), arguments
end

return Channel
