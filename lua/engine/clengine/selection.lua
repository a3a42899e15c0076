--- Turns a selector into devices, and a device into the vector width that suits it.
local errors = require "clengine.errors"
local native = require "clengine.native"

local selection = {}

---@alias clengine.Selector clengine.Device|integer|string

local NO_DRIVER = "no OpenCL device found; install a driver. PoCL needs no GPU: "
  .. "sudo apt install pocl-opencl-icd. "
  .. "One that is installed may have failed to start, for want of memory or of a writable cache folder"
local TYPES = { gpu = true, cpu = true, accelerator = true }

---@param device clengine.Device
---@param selector string|number
---@return boolean
local function matches(device, selector)
  if type(selector) == "number" then return device.index == selector end
  if selector == "*" then return true end
  local wanted = selector:lower()
  if TYPES[wanted] then return device.type == wanted end
  -- "PoCL" is only in its platform's version.
  local names = table.concat({ device.name, device.platform, device.platform_version:match "PoCL" }, "\n")
  return names:lower():find(wanted, 1, true) ~= nil
end

---@param devices clengine.Device[]
---@param selector string|number
---@return clengine.Device[]
local function filter(devices, selector)
  local chosen = {}
  for _, device in ipairs(devices) do
    if matches(device, selector) then chosen[#chosen + 1] = device end
  end
  return chosen
end

--- Whether a device is below OpenCL 1.2, as those of Mesa's Clover are. It would fail every build.
---@param device clengine.Device
---@return boolean
function selection.is_too_old(device)
  return device.version:find "^OpenCL 1%.[01]%f[%D]" ~= nil
end

--- Those that are not too old, unless all are.
---@param devices clengine.Device[]
---@return clengine.Device[]
local function prefer_usable(devices)
  local usable = {}
  for _, device in ipairs(devices) do
    if not selection.is_too_old(device) then usable[#usable + 1] = device end
  end
  return usable[1] and usable or devices
end

--- Every device that a selector matches, in order; never none. Without one: what CLENGINE_DEVICE
--- selects, else the first GPU, else the first device.
---@param selector clengine.Selector?
---@return clengine.Device[]
function selection.devices(selector)
  local devices = native.devices()
  if #devices == 0 then errors.raise(NO_DRIVER) end
  local origin = ""
  if selector == nil then
    selector, origin = os.getenv "CLENGINE_DEVICE", " (from CLENGINE_DEVICE)"
    local usable = prefer_usable(devices)
    if (selector or "") == "" then return { filter(usable, "gpu")[1] or usable[1] } end
  end

  local wanted = type(selector) == "table" and selector.index or selector
  local is_selector = type(wanted) == "string" or type(wanted) == "number"
  errors.expect(is_selector, "device", "a device, its index or part of its name", selector)
  ---@cast wanted string|number
  -- Digits are an index if there is such a device, and else part of a name, as in "4090".
  local index = type(wanted) == "string" and wanted:find "^%d+$" and tonumber(wanted)
  local chosen = filter(devices, index and (devices[index] or index < 100) and index or wanted)
  local is_kind = wanted == "*" or TYPES[tostring(wanted):lower()]
  if #chosen > 0 then return is_kind and prefer_usable(chosen) or chosen end

  local listed = {}
  for _, device in ipairs(devices) do
    listed[#listed + 1] = ("%d: %s"):format(device.index, device)
  end
  errors.raise(
    "no device matches %s%s; there is %s",
    errors.describe(wanted),
    origin,
    table.concat(listed, "; ")
  )
  return chosen
end

--- The lanes that one work-item should run: a CPU's vector register, or 1 on a GPU. CLENGINE_WIDTH overrides it.
---@param device clengine.Device
---@return 1|4|8|16
function selection.vector_width(device)
  local forced = os.getenv "CLENGINE_WIDTH" or ""
  if forced ~= "" then
    errors.check_choice("CLENGINE_WIDTH", "width", forced, { "1", "4", "8", "16" })
    return tonumber(forced) --[[@as 1|4|8|16]]
  end
  local lanes = device.type == "cpu" and device.native_float_width or 1
  return lanes >= 16 and 16 or lanes >= 8 and 8 or lanes >= 4 and 4 or 1
end

return selection
