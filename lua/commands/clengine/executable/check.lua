--- clengine --check: runs a command under Oclgrind, and boils its log down to a line for each fault.
local errors = require "clengine.errors"
local exit = require "clengine.exit"
local native = require "clengine.native"
local shell = require "clengine.shell"
local source = require "clengine.source"
local text = require "clengine.text"

local FAILED, INTERRUPTED, COMMAND_NOT_FOUND = exit.FAILED, exit.INTERRUPTED, 127

--- Each context opens the log anew, which would empty a file, so the log is a pipe. Without a compilation
--- folder of ".", the compiler cuts from a path whatever it has in common with the current folder.
--- Kernels are neither optimised nor inlined, since either makes instructions that Oclgrind does not know.
local SHELL_SCRIPT = [[
{ { CLENGINE_DEVICE= oclgrind --data-races --global-mem-size 2147483648 --log /dev/fd/3 \
      --build-options '-fdebug-compilation-dir=. -cl-opt-disable -Dalways_inline=' %s 3>&1 >&4 4>&-
    echo " status $?"; } | cat >%s; } 4>&1]]

---@class clengine.Fault
---@field what string
---@field kernel string?
---@field places { file: string, line: integer, item: string? }[] two for a race
---@field count integer

--- A report starts at the margin, and its details are indented.
---@param log string
---@return clengine.Fault[]
local function parse(log)
  local faults, item = {}, nil
  for _, line in text.lines(log) do
    local fault = faults[#faults]
    if line:find "^%S" then
      local what = line:gsub(" at (%a+ memory) address 0x%x+", " in %1"):gsub("^%u%f[%l]", string.lower)
      faults[#faults + 1], item = { what = what, places = {}, count = 1 }, nil
    elseif fault then
      fault.kernel = fault.kernel or line:match "^\tKernel:%s+(%S+)"
      item = line:match "ntity:%s+Global(%b())" or item
      local number, file = line:match "^\tAt line (%d+) %(column %d+%) of (.*):$"
      if number then table.insert(fault.places, { file = file, line = tonumber(number), item = item }) end
    end
  end
  return faults
end

--- One fault for each kind and place, however many work-items met it.
---@param faults clengine.Fault[]
---@return clengine.Fault[]
local function distinct(faults)
  local kept, by_key = {}, {}
  for _, fault in ipairs(faults) do
    local parts = { fault.what, fault.kernel }
    for _, place in ipairs(fault.places) do
      parts[#parts + 1] = place.file .. ":" .. place.line
    end
    table.sort(parts)
    local key = table.concat(parts, "\n")
    if by_key[key] then
      by_key[key].count = by_key[key].count + 1
    else
      by_key[key], kept[#kept + 1] = fault, fault
    end
  end
  return kept
end

--- Oclgrind's own quotation ignores #line, so the line is read from its file.
---@param place { file: string, line: integer }
---@return string
local function source_line(place)
  local piece = source.find(place.file, { "" }) or source.find(place.file:gsub("^kernels/", "clengine/"), {})
  for number, line in text.lines(piece and piece.text or "") do
    if number == place.line then return ": " .. line:match "^%s*(.*)" end
  end
  return ""
end

---@param fault clengine.Fault
local function report(fault)
  local first = fault.places[1]
  io.stderr:write(
    first and ("%s:%d: "):format(first.file, first.line) or "",
    fault.what,
    fault.kernel and (", in kernel '%s'"):format(fault.kernel) or "",
    fault.count > 1 and (", %d times"):format(fault.count) or "",
    "\n"
  )
  for _, place in ipairs(fault.places) do
    local where = place.file == first.file and "line " or place.file .. ":"
    io.stderr:write(
      ("    %s%s%d%s\n"):format(
        place.item and "work-item " .. place.item .. ", " or "",
        where,
        place.line,
        source_line(place)
      )
    )
  end
end

---@param words string[]
---@return string log
---@return integer status
local function run_under_oclgrind(words)
  local quoted = {}
  for position, word in ipairs(words) do
    quoted[position] = shell.quote(word)
  end
  local file <close>, path = native.memory_file()
  local _, ending, code = os.execute(SHELL_SCRIPT:format(table.concat(quoted, " "), path))
  if ending == "exit" and code == FAILED then errors.raise "--check cannot write Oclgrind's log" end
  local log = file:read "a"
  return log, math.tointeger(log:match " status (%d+)\n$") or INTERRUPTED
end

---@param words string[] the command to run
---@return integer status
return function(words)
  local log, status = run_under_oclgrind(words)
  if status == COMMAND_NOT_FOUND then
    errors.raise "--check needs Oclgrind. On Debian 12: sudo apt install oclgrind"
  end

  local faults, count = distinct(parse(log)), 0
  for _, fault in ipairs(faults) do
    report(fault)
    count = count + (fault.kernel and 1 or 0)
  end
  if #faults == 0 and status ~= 0 then return status end
  local verdict = #faults == 0 and "found no stray access or race"
    or count == 0 and "could not finish"
    or ("found %d fault%s"):format(count, count == 1 and "" or "s")
  io.stderr:write("clengine: --check ", verdict, "\n")
  return status == 0 and #faults > 0 and FAILED or status
end
