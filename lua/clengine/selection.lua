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
    if (selector or "") == "" then return { filter(devices, "gpu")[1] or devices[1] } end
  end

  local wanted = type(selector) == "table" and selector.index or selector
  local is_selector = type(wanted) == "string" or type(wanted) == "number"
  errors.expect(is_selector, "device", "a device, its index or part of its name", selector)
  ---@cast wanted string|number
  -- Digits are an index if there is such a device, and else part of a name, as in "4090".
  local index = type(wanted) == "string" and wanted:find "^%d+$" and tonumber(wanted)
  local chosen = filter(devices, index and (devices[index] or index < 100) and index or wanted)
  if #chosen > 0 then return chosen end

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
