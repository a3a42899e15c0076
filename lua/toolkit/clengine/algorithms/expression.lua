--- Turns a user's expression into a function for the kernels to call, and reports its faults in the user's terms.
local errors = require "clengine.errors"
local launch = require "clengine.algorithms.launch"
local text = require "clengine.text"

local expression = {}

---@class clengine.algorithms.Expression
---@field call string
---@field text string
---@field result string its type
---@field parameters { name: string, type: string }[]
---@field structs clengine.Struct[]?

local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

---@param given clengine.algorithms.Expression
---@param cause string
---@param line integer?
---@param column integer?
local function refuse(given, cause, line, column)
  local shown = {}
  for number, contents in text.lines(given.text) do
    shown[#shown + 1] = "    " .. contents
    if number == line and column then
      shown[#shown + 1] = "    " .. contents:sub(1, column - 1):gsub("[^\t]", " ") .. "^"
    end
  end
  errors.raise("%s: %s, in the expression\n%s", given.call, cause, table.concat(shown, "\n"))
end

--- What would let the text reach beyond its place in the program, or silently lose a part.
---@param source string
---@return string? cause
local function structural_fault(source)
  local code, open = source:gsub("/%*.-%*/", " "):gsub("//[^\n]*", ""):gsub("'\\?.'", "0"), {}
  if not code:find "%S" then return "there is nothing to compute" end
  if code:find "/%*" then return "a comment is not closed" end
  for symbol in code:gmatch '[][(){};,#\\"%z]' do
    if CLOSERS[symbol] then
      open[#open + 1] = symbol
    elseif symbol == CLOSERS[open[#open]] then
      open[#open] = nil
    elseif symbol ~= "," or #open == 0 then
      return ("unexpected '%s'"):format(symbol == "\0" and "\\0" or symbol)
    end
  end
  return open[1] and ("'%s' is not closed"):format(open[#open]) or nil
end

--- Raises the first fault in a build's log. Drivers agree on FILE:LINE:COLUMN, but not on where "error" goes.
---@param given clengine.algorithms.Expression
---@param log string
local function explain(given, log)
  local names = {}
  for position, parameter in ipairs(given.parameters) do
    names[position] = parameter.name
  end
  for _, entry in text.lines(log) do
    local place, line, column, cause = entry:match "user_(%a+):(%d+):(%d+).-: (.*)"
    if place == "name" and entry:find "error" then
      errors.raise(
        "%s: the name '%s' is a word of OpenCL C; choose another",
        given.call,
        names[tonumber(line)]
      )
    elseif place and entry:find "error" then
      cause = cause:gsub("^error: ", ""):gsub("_cl_", ""):gsub("__private ", ""):gsub("; did you mean.*", "")
      if cause:find "undeclared identifier" then
        cause = ("%s (the names are %s)"):format(cause, table.concat(names, ", "))
      end
      if place == "end" then refuse(given, cause .. " at the end") end
      refuse(given, cause, place == "text" and math.tointeger(line) or nil, math.tointeger(column))
    end
  end
  refuse(given, "the build failed: " .. log)
end

--- The function comes after the kernels, so that it can take any of their macros' names for its own.
---@param given clengine.algorithms.Expression
---@return { before: string, after: string, structs: clengine.Struct[] }
local function surround(given)
  local head = ("static inline __attribute__((always_inline)) %s expression("):format(given.result)
  local signature, freed, declared = {}, {}, {}
  for position, parameter in ipairs(given.parameters) do
    signature[position] = parameter.type
    freed[position] = ("#undef %s\n"):format(parameter.name)
    declared[position] = ("const %s %s"):format(parameter.type, parameter.name)
  end
  -- A name such as `const` would pass in a declaration, but not as a value.
  local used = {}
  for position, parameter in ipairs(given.parameters) do
    used[position] = ("(void)%s;"):format(parameter.name)
  end
  return {
    before = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
      .. (head .. table.concat(signature, ", ") .. ");"),
    after = table.concat({
      table.concat(freed) .. head,
      '#line 1 "user_name"',
      table.concat(declared, ",\n") .. ") {",
      '#line 1 "user_name"',
      table.concat(used, "\n"),
      '#line 1 "user_result"\nreturn (',
      '#line 1 "user_text"',
      given.text,
      '\n#line 1 "user_end"\n); }',
    }, "\n"),
    structs = given.structs or {},
  }
end

--- The same as `launch.program`, for kernels that call `expression`.
---@param context clengine.Context
---@param file string
---@param defines table
---@param given clengine.algorithms.Expression
---@return clengine.Program
function expression.program(context, file, defines, given)
  errors.expect(
    type(given.text) == "string",
    given.call,
    "an expression in OpenCL C, as a string",
    given.text
  )
  given.text = text.normalise(given.text)
  local fault = structural_fault(given.text)
  if fault then refuse(given, fault) end
  local built, result = pcall(launch.program, context, file, defines, surround(given))
  if built then return result end
  local parts = errors.parts(result)
  if not (parts and parts.log) then error(result, 0) end
  explain(given, parts.log)
  return result
end

return expression
