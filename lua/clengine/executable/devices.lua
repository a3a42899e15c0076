--- clengine --devices
local selection = require "clengine.selection"

---@param bytes integer
---@return string
local function in_units(bytes)
  local power = bytes >= 1 << 30 and 3 or bytes >= 1 << 20 and 2 or 1
  return ("%.4g %siB"):format(bytes / (1 << 10 * power), ("KMG"):sub(power, power))
end

return function()
  local devices = selection.devices "*"
  local has_default, default = pcall(selection.devices)
  for _, device in ipairs(devices) do
    print(
      ("%d: %s%s"):format(
        device.index,
        device,
        has_default and default[1].index == device.index and " [default]" or ""
      )
    )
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
