--- clengine --profile and --trace: where a script's time went, as a table and as a timeline.
local cl = require "clengine"
local cli = require "clengine.cli"
local errors = require "clengine.errors"
local native = require "clengine.native"
local recorder = require "clengine.profile.recorder"
local trace = require "clengine.profile.trace"

local profile = {}

local PADDING = 256
local PADDING_ADVICE = "\nKernel '%s' ran in small, slow work-groups, since no larger one divides its global size %d."
  .. "\nPad that to %d, and have the extra work-items do nothing.\n"

---@param totals clengine.ProfileTotal[]
---@param category string
---@param heading string
---@param wall number seconds
---@param width integer of the names
---@return string
local function section(totals, category, heading, wall, width)
  local lines, name_format = {}, "%-" .. width .. "s"
  for _, total in ipairs(totals) do
    if total.category == category and total.calls > 0 then
      local line = (name_format .. " %8d %11.3f %6.1f%% %10.3f %10.3f"):format(
        total.name,
        total.calls,
        total.seconds * 1e3,
        100 * total.seconds / wall,
        total.seconds * 1e3 / total.calls,
        total.longest * 1e3
      )
      lines[#lines + 1] = line .. (total.bytes > 0 and (" %10.3f\n"):format(total.bytes / 1e6) or "\n")
    end
  end
  if #lines == 0 then return "" end
  local header = (name_format .. " %8s %11s %7s %10s %10s"):format(
    heading,
    "calls",
    "total ms",
    "of run",
    "mean ms",
    "max ms"
  )
  return ("\n%s%s\n%s"):format(
    header,
    category == "kernel" and "" or (" %10s"):format "MB",
    table.concat(lines)
  )
end

---@param totals clengine.ProfileTotal[]
---@return string
local function padding_advice(totals)
  local lines = {}
  for _, total in ipairs(totals) do
    local size = total.unpadded_size
    lines[#lines + 1] = size
      and PADDING_ADVICE:format(total.name, size, (size + PADDING - 1) // PADDING * PADDING)
  end
  return table.concat(lines)
end

---@param record clengine.Recorder
---@param wall number seconds
---@return string
local function summary(record, wall)
  local width, busy = #"Transfer", { kernel = 0, transfer = 0, host = 0 }
  table.sort(record.totals, function(a, b)
    return a.seconds > b.seconds
  end)
  for _, total in ipairs(record.totals) do
    width, busy[total.category] =
      math.min(math.max(width, #total.name), 60), busy[total.category] + total.seconds
  end
  local dropped = record.trace and record.trace.dropped or 0
  return table.concat {
    ("Profile: %.1f ms in all, %.1f in kernels and %.1f in transfers\n"):format(
      wall * 1e3,
      busy.kernel * 1e3,
      busy.transfer * 1e3
    ),
    section(record.totals, "kernel", "Kernel", wall, width),
    section(record.totals, "transfer", "Transfer", wall, width),
    section(record.totals, "host", "Host", wall, width),
    padding_advice(record.totals),
    record.untimed > 0 and ("\nCommands left out, as failed or unfinished: %d\n"):format(record.untimed)
      or "",
    dropped > 0 and ("\nThe trace is full, and lacks the last %d commands\n"):format(dropped) or "",
  }
end

--- Starts recording, for the rest of the process. The result prints the table and writes the trace.
---@param trace_path string?
---@return fun(waits: boolean) finish which waits for unfinished commands if asked
function profile.start(trace_path)
  local rank = os.getenv "PMIX_RANK" or os.getenv "PMI_RANK" or "0"
  if trace_path then
    if rank ~= "0" then trace_path = ("%s.rank%s"):format(trace_path, rank) end
    local can_write, reason = cl.can_write(trace_path)
    if not can_write then errors.raise("--trace: %s", reason) end
  end
  local record, origin = recorder.new(trace_path and trace.new()), cl.clock()
  native.observe(function(report)
    record:add(report)
  end)
  return function(waits)
    native.observe(nil)
    record:finish(waits)
    cli.end_progress()
    io.stdout:flush()
    io.stderr:write(summary(record, cl.clock() - origin))
    if trace_path then cl.write_file(trace_path, record.trace:encode(record.tracks, origin)) end
  end
end

return profile
