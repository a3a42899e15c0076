-- Calls a parser, and tells a proper result or refusal from a finding.
local errors = require "clengine.errors"

local SLOW_SECONDS, SECONDS_A_BYTE = 0.4, 1e-5
local MOST_KIB, LONGEST_MESSAGE = 128 << 10, 1000
local LUAS_OWN = { "attempt to ", "bad argument ", "stack overflow", "not enough memory", "out of memory" }

local is_standard = { [assert] = true, [tonumber] = true, [ipairs] = true, [pairs] = true, [next] = true }
for _, library in ipairs { string, table, math, utf8, io, getmetatable(io.stdout).__index } do
  for _, member in pairs(library) do
    is_standard[member] = true
  end
end

-- Ours come from `error` or a native module. Lua's come from an instruction or the standard library, or were
-- caught and raised again.
local function classify(failure)
  if type(failure) == "table" and failure.outcome then return failure end
  local raiser, message = debug.getinfo(2, "Sf"), tostring(failure)
  local is_own = type(failure) ~= "string" or raiser.what ~= "C" or is_standard[raiser.func]
  for _, phrase in ipairs(LUAS_OWN) do
    is_own = is_own or message:find(phrase, 1, true)
  end
  local outcome = errors.is_interruption(failure) and "interrupted"
    or is_own and "Lua's own error"
    or (message:find "%c" or #message > LONGEST_MESSAGE) and "not one plain line"
    or "refused"
  return { outcome = outcome, message = errors.escape(message:sub(1, LONGEST_MESSAGE)) }
end

-- Returns "accepted", "refused" or the kind of finding, and a message.
return function(parse, input, path, slow_seconds)
  slow_seconds = slow_seconds or SLOW_SECONDS + SECONDS_A_BYTE * #input
  local started, heap = os.clock(), collectgarbage "count"
  local function excess()
    return collectgarbage "count" - heap > MOST_KIB and "too much memory"
      or os.clock() - started > slow_seconds and "slow"
  end
  debug.sethook(function()
    local outcome, frame = excess(), debug.getinfo(2, "Sl")
    if not outcome or frame.source == debug.getinfo(1, "S").source then return end
    error { outcome = outcome, message = ("at %s:%d"):format(frame.short_src, frame.currentline) }
  end, "", 10000)
  local passed, failure = xpcall(parse, classify, input, path)
  debug.sethook()
  if passed then failure = { outcome = "accepted" } end
  if type(failure) == "string" then return "too much memory", failure end -- Lua calls no handler for that
  if failure.outcome == "interrupted" then os.exit(130) end
  return excess() or failure.outcome, failure.message or "but accepted"
end
