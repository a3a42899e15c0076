--- Fills in what the user's options leave to us, in the order in which the choices depend on each other.
local defaults = require "clengine.raycast.defaults"
local exposure = require "clengine.raycast.exposure"
local frame = require "clengine.raycast.frame"
local framing = require "clengine.raycast.framing"
local sampling = require "clengine.raycast.sampling"
local settings = require "clengine.raycast.settings"
local slices = require "clengine.raycast.slices"

local choices = {}

--- The options with a look and a light.
---@param given clengine.raycast.Options
---@param scene clengine.raycast.Scene
---@param trial clengine.raycast.Trial
---@return clengine.raycast.Options
function choices.look(given, scene, trial)
  local options = defaults.fill(given, scene.scan)
  if exposure.is_needed(options) and not scene.channel then
    options.window = scene.cache:get("exposure", sampling.inputs(options), function()
      return exposure.measure(options, scene, trial)
    end)
  end
  return options
end

--- Those with the camera's target and distance.
---@param given clengine.raycast.Options
---@param scene clengine.raycast.Scene
---@param options clengine.raycast.Options
---@return clengine.raycast.Options
function choices.camera(given, scene, options)
  local points = framing.is_free(options) and scene:hull(options)
  local framed = points and points[1] and framing.of_points(options, points, defaults.least_share(given))
  return settings.with(options, framed or framing.of_box(options, scene.grid))
end

---@param given clengine.raycast.Options
---@param scene clengine.raycast.Scene
---@param options clengine.raycast.Options with a look
---@param trial clengine.raycast.Trial
---@return clengine.raycast.Sampling
function choices.sampling(given, scene, options, trial)
  local step, is_close = settings.given(given, "step"), framing.is_free(given)
  if step then return { step = step, seek_steps = 1 } end
  if not frame.allows(scene.grid, sampling.CONVERGED.step) then return sampling.USUAL end
  return scene.cache:get("sampling", settings.with(sampling.inputs(options), { is_close }), function()
    return sampling.choose(options, trial, is_close)
  end)
end

--- The options with all of those, and with the choices for overlays and slices.
---@param given clengine.raycast.Options
---@param scene clengine.raycast.Scene
---@param trial clengine.raycast.Trial
---@return clengine.raycast.Options
function choices.all(given, scene, trial)
  local options = choices.camera(given, scene, choices.look(given, scene, trial))
  local chosen = settings.with(options, { step = choices.sampling(given, scene, options, trial).step })
  chosen.preset, chosen.window = scene:look(options).preset, scene:look(options).window
  if scene.channel then
    chosen.preset, chosen.window, chosen.channel_windows = options.preset, options.window, {}
    for number, channel in ipairs(scene:channels()) do
      chosen.channel_windows[number] = channel:window(options)
    end
  end
  chosen.overlays = options.overlays and {}
  for position, overlay in ipairs(scene:overlays(options)) do
    chosen.overlays[position] = settings.with(overlay.options, { range = overlay.range })
  end
  if options.panels then
    chosen.slice_window = options.slice_window
      or not scene.channel and slices.window(scene.scan, defaults.fill(given, scene.scan))
      or nil
    chosen.at, chosen.size = options.at or slices.focus(scene, options), settings.given(given, "size") or nil
  end
  return chosen
end

return choices
