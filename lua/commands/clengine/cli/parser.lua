--- Reads a command line with argparse, and turns a library's refusal into wrong usage.
local errors = require "clengine.errors"
local help = require "clengine.cli.help"
local options = require "clengine.options"
local run = require "clengine.cli.run"

local parsing = {}

--- The last parser's flags, declared or not, by the names that a library would have for them.
---@type table<string, string>
local flag_of = {}

--- An argparse parser with the flags of every command.
---@param name string
---@param description string
---@param help_options clengine.HelpOptions?
---@return any parser
function parsing.parser(name, description, help_options)
  local parser = errors.require("argparse", "lua-argparse")("clengine " .. name)
  help.add(parser, description, help_options)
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
function parsing.parse(parser, words, take_any_text)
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
  flag_of = {}
  for _, option in ipairs(parser._options) do
    for _, flag in ipairs(option._aliases) do
      if flag:find "^%-%-" then flag_of[flag:sub(3):gsub("-", "_")] = flag end
    end
  end
  local parsed, result = parser:pparse(joined)
  if not parsed then run.usage_error("%s (see --help)", (result:gsub("\nDid you mean", "; did you mean"))) end
  return result
end

--- A library's error is about an option, such as time_limit, but the user typed a flag.
---@param failure any
---@return any
local function as_usage(failure)
  if type(failure) ~= "string" or errors.is_interruption(failure) then return failure end
  local parts = run.parts(failure)
  local flag, message = options.spellings[parts.option] or flag_of[parts.option], parts.text or parts.cause
  if flag then return { usage = flag .. ": " .. parts.cause } end
  -- Any function may start its message with an option's name.
  for name, typed in pairs(flag_of) do
    if message:sub(1, #name + 1) == name .. ":" then return { usage = typed .. message:sub(#name + 1) } end
  end
  return { usage = message }
end

--- Calls a function that checks what the flags gave it. If it raises, the usage was wrong.
---@generic T
---@param check fun(...): T
---@param ... any
---@return T
function parsing.check_usage(check, ...)
  local passed, result = xpcall(check, as_usage, ...)
  if passed then return result end
  if type(result) == "table" and result.usage then run.usage_error("%s", result.usage) end
  error(result, 0)
end

return parsing
