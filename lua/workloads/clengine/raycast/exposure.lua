--- The window for an average over part of a scan. Such means are far from the whole scan's, and no histogram has them.
local framing = require "clengine.raycast.framing"
local sampling = require "clengine.raycast.sampling"
local settings = require "clengine.raycast.settings"
local transfer = require "clengine.raycast.transfer"

local exposure = {}

--- From the front, the side and above.
local VIEWS =
  { { azimuth = 0, elevation = 0 }, { azimuth = 90, elevation = 0 }, { azimuth = 0, elevation = 90 } }
local UNBURNT_SHARE, HEADROOM = 0.99, 1.1

---@param options clengine.raycast.Options
---@return boolean
function exposure.is_needed(options)
  return options.mode == "average"
    and (options.clip or options.plane) ~= nil
    and not (options.window or options.transfer)
end

--- Draws trials across all of the scan's values, and keeps what they use of that.
---@param options clengine.raycast.Options
---@param scene clengine.raycast.Scene
---@param draw clengine.raycast.Trial
---@return number[]
function exposure.measure(options, scene, draw)
  local survey = scene.scan:survey()
  local low, high = survey:span(survey.background, 1)
  local trial = sampling.trial(options)
  trial.window, trial.projection = transfer.between(low, high), "parallel"
  trial.colour_map, trial.labels, trial.ranges = nil, nil, nil
  local points, counts, shown = scene:hull(trial), {}, 0
  for _, view in ipairs(points[1] and VIEWS or {}) do
    local turned = settings.with(trial, view)
    local pixels = draw(settings.with(turned, framing.of_points(turned, points, 0) or {}), sampling.USUAL)
    for grey in pixels:gmatch "(.)..." do
      counts[grey:byte()], shown = (counts[grey:byte()] or 0) + 1, shown + (grey ~= "\0" and 1 or 0)
    end
  end
  local top, left = 255, shown * (1 - UNBURNT_SHARE) - (counts[255] or 0)
  while top > 1 and left > 0 do
    top = top - 1
    left = left - (counts[top] or 0)
  end
  return transfer.between(low, low + (high - low) * HEADROOM * top / 255)
end

return exposure
