--- Tells what kind of scan a volume is, from its values and its spacing.
local cl = require "clengine"
local shapes = require "clengine.shapes"

local subject = {}

---@alias clengine.raycast.Subject "ct"|"atlas"|"statistic"|"emission"|"angiogram"|"brain"|"body"|"material"|"fluorescence"|"density"

--- Shares of the voxels that are not zero, but for the first and the last.
---@class clengine.raycast.Grain
---@field filled number their share of all voxels
---@field flat number that equal a neighbour along every axis
---@field rim number that lie beside a zero
---@field odd number that are negative or fractions
---@field turns number no share: the peaks and pits in an unbroken run of them along x

local ROWS_A_SIDE = 48
local BODY_MODALITIES = { CT = true, MR = true, US = true }
local EMISSION_MODALITIES = { PT = true, NM = true }

---@param layer clengine.raycast.Layer
---@return clengine.raycast.Grain
local function measure_grain(layer)
  local grid = layer.grid
  local rows = { math.min(grid.dims[2], ROWS_A_SIDE), math.min(grid.dims[3], ROWS_A_SIDE) }
  local kernel <close> = layer:preparer():kernel "measure_grain"
  local counts <close> = grid.context:buffer("int8", rows[1] * rows[2])
  local slope, intercept = cl.value("float", grid.slope), cl.value("float", grid.intercept)
  local arguments = grid.voxels:append_to { grid.description, slope, intercept, counts }
  kernel:launch(shapes.exact(grid.context.device, rows), table.unpack(arguments))
  local found <close> = counts:read()
  local sums = { 0, 0, 0, 0, 0, 0, 0, 0 }
  for row = 1, #found do
    for field, count in ipairs(found[row]) do
      sums[field] = sums[field] + count
    end
  end
  local filled = math.max(sums[1], 1)
  return {
    filled = sums[1] / (#found * grid.dims[1]),
    flat = sums[2] / filled,
    rim = sums[3] / filled,
    odd = sums[4] / filled,
    turns = sums[6] / math.max(sums[5], 1),
  }
end

--- Patches of whole numbers. A few large ones are more likely a phantom's levels.
---@param layer clengine.raycast.Layer
---@param grain clengine.raycast.Grain
---@return boolean
local function is_atlas(layer, grain)
  if grain.odd > 0 or layer.grid:range() ~= 0 then return false end
  if layer.grid.label_names or layer.grid.label_colours then return true end
  if grain.flat < 0.7 then return false end
  local magnitudes, levels = layer:magnitudes(), 0
  for _, count in ipairs(magnitudes.counts) do
    levels = levels + (count > 0 and 1 or 0)
  end
  return levels >= 8 or levels >= 2 and magnitudes:quantile(0) <= 20
end

--- Patches of fractions that start well above zero, and most of which stay near there.
---@param magnitudes clengine.raycast.Magnitudes
---@param grain clengine.raycast.Grain
---@return boolean
local function is_thresholded(magnitudes, grain)
  local least, peak = magnitudes:quantile(0), magnitudes.peak
  return grain.filled < 0.15
    and grain.odd > 0.9
    and grain.flat < 0.4
    and least > peak / 8
    and magnitudes:quantile(0.5) < least + (peak - least) / 3
end

--- Two tails, from a peak at zero or from a threshold. An object in noise has both signs too, but much of it lies
--- beyond the noise.
---@param layer clengine.raycast.Layer
---@param grain clengine.raycast.Grain
---@return boolean
local function is_statistic(layer, grain)
  local min, max = layer.grid:range()
  local magnitudes, shorter = layer:magnitudes(), math.min(-min, max)
  if shorter <= 0 then
    return is_thresholded(magnitudes, grain) or min < 0 and grain.filled < 0.5 and grain.odd > 0.9
  end
  local median, are_alike = magnitudes:quantile(0.5), shorter > magnitudes.peak / 3
  if math.min(magnitudes.negative_share, 1 - magnitudes.negative_share) < 0.02 then return false end
  if are_alike and grain.filled < 0.25 then return true end
  return median > 1.3 * magnitudes:quantile(0.1)
    and median < magnitudes.peak / 3
    and magnitudes:quantile(are_alike and 0.6 or 0.97) < shorter
end

--- Tissues differ and are measured with noise, where a made thing is mostly one material, and a formula is smooth.
---@param layer clengine.raycast.Layer
---@param grain clengine.raycast.Grain
---@return boolean
local function is_varied(layer, grain)
  local magnitudes = layer:magnitudes()
  for tenths = 1, 6 do
    if magnitudes:quantile(tenths / 10 + 0.3) <= 1.11 * magnitudes:quantile(tenths / 10) then return false end
  end
  return grain.turns > 2.5
end

---@param layer clengine.raycast.Layer
---@return clengine.raycast.Subject
function subject.recognise(layer)
  local grid, survey = layer.grid, layer:survey()
  if grid.is_rgb then return "material" end
  if grid.is_channel then return "fluorescence" end
  if grid.unit == "Å" then return "density" end
  if survey.is_ct then return "ct" end
  if EMISSION_MODALITIES[grid.modality] then return "emission" end
  local grain = measure_grain(layer)
  if is_atlas(layer, grain) then return "atlas" end
  if is_statistic(layer, grain) then return "statistic" end

  if grid.unit and grain.flat < 0.4 and is_varied(layer, grain) then return "fluorescence" end
  if grid.unit or grid.radius < 25 or grid.radius > 1500 or grain.flat > 0.4 then
    return BODY_MODALITIES[grid.modality] and "body" or "material"
  end
  if grain.filled < 0.05 and grain.rim > 0.35 then return "angiogram" end
  local magnitudes = layer:magnitudes()
  local median = magnitudes:quantile(0.5)
  local function relative(share)
    return magnitudes:quantile(share) / median
  end
  local is_from_zero = survey.background < median and grid:range() > -median
  if is_from_zero and not grid.modality and grid.finest_spacing >= 2 and relative(0.9999) > 7 then
    return "emission"
  end
  if is_from_zero and grid.finest_spacing < 0.9 and relative(0.9995) > 3.5 and relative(0.97) < 2 then
    return "angiogram"
  end
  local varies = is_varied(layer, grain)
  if varies and grain.filled < 0.6 and relative(0.1) > 0.5 and relative(0.99) < 1.5 then return "brain" end
  return (varies or BODY_MODALITIES[grid.modality]) and "body" or "material"
end

return subject
