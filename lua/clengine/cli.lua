--- What every command shares: flags, JSON, progress, one-line errors and exit statuses.
local cl = require "clengine"
local errors = require "clengine.errors"

local cli = {}

local FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130
local BAR_WIDTH = 30
local command_name = "clengine"
local progress_shown, progress_time = false, -math.huge
local is_silent = false
local parser_in_use ---@type any

--- Statuses for cli.stop.
cli.FAILED, cli.INTERRUPTED = FAILED, INTERRUPTED

--- What cli.warn has said, for --json.
---@type string[]
cli.warnings = {}

--- From now on, only a failure prints: for all but one of several processes that run the same command.
function cli.silence()
  is_silent = true
end

--- A Lua library that comes from the system.
---@param module string
---@param package_name string Debian's
---@return any
function cli.require(module, package_name)
  local found, result = pcall(require, module)
  if found then return result end
  if cl.is_interruption(result) then error(result, 0) end
  errors.raise("the Lua module '%s' is missing. On Debian: sudo apt install %s", module, package_name)
end

--- Erases the progress line, if one is showing.
function cli.end_progress()
  if progress_shown then io.stderr:write "\r\27[K" end
  progress_shown = false
end

--- Shows one line of progress on a terminal, at most ten times a second.
---@param format string
---@param ... any
function cli.progress(format, ...)
  local now = cl.clock()
  if is_silent or now - progress_time < 0.1 or not cl.is_terminal(io.stderr) then return end
  progress_shown, progress_time = true, now
  -- Wrapping is off meanwhile: a line wider than the terminal would leave a row behind at every update.
  io.stderr:write("\27[?7l\r" .. format:format(...) .. "\27[K\27[?7h")
end

--- Gives a function that shows how many of `total` things are done, as a bar with the time that is left.
---@param total number
---@param noun string such as "frames"
---@return fun(done: number)
function cli.progress_bar(total, noun)
  local started = cl.clock()
  return function(done)
    local filled = math.floor(BAR_WIDTH * done / total)
    local left = done > 0 and (", %.0f s left"):format((cl.clock() - started) * (total - done) / done) or ""
    cli.progress(
      "[%s%s] %s of %s %s%s",
      ("#"):rep(filled),
      (" "):rep(BAR_WIDTH - filled),
      done,
      total,
      noun,
      left
    )
  end
end

--- Writes a line to standard error under the command's name.
---@param format string
---@param ... any
function cli.note(format, ...)
  if is_silent then return end
  cli.end_progress()
  io.stderr:write(command_name, ": ", format:format(...), "\n")
end

--- Writes a line to standard error for each warning about a file.
---@param path string?
---@param warnings string[]
function cli.warn(path, warnings)
  for _, warning in ipairs(warnings) do
    table.insert(cli.warnings, warning)
    cli.note("warning: %s%s", path and path .. ": " or "", warning)
  end
end

--- Ends a command that cli.run started, with a line on standard error if one is given.
---@param status integer
---@param message string?
function cli.stop(status, message)
  error({ status = status, message = message }, 0)
end

--- Ends the command with the status for failure.
---@param format string
---@param ... any
function cli.fail(format, ...)
  cli.stop(FAILED, format:format(...))
end

--- Ends the command with the status for wrong usage.
---@param format string
---@param ... any
function cli.usage_error(format, ...)
  cli.stop(WRONG_USAGE, errors.escape(format:format(...)))
end

--- Drops the position that an error starts with: the script's, or that of a module that called native code.
---@param message string
---@return string
local function without_position(message)
  local caller = errors.caller()
  local script = caller and caller.short_src:gsub("%p", "%%%0") or ""
  return (message:gsub("^" .. script .. ":%d+: ", ""):gsub("^clengine/[%w_/]+%.lua:%d+: ", ""))
end

--- A library's message starts with its option, such as "pack_budget" or "ranges", but the user typed a flag.
---@param option string
---@return string? flag
local function flag_for(option)
  local help, name = parser_in_use and parser_in_use:get_help() or "", option:gsub("[_ ]", "-")
  for _, guess in ipairs { name, name:match "(.*)s$" or name, option:match "%a+" } do
    if help:find(" --" .. guess .. " ", 1, true) then return "--" .. guess end
  end
end

--- Calls a function that checks what the flags gave it. If it raises, the usage was wrong.
---@generic T
---@param check fun(...): T
---@param ... any
---@return T
function cli.check_usage(check, ...)
  local passed, result = pcall(check, ...)
  if passed then return result end
  if type(result) ~= "string" or cl.is_interruption(result) then error(result, 0) end
  return cli.usage_error("%s", (without_position(result):gsub("^(%a[%a_ ]*)%f[:]", flag_for)))
end

--- Fails unless every path could be written, so that no work is done for nothing.
---@param paths string[]
function cli.check_outputs(paths)
  for _, path in ipairs(paths) do
    if path == "-" then
      cli.usage_error "-o: expected a file's name, got '-'; standard output is /dev/stdout"
    end
    local can_write, reason = cl.can_write(path)
    if not can_write then cli.fail("%s", reason) end
  end
end

--- A path's two parts, for naming the files that go beside it. An extension starts with a dot and a letter.
---@param path string
---@return string stem
---@return string extension empty if there is none
function cli.split_path(path)
  local stem, extension = path:match "^(.*[^/])(%.%a[^./]*)$"
  return stem or path, extension or ""
end

