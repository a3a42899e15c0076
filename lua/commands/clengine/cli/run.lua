--- How a command ends: its status, and one line for a failure.
local console = require "clengine.console"
local errors = require "clengine.errors"
local exit = require "clengine.exit"
local options = require "clengine.options"

local run = {}

--- Ends a command that cli.run started, with a line on standard error if one is given.
---@param status integer
---@param message string?
function run.stop(status, message)
  error({ status = status, message = message }, 0)
end

--- Ends the command with the status for failure.
---@param format string
---@param ... any
function run.fail(format, ...)
  run.stop(exit.FAILED, format:format(...))
end

--- Ends the command with the status for wrong usage.
---@param format string
---@param ... any
function run.usage_error(format, ...)
  run.stop(exit.WRONG_USAGE, errors.escape(format:format(...)))
end

--- For a message handler. An error that the engine did not raise has at most the position of a frame on the stack.
---@param failure string
---@return clengine.ErrorParts
function run.parts(failure)
  local parts = errors.parts(failure)
  for level = 2, parts and 0 or math.huge do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    local position = ("%s:%d: "):format(frame.short_src, frame.currentline)
    if failure:sub(1, #position) == position then return { cause = failure:sub(#position + 1) } end
  end
  return parts or { cause = failure }
end

--- These calls' causes name their file, which is all that a command's user knows of.
local WRITERS = { ["cl.write_file"] = true, ["cl.write_jpeg"] = true, ["cl.write_png"] = true }

--- What was raised on purpose gets one line. A fault of Lua's own, such as indexing nil, is a bug and keeps its traceback.
---@param failure any
---@return { status: integer, message: string? }
local function classify(failure)
  if type(failure) == "table" and failure.status then return failure end
  if errors.is_interruption(failure) then return { status = exit.INTERRUPTED, message = "interrupted" } end
  if debug.getinfo(2, "S").what ~= "C" then
    return { status = exit.FAILED, message = debug.traceback(failure, 2) }
  end
  local parts = run.parts(tostring(failure))
  local flag = options.spellings[parts.option]
  if flag then return { status = exit.FAILED, message = flag .. ": " .. parts.cause } end
  return { status = exit.FAILED, message = WRITERS[parts.call] and parts.cause or parts.text or parts.cause }
end

--- Runs a command's body, and exits if it fails.
---@param name string
---@param body fun()
function run.run(name, body)
  console.program = name
  local done, failure = xpcall(body, classify)
  console.end_progress()
  if done then return end
  if type(failure) ~= "table" then failure = { status = exit.FAILED, message = failure } end
  os.exit(exit.report(name, failure.status, failure.message), true)
end

return run
