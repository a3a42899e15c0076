--- clengine --devices
local json = require "clengine.json"
local native = require "clengine.native"
local selection = require "clengine.selection"

---@param bytes integer
---@return string
local function in_units(bytes)
  local power = bytes >= 1 << 30 and 3 or bytes >= 1 << 20 and 2 or 1
  return ("%.4g %siB"):format(bytes / (1 << 10 * power), ("KMG"):sub(power, power))
end

---@param as_json boolean
return function(as_json)
  selection.devices "*" -- which says what to install if there is none
  local devices, has_default, default = native.devices(), pcall(selection.devices)
  if not has_default then
    io.stderr:write "clengine: warning: CLENGINE_DEVICE matches none of these devices\n"
  end
  if as_json then
    return print(json.encode { devices = devices, default = has_default and default[1].index or nil })
  end
  for _, device in ipairs(devices) do
    local is_default = has_default and default[1].index == device.index
    print(("%d: %s%s"):format(device.index, device, is_default and " [default]" or ""))
    if selection.is_too_old(device) then
      local verdict = is_default and "too old" or "passed over as the default"
      print(("   %s: it has %s, and clengine needs 1.2"):format(verdict, device.version))
    end
    print(("   %s; driver %s"):format(device.language_version, device.driver_version))
    print(
      ("   %d compute units, work-groups to %d, vector width %d, %s double precision"):format(
        device.compute_units,
        device.max_group,
        selection.vector_width(device),
        device.double and "with" or "no"
      )
    )
    print(
      ("   %s of memory, %s in one allocation, %s local"):format(
        in_units(device.global_memory),
        in_units(device.max_allocation),
        in_units(device.local_memory)
      )
    )
  end
end
