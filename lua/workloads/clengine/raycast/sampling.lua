--- Chooses the step where the user has not: the longest whose small trial picture is close to a converged one.
--- The trial has its own camera and light, so that all views of a look agree.
local look = require "clengine.raycast.look"
local settings = require "clengine.raycast.settings"

local sampling = {}

---@class clengine.raycast.Sampling
---@field step number voxels
---@field seek_steps integer a power of two, taken as one step until something is visible

---@alias clengine.raycast.Trial fun(options: clengine.raycast.Options, sampling: clengine.raycast.Sampling): string

--- Cheapest first.
---@type clengine.raycast.Sampling[]
local CHOICES = {
  { step = 1, seek_steps = 1 },
  { step = 0.7, seek_steps = 1 },
  { step = 0.5, seek_steps = 2 },
  { step = 0.35, seek_steps = 2 },
  { step = 0.25, seek_steps = 2 },
}
sampling.CONVERGED = { step = 0.125, seek_steps = 2 }
--- For a subject that is too small to judge.
sampling.USUAL = { step = 0.5, seek_steps = 1 }

local TRIAL_SIDE, FEWEST_PIXELS = 96, 64
local MOST_ERROR = 255 ^ 2 / 10 ^ 4.5 -- the mean square of 45 dB
--- Of the picture. A closer view has less background to thin its error out.
local SUBJECT_SHARE, CLOSE_SHARE = 0.5, 0.75
-- stylua: ignore
local OWN_INPUTS = {
  "clip", "cut", "plane", "channel_colours", "channel_windows", "shading", "sampling", "width",
  "labels", "label_opacity", "label_colours", "label_table", "show_labels", "hide_labels", "see_through_labels",
}

--- All that `choose` takes from the options.
---@param options clengine.raycast.Options
---@return table
function sampling.inputs(options)
  local inputs = look.inputs(options)
  for _, name in ipairs(OWN_INPUTS) do
    inputs[name] = options[name]
  end
  return inputs
end

--- As if the subject covered at least its share of the picture.
---@param one string RGBA
---@param other string
---@param share number
---@return number? nil if too few pixels show anything
local function mean_square_error(one, other, share)
  local sum, shown = 0, 0
  for first = 1, #one, 4 do
    local red, green, blue = one:byte(first, first + 2)
    local other_red, other_green, other_blue = other:byte(first, first + 2)
    if red | green | blue | other_red | other_green | other_blue ~= 0 then
      sum, shown =
        sum + (red - other_red) ^ 2 + (green - other_green) ^ 2 + (blue - other_blue) ^ 2, shown + 1
    end
  end
  return shown >= FEWEST_PIXELS and sum / (3 * math.min(shown / share, #one / 4)) or nil
end

--- Options for a trial picture of the same look. They leave the camera to be placed.
---@param options clengine.raycast.Options
---@return clengine.raycast.Options
function sampling.trial(options)
  local trial = settings.with(settings.merge { size = { TRIAL_SIDE, TRIAL_SIDE } }, sampling.inputs(options))
  trial.skipping = options.skipping -- so that the map is kept
  return trial
end

---@param options clengine.raycast.Options
---@param draw clengine.raycast.Trial gives the pixels
---@param is_close boolean whether the subject will fill the picture
---@return clengine.raycast.Sampling
function sampling.choose(options, draw, is_close)
  local trial = sampling.trial(options)
  local converged = draw(trial, sampling.CONVERGED)
  for position = 1, #CHOICES - 1 do
    local found =
      mean_square_error(converged, draw(trial, CHOICES[position]), is_close and CLOSE_SHARE or SUBJECT_SHARE)
    if not found then return sampling.USUAL end
    if found <= MOST_ERROR then return CHOICES[position] end
  end
  return CHOICES[#CHOICES]
end

return sampling