--- An argparse parser with the flags of every command.
---@param name string
---@param description string
---@return any parser
function cli.parser(name, description)
  local parser = cli.require("argparse", "lua-argparse")("clengine " .. name, description)
  if is_silent then parser:add_help {
    action = function()
      os.exit(0, true)
    end,
  } end
  parser:help_max_width(100):usage_max_width(100):help_description_margin(30)
  parser
    :option("--device", "A device: its index, gpu, cpu, or part of its name. See clengine --devices.")
    :argname "SELECTOR"
  parser:flag("--json", "Print one JSON object and nothing else.")
  return parser
end

--- Parses the command line. A negative number after a flag is its value, not another flag.
---@param parser any
---@param words string[]
---@param take_any_text table<string, boolean>? long flags whose value is the next word, even with a dash
---@return table
function cli.parse(parser, words, take_any_text)
  local joined, has_ended = {}, false
  for _, word in ipairs(words) do
    local previous = joined[#joined] or ""
    has_ended = has_ended or previous == "--"
    local is_value = word:find "^%-%.?%d" or word:find "^%-" and (take_any_text or {})[previous]
    if not has_ended and is_value and previous:find "^%-%-?%a[^=]*$" then
      joined[#joined] = previous .. (previous:find "^%-%-" and "=" or "") .. word
    else
      joined[#joined + 1] = word
    end
  end
  parser_in_use = parser
  local parsed, result = parser:pparse(joined)
  if not parsed then cli.usage_error("%s (see --help)", (result:gsub("\nDid you mean", "; did you mean"))) end
  return result
end

--- A converter for an argparse option: finite numbers with commas or an x between, as in 1,2,3 or 800x600.
---@param flag string
---@param form string such as "X,Y,Z"; one number alone is returned bare
---@return fun(word: string): number|number[]|nil, string?
function cli.numbers(flag, form)
  local count = select(2, form:gsub("[,x]", "")) + 1
  return function(word)
    local numbers = {}
    for cell in (word:gsub("[xX]", ",") .. ","):gmatch "([^,]*)," do
      local number = tonumber(cell)
      numbers[#numbers + 1] = number and math.abs(number) < math.huge and (math.tointeger(number) or number)
        or false
      if not numbers[#numbers] then
        numbers = {}
        break
      end
    end
    if #numbers == count then return count == 1 and numbers[1] or numbers end
    return nil, ("%s: expected %s, got '%s'"):format(flag, count == 1 and "a number" or form, word)
  end
end

--- Adds an option that takes numbers, as cli.numbers reads them.
---@param parser any
---@param names string such as "-s --size"
---@param form string
---@param description string
---@return any option
function cli.number_option(parser, names, form, description)
  return parser:option(names, description):argname(form):convert(cli.numbers(names:match "%S+", form))
end

--- Adds an option that takes one whole number within limits.
---@param parser any
---@param names string
---@param limits integer[] the least, and the most if there is one
---@param description string
---@return any option
function cli.whole_option(parser, names, limits, description)
  local flag, least, most = names:match "%S+", limits[1], limits[2]
  return parser:option(names, description):argname("N"):convert(function(word)
    local number = cli.numbers(flag, "N")(word)
    if math.type(number) == "integer" and number >= least and number <= (most or number) then
      return number
    end
    return nil,
      ("%s: expected a whole number from %d%s, got '%s'"):format(
        flag,
        least,
        most and " to " .. most or "",
        word
      )
  end)
end

--- Bytes that are not UTF-8, as in a Latin-1 file name, would make the whole document invalid.
---@param json string
---@return string
local function valid_utf8(json)
  local pieces, position = {}, 1
  while true do
    local _, invalid = utf8.len(json, position)
    if not invalid then return table.concat(pieces) .. json:sub(position) end
    pieces[#pieces + 1] = json:sub(position, invalid - 1) .. ("\\u%04x"):format(json:byte(invalid))
    position = invalid + 1
  end
end

--- JSON text with keys in order.
---@param value any
---@return string
function cli.json(value)
  local keys, seen = {}, {}
  local function collect(item)
    for key, child in pairs(type(item) == "table" and item or {}) do
      if type(key) == "string" and not seen[key] then
        seen[key], keys[#keys + 1] = true, key
      end
      collect(child)
    end
  end
  collect(value)
  table.sort(keys)
  return valid_utf8(cli.require("dkjson", "lua-dkjson").encode(value, { keyorder = keys }))
end

--- Prints a line to standard output, and fails if it could not be written.
---@param format string
---@param ... any
function cli.print(format, ...)
  if is_silent then return end
  cli.end_progress()
  local written, reason = io.stdout:write(format:format(...), "\n")
  if written then
    written, reason = io.stdout:flush()
  end
  if not written then errors.raise("cannot write to standard output: %s", reason) end
end

--- Prints what --json asks for.
---@param report table
function cli.print_json(report)
  cli.print("%s", cli.json(report))
end

--- What was raised on purpose gets one line. A fault of Lua's own, such as indexing nil, is a bug and keeps its traceback.
---@param failure any
---@return { status: integer, message: string? }
local function classify(failure)
  if type(failure) == "table" and failure.status then return failure end
  if cl.is_interruption(failure) then return { status = INTERRUPTED, message = "interrupted" } end
  local is_deliberate = debug.getinfo(2, "S").what == "C"
  return {
    status = FAILED,
    message = is_deliberate and without_position(tostring(failure)):gsub("^cl%.write_%a+: ", "")
      or debug.traceback(failure, 2),
  }
end

--- Runs a command's body, and exits if it fails.
---@param name string
---@param body fun()
function cli.run(name, body)
  command_name = name
  local done, failure = xpcall(body, classify)
  cli.end_progress()
  if done then return end
  if type(failure) ~= "table" then failure = { status = FAILED, message = failure } end
  errors.report(command_name, failure.message)
  os.exit(failure.status, true)
end

return cli
