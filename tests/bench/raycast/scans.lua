--- The volumes that the ray caster is timed on. Those that no package has are made at their first use.
local cl = require "clengine"
local harness = require "bench.harness"
local nifti = require "support.nifti"
local volumes = require "clengine.volume"

local CT_NOISE = 12

---@class bench.Scan
---@field name string
---@field dims integer[]
---@field spacing number[]
---@field type string
---@field source string? the file that it is, or is enlarged from; false if that is not at hand
---@field is_made boolean?

local function head(name, dims, spacing)
  local source = ("%s/%s.nii.gz"):format(harness.scans, name)
  return { name = name, dims = dims, spacing = { spacing, spacing, spacing }, type = "uchar", source = source }
end

local function abdomen(name, element, dims, spacing)
  local source = harness.data ~= nil and harness.data .. "/volumes/demo/abdomen_ct_int16.nii.gz"
  return { name = name, dims = dims, spacing = spacing, type = element, source = source, is_made = true }
end

local FINE = { 0.75, 0.75, 0.75 }
local scans = {
  CH2 = head("ch2", { 181, 217, 181 }, 1),
  CH2BET = head("ch2bet", { 181, 217, 181 }, 1),
  CH2BETTER = head("ch2better", { 301, 370, 316 }, 0.5),
  CLINICAL = abdomen("clinical CT", "short", { 488, 404, 448 }, FINE),
  FLOAT = abdomen("float CT", "float", { 366, 303, 336 }, { 1, 1, 1 }),
  THICK = abdomen("thick slices", "short", { 512, 424, 68 }, { 0.715, 0.715, 5 }),
  VESSELS = {
    name = "dense vessels",
    dims = { 400, 400, 400 },
    spacing = FINE,
    type = "short",
    is_made = true,
  },
}
scans.HEAD_512 = head("ch2better", { 512, 512, 512 }, 0.35)
scans.HEAD_512.name, scans.HEAD_512.is_made = "512³ head", true

---@param scan bench.Scan
---@param path string
local function make(scan, path)
  local context <close> = cl.context()
  local is_ct = scan.type ~= "uchar"
  local program = context:program_file(harness.root .. "/tests/bench/raycast/scans.cl", {
    defines = { VOXEL = scan.type, LEAST = is_ct and -1024 or 0, MOST = is_ct and 3071 or 255 },
  })
  local voxels, noise = context:buffer(scan.type, scans.count(scan)), is_ct and CT_NOISE or 0
  if scan.source then
    local source = volumes.load(scan.source)
    local values = context:buffer(cl.array("float", source.voxels))
    program:kernel("enlarge"):launch(scan.dims, voxels, noise, values, source.dims)
  else
    program:kernel("grow_vessels"):launch(scan.dims, voxels, noise)
  end
  nifti.write(path, { dims = scan.dims, spacing = scan.spacing, voxels = voxels:read() })
  collectgarbage()
end

local made = {}

--- Its NIfTI file.
---@param scan bench.Scan
---@return string
function scans.path(scan)
  if scan.source == false then harness.skip "CLENGINE_TEST_DATA" end
  if scan.is_made and not made[scan] then
    made[scan] = harness.folder() .. "/scan.nii"
    make(scan, made[scan])
  end
  return made[scan] or scan.source
end

---@param scan bench.Scan
---@return integer voxels
function scans.count(scan)
  return scan.dims[1] * scan.dims[2] * scan.dims[3]
end

--- Of the camera: 2.4 times the longest side of the box.
---@param scan bench.Scan
---@return number
function scans.distance(scan)
  local longest = 0
  for axis, size in ipairs(scan.dims) do
    longest = math.max(longest, (size - 1) * scan.spacing[axis])
  end
  return 2.4 * longest
end

return scans
