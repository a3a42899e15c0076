--- A sweep's results as text and as a chart.
local chart = require "clengine.chart"
local tune = require "clengine.tune"

local report = {}

---@class clengine.knapsack.SweepRow: clengine.Row
---@field device string
---@field device_index integer
---@field size integer
---@field group integer
---@field capacity integer? like the next two, if the row is ok
---@field value integer?
---@field cells_per_second number?

---@param group integer
---@return string
local function group_name(group)
  return group == 0 and "driver" or tostring(group)
end

--- Splits rows by a column, in the order in which its values first appear.
---@param rows clengine.knapsack.SweepRow[]
---@param column string
---@return clengine.knapsack.SweepRow[][]
local function split_by(rows, column)
  local parts, by_value = {}, {}
  for _, row in ipairs(rows) do
    if not by_value[row[column]] then
      parts[#parts + 1] = {}
      by_value[row[column]] = parts[#parts]
    end
    table.insert(by_value[row[column]], row)
  end
  return parts
end

--- One device's times, with a line for each size, and then why any is missing.
---@param rows clengine.knapsack.SweepRow[]
---@param lines string[] to add to
local function add_grid(rows, lines)
  local by_size, header, notes, noted = split_by(rows, "size"), { ("%7s"):format "items" }, {}, {}
  for _, row in ipairs(by_size[1]) do
    header[#header + 1] = ("%9s "):format(group_name(row.group))
  end
  lines[#lines + 1] = table.concat(header) .. " G cells/s"
  for _, same_size in ipairs(by_size) do
    local best, cells = tune.fastest(same_size)[1], { ("%7d"):format(same_size[1].size) }
    for _, row in ipairs(same_size) do
      local shown = row.status == "ok" and ("%.2f"):format(row.seconds * 1e3) or row.status
      cells[#cells + 1] = ("%9s%s"):format(shown, row == best and "*" or " ")
      local note = row.reason and ("Group %s: %s"):format(group_name(row.group), row.reason:match "[^\n]*")
      if note and not noted[note] then
        notes[#notes + 1], noted[note] = note, true
      end
    end
    lines[#lines + 1] = table.concat(cells) .. (best and ("%10.2f"):format(best.cells_per_second / 1e9) or "")
  end
  table.move(notes, 1, #notes, #lines + 1, lines)
end

--- A compact table for each device.
---@param rows clengine.knapsack.SweepRow[]
---@return string
function report.summary(rows)
  local lines = {}
  for _, same_device in ipairs(split_by(rows, "device_index")) do
    lines[#lines + 1] = ("Device %d: %s"):format(same_device[1].device_index, same_device[1].device)
    lines[#lines + 1] = "Milliseconds by work-group size; * is the best."
    add_grid(same_device, lines)
    lines[#lines + 1] = ""
  end
  return table.concat(lines, "\n")
end

---@param device clengine.Device
---@param lines string[] to add to
local function add_device(device, lines)
  local function add(label, format, ...)
    lines[#lines + 1] = ("%-18s" .. format):format(label, ...)
  end
  add("Platform", "%s", device.platform)
  add("  Vendor", "%s", device.platform_vendor)
  add("  Version", "%s", device.platform_version)
  add("Device " .. device.index, "%s", device.name)
  add("  Type", "%s", device.type)
  add("  Vendor", "%s", device.vendor)
  add("  Version", "%s", device.version)
  add("  Driver", "%s", device.driver_version)
  add("  Compute units", "%d at %d MHz", device.compute_units, device.clock_mhz)
  add("  Largest group", "%d", device.max_group)
  add(
    "  Global memory",
    "%d MiB, at most %d MiB in a buffer",
    device.global_memory >> 20,
    device.max_allocation >> 20
  )
  add("  Local memory", "%d KiB", device.local_memory >> 10)
  add("  Cache", "%d KiB", device.cache >> 10)
end

--- The full account: each device, each of its runs, and the time that it all took.
---@param rows clengine.knapsack.SweepRow[]
---@param devices clengine.Device[] by index
---@param options clengine.knapsack.SweepOptions complete
---@param seconds number
---@param is_partial boolean? whether the sweep was stopped
---@return string
function report.text(rows, devices, options, seconds, is_partial)
  local lines = {
    ("Knapsack sweep: %s instances, seed %d"):format(options.class, options.seed),
    ("A time is for the whole table, and the median of %d runs."):format(options.repeats),
    is_partial and "The sweep was stopped early: these are the rows that it finished." or nil,
  }
  for _, same_device in ipairs(split_by(rows, "device_index")) do
    lines[#lines + 1] = ""
    add_device(devices[same_device[1].device_index], lines)
    lines[#lines + 1] = ("\n%7s %7s %10s %10s %10s %10s  %s"):format(
      "items",
      "group",
      "capacity",
      "optimum",
      "ms",
      "G cells/s",
      "check"
    )
    for _, row in ipairs(same_device) do
      local outcome = row.status == "ok"
          and ("%10d %10d %10.3f %10.2f  ok"):format(
            row.capacity,
            row.value,
            row.seconds * 1e3,
            row.cells_per_second / 1e9
          )
        or ("%43s  %s: %s"):format("", row.status, row.reason)
      lines[#lines + 1] = ("%7d %7s %s"):format(row.size, group_name(row.group), outcome)
    end
  end
  return table.concat(lines, "\n") .. ("\n\nTotal wall time: %.2f s\n"):format(seconds)
end

--- Draws time against size, with a line for each work-group size and device.
---@param path string
---@param rows clengine.knapsack.SweepRow[]
---@return boolean drawn
function report.chart(path, rows)
  local points, has_several = {}, #split_by(rows, "device_index") > 1
  for _, row in ipairs(rows) do
    local line = (has_several and ("device %d, "):format(row.device_index) or "")
      .. (row.group == 0 and "driver's choice" or "group of " .. row.group)
    if row.status == "ok" then
      points[#points + 1] = { items = row.size, milliseconds = row.seconds * 1e3, line = line }
    end
  end
  local title = has_several and "Knapsack table" or "Knapsack table on " .. (rows[1] and rows[1].device or "")
  return #points > 0
    and chart.line(path, points, { x = "items", y = "milliseconds", series = "line", title = title })
end

return report
