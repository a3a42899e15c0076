--- What every command shares, under one name; and what a command prints.
local console = require "clengine.console"
local errors = require "clengine.errors"
local exit = require "clengine.exit"
local files = require "clengine.cli.files"
local flags = require "clengine.cli.flags"
local json = require "clengine.json"
local parsing = require "clengine.cli.parser"
local run = require "clengine.cli.run"

local cli = {
  FAILED = exit.FAILED,
  INTERRUPTED = exit.INTERRUPTED,
  add_options = flags.add_options,
  check_outputs = files.check_outputs,
  check_replaceable = files.check_replaceable,
  check_usage = parsing.check_usage,
  command_line = flags.command_line,
  end_progress = console.end_progress,
  fail = run.fail,
  forbid = flags.forbid,
  given = flags.given,
  json = json.encode,
  note = console.note,
  number_option = flags.number_option,
  numbers = flags.numbers,
  options = flags.options,
  parse = parsing.parse,
  parser = parsing.parser,
  progress = console.progress,
  progress_bar = console.progress_bar,
  require = errors.require,
  run = run.run,
  split_path = files.split_path,
  stop = run.stop,
  usage_error = run.usage_error,
  whole_option = flags.whole_option,
}

--- What cli.warn has said, for --json.
---@type string[]
cli.warnings = {}

--- From now on, only a failure prints: for all but one of several processes that run the same command.
function cli.silence()
  console.is_silent = true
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

--- Prints a line to standard output, and fails if it could not be written.
---@param format string
---@param ... any
function cli.print(format, ...)
  if console.is_silent then return end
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

return errors.strict("cli", cli)
