--- Errors of the Lua half, in the form that the native half gives them: the script's position, then the cause.
local native = require "clengine.native"

local errors = {}

--- The nearest caller that is outside the engine's own modules.
---@return debuginfo? frame
---@return integer? level as the function that asks would count it
function errors.caller()
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sl")
    if not frame or (frame.what ~= "C" and not frame.source:find "^=clengine/") then
      return frame, level - 1
    end
  end
end

--- Raises a formatted message at the caller's position.
---@param format string
---@param ... any
function errors.raise(format, ...)
  local caller = errors.caller()
  local position = caller and ("%s:%d: "):format(caller.short_src, caller.currentline) or ""
  error(position .. format:format(...), 0)
end

--- Text with its control characters spelt out, so that they show and a message stays one line.
---@param text string
---@return string
function errors.escape(text)
  return (text:gsub("%c", function(character)
    return ("\\x%02x"):format(character:byte())
  end))
end

local SHOWN_HEAD, SHOWN_TAIL = 28, 12

--- Long text keeps its end and its length, since a pasted line end or a missing digit is often the mistake.
---@param text string
---@return string
local function quote(text)
  if #text <= SHOWN_HEAD + SHOWN_TAIL then return ('"%s"'):format(errors.escape(text)) end
  local head_end, tail_start = SHOWN_HEAD, #text - SHOWN_TAIL + 1
  if utf8.len(text) then
    head_end, tail_start = utf8.offset(text, 0, head_end + 1) - 1, utf8.offset(text, 0, tail_start)
  end
  return ('"%s" (%d bytes)'):format(
    errors.escape(text:sub(1, head_end) .. "..." .. text:sub(tail_start)),
    #text
  )
end

--- A value in a few words and on one line, for a message.
---@param value any
---@return string
function errors.describe(value)
  local kind = native.kind(value) or type(value)
  if kind == "string" then return quote(value) end
  if kind == "number" or kind == "boolean" or kind == "nil" then return tostring(value) end
  return (kind:find "^[aeio]" and "an " or "a ") .. kind
end

--- Raises "<what>: expected <expected>, got <value>" unless the condition holds.
---@param condition any
---@param what string
---@param expected string
---@param value any
function errors.expect(condition, what, expected, value)
  if not condition then errors.raise("%s: expected %s, got %s", what, expected, errors.describe(value)) end
end

--- Raises unless a method was called on its own kind of object, which a dot for the colon leaves out.
---@param is_own any whether `receiver` is of that kind
---@param call string such as "parser:parse"
---@param kind string such as "a parser"
---@param receiver any
function errors.check_receiver(is_own, call, kind, receiver)
  if is_own then return end
  errors.raise(
    "%s: expected %s before a colon, got %s; write ':' and not '.'",
    call,
    kind,
    errors.describe(receiver)
  )
end

--- Raises unless `name` is among `choices`, and suggests the nearest.
---@param what string the call or option that was given the name
---@param noun string what kind of name it is
---@param name any
---@param choices string[]
function errors.check_choice(what, noun, name, choices)
  for _, choice in ipairs(choices) do
    if name == choice then return end
  end
  errors.raise("%s: %s", what, (native.unknown(noun, errors.escape(tostring(name)), choices)))
end

--- Checks that a table of options, if given, has no other keys than `names`.
---@param call string
---@param options table?
---@param names string[]
---@return table options an empty table for nil
function errors.check_options(call, options, names)
  if options == nil then return {} end
  errors.expect(type(options) == "table", call, "a table of options", options)
  for key in pairs(options) do
    errors.check_choice(call, "option", key, names)
  end
  return options
end

--- Whether an error is the one that Ctrl-C raises, here or in the stock interpreter.
---@param failure any
---@return boolean
function errors.is_interruption(failure)
  if type(failure) ~= "string" then return false end
  return failure:find "^interrupted!?$" ~= nil or failure:find ":%d+: interrupted!?$" ~= nil
end

--- Writes the last words of a program that fails. clengine.mpi replaces this, to name the rank.
---@param program string
---@param message string? nil if only the status tells
function errors.report(program, message)
  if message then io.stderr:write(program .. ": " .. message .. "\n") end
end

return errors
