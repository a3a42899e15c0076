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

--- The functions that check a call for the library that uses them.
---@type table<function, boolean>
errors.checks = {}

--- Where to place an error. A user's library that makes one of those checks passes the blame on, as ours do: to
--- the first frame of another file, or in a script that has both, to the function's caller.
---@return debuginfo?
local function culprit()
  local blamed, level = errors.caller()
  local check = debug.getinfo(level - 1, "ft")
  if not blamed or blamed.what == "main" or check.istailcall or not errors.checks[check.func] then
    return blamed
  end
  local its_caller
  for outer = level + 1, math.huge do
    local frame = debug.getinfo(outer, "Sl")
    if not frame or frame.source:find "^=clengine/" then break end
    if frame.what ~= "C" and frame.source ~= blamed.source then return frame end
    its_caller = its_caller or frame.what ~= "C" and frame
    if frame.what == "main" then break end
  end
  return its_caller or blamed
end

--- An error is a string, so what it was made of is kept apart.
---@class clengine.ErrorParts
---@field message string? the error itself
---@field text string? that, less its position
---@field call string?
---@field option string?
---@field log string? the compiler's, after a failed build
---@field cause string what follows the call and the option

--- Raises a formatted message at the caller's position, and keeps some fields for `errors.parts`.
---@param parts table
---@param format string
---@param ... any
function errors.raise_with(parts, format, ...)
  local frame = culprit()
  parts.text = format:format(...)
  parts.cause = parts.cause or parts.text
  parts.message = (frame and ("%s:%d: "):format(frame.short_src, frame.currentline) or "") .. parts.text
  native.recent_errors(parts)
  error(parts.message, 0)
end

--- The same with no fields.
---@param format string
---@param ... any
function errors.raise(format, ...)
  errors.raise_with({}, format, ...)
end

--- Raises "<call>: <option>: <message>", an error that can be asked for its option.
---@param call string
---@param option string
---@param format string
---@param ... any
function errors.refuse(call, option, format, ...)
  local cause = format:format(...)
  errors.raise_with({ call = call, option = option, cause = cause }, "%s: %s: %s", call, option, cause)
end

--- What one of the engine's latest errors was made of; nil for any other value.
---@param failure any
---@return clengine.ErrorParts?
function errors.parts(failure)
  for _, parts in ipairs(native.recent_errors()) do
    if parts.message == failure then return parts end
  end
end

--- The option that a caught error is about, if it is about one.
---@param failure any
---@return string?
function errors.option(failure)
  return (errors.parts(failure) or {}).option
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
  local class = type(value) == "table" and getmetatable(value)
  local kind = native.kind(value) or type(class) == "table" and rawget(class, "__name") or type(value)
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

--- Checks arguments against their Lua types.
---@param call string
---@param types string with spaces between
---@param ... any
function errors.expect_types(call, types, ...)
  local position = 0
  for wanted in types:gmatch "%S+" do
    position = position + 1
    local value = select(position, ...)
    if type(value) ~= wanted then errors.expect(false, call, "a " .. wanted, value) end
  end
end

--- "; did you mean 'NAME'?" if a value is nearly one of the choices, else nothing.
---@param value any
---@param choices any[]
---@return string
function errors.suggestion(value, choices)
  local is_name = type(value) == "string" and type(choices[1]) == "string"
  local nearest = is_name and select(2, native.unknown("name", errors.escape(value), choices))
  return nearest and ("; did you mean '%s'?"):format(nearest) or ""
end

--- In a module, a name that is nearly one of its own is a slip, and raises. Any other gives nil, so that a script
--- can test for a feature.
---@generic T: table
---@param name string
---@param module T
---@param others table<string, string>? the right names for some that are not nearly right
---@return T
function errors.strict(name, module, others)
  local function suggest(_, wrong)
    if type(wrong) ~= "string" then return nil end
    local names = {}
    for key in pairs(module) do
      names[#names + 1] = key
    end
    local hint = others and others[wrong] and "; use " .. others[wrong] or errors.suggestion(wrong, names)
    if hint ~= "" then errors.raise("%s: unknown function '%s'%s", name, errors.escape(wrong), hint) end
  end
  return setmetatable(module, { __index = suggest })
end

--- A Lua library that comes from the system.
---@param module string
---@param package_name string Debian's
---@return any
function errors.require(module, package_name)
  local found, result = pcall(require, module)
  if found then return result end
  if errors.is_interruption(result) then error(result, 0) end
  errors.raise("the Lua module '%s' is missing. On Debian: sudo apt install %s", module, package_name)
end

--- Raises that an optional part was not built.
---@param what string such as "TIFF reader"
---@param packages string Debian's
function errors.not_built(what, packages)
  errors.raise("this clengine was built without its %s; install %s, and build again", what, packages)
end

--- A native module that a build may lack.
---@param module string
---@param what string
---@param packages string Debian's
---@return any
function errors.require_optional(module, what, packages)
  local found, result = pcall(require, module)
  if found then return result end
  if errors.is_interruption(result) then error(result, 0) end
  if not package.searchpath(module, package.cpath) then errors.not_built(what, packages) end
  errors.raise("cannot load the %s, which needs %s: %s", what, packages, tostring(result):match "[^\n\t]*$")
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

for _, name in ipairs {
  "raise",
  "raise_with",
  "refuse",
  "expect",
  "expect_types",
  "check_receiver",
  "check_choice",
  "check_options",
} do
  errors.checks[errors[name]] = true
end

return errors.strict("errors", errors)
