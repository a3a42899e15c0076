--- Progress and notes on standard error.
local cl = require "clengine"

local console = {}

local BAR_WIDTH = 30
local progress_shown, progress_time = false, -math.huge

--- What a note starts with.
console.program = "clengine"
--- True in all but one of several processes that run the same command.
console.is_silent = false

--- Erases the progress line, if one is showing.
function console.end_progress()
  if progress_shown then io.stderr:write "\r\27[K" end
  progress_shown = false
end

--- Shows one line of progress on a terminal, at most ten times a second.
---@param format string
---@param ... any
function console.progress(format, ...)
  local now = cl.clock()
  if console.is_silent or now - progress_time < 0.1 or not cl.is_terminal(io.stderr) then return end
  progress_shown, progress_time = true, now
  -- Wrapping is off meanwhile: a line wider than the terminal would leave a row behind at every update.
  io.stderr:write("\27[?7l\r" .. format:format(...) .. "\27[K\27[?7h")
end

--- Gives a function that shows how many of `total` things are done, as a bar with the time that is left.
---@param total number
---@param noun string such as "frames"
---@return fun(done: number)
function console.progress_bar(total, noun)
  local started = cl.clock()
  return function(done)
    local filled = math.floor(BAR_WIDTH * done / total)
    local left = done > 0 and (", %.0f s left"):format((cl.clock() - started) * (total - done) / done) or ""
    console.progress(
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

--- Writes a line to standard error under the program's name.
---@param format string
---@param ... any
function console.note(format, ...)
  if console.is_silent then return end
  console.end_progress()
  io.stderr:write(console.program, ": ", format:format(...), "\n")
end

return require("clengine.errors").strict("console", console)
