--- Builds programs, and explains a build that fails.
local errors = require "clengine.errors"
local native = require "clengine.native"
local selection = require "clengine.selection"
local source = require "clengine.source"
local text = require "clengine.text"

local program = {}

---@class clengine.BuildOptions
---@field defines table<string, string|number|boolean>? true defines a name as 1; false leaves it undefined
---@field options string? flags for the compiler
---@field include string|string[]? further folders for #include
---@field structs clengine.Struct[]? declared before the source
---@field name string? what messages call the source

local OPTIONS = { "defines", "options", "include", "structs", "name" }
local SHOWN_LOG_LINES = 60

--- Clang warns of each call that passes a vector wider than the CPU's registers, and PoCL then prints a count on
--- standard error. The warning is about linking code for different CPUs, which no program does.
local OPENING = [[
#if defined __clang__ && defined __x86_64__
#pragma clang diagnostic ignored "-Wpsabi"
#endif
#line 1 "defines"
#define CLENGINE_WIDTH ]]

--- The shortest digits that give the number back, always with a point or an exponent.
---@param value number
---@return string
local function float_literal(value)
  if value ~= value then return "NAN" end
  if math.abs(value) == math.huge then return value > 0 and "INFINITY" or "(-INFINITY)" end
  local digits = text.spell(value)
  return digits:find "[.e]" and digits or digits .. ".0"
end

---@param call string
---@param name any
---@param value any
---@return string
local function define(call, name, value)
  local is_name = type(name) == "string"
    and (name:find "^[%a_][%w_]*$" or name:find "^[%a_][%w_]*%([%w_, .]*%)$")
  errors.expect(is_name, call .. ": defines", "names as keys, as in { N = 4 }", name)
  local kind = math.type(value) or type(value)
  if kind == "boolean" then return value and ("#define %s 1"):format(name) or "" end
  errors.expect(
    kind == "integer" or kind == "float" or kind == "string",
    ("%s: define %s"):format(call, name),
    "a number, a string or a boolean",
    value
  )
  local body = kind == "float" and float_literal(value) or tostring(value):gsub("\r?\n", " \\\n")
  return ("#define %s %s"):format(name, body)
end

--- Defines are lines of source rather than flags, so that spaces and quotes in them need no care.
---@param call string
---@param context clengine.Context
---@param defines table<string, any>
---@param structs clengine.Struct[]
---@return string
local function prelude(call, context, defines, structs)
  local lines = {}
  errors.expect(type(defines) == "table", call .. ": defines", "a table", defines)
  for name, value in pairs(defines) do
    lines[#lines + 1] = define(call, name, value)
  end
  table.sort(lines) -- the same text each time, for the driver's cache
  table.insert(lines, 1, OPENING .. selection.vector_width(context.device))
  for _, struct in ipairs(structs) do
    errors.expect(native.kind(struct) == "struct", call .. ": structs", "what cl.struct returns", struct)
    lines[#lines + 1] = struct:declaration()
  end
  return table.concat(lines, "\n") .. "\n"
end

--- Adds the structs among some types, and those within them, to a table by name.
---@param types clengine.Type[]
---@param found table<string, clengine.Struct>
---@return table<string, clengine.Struct> found
local function by_name(types, found)
  for _, struct in ipairs(types) do
    if type(struct) ~= "string" and not found[struct.name] then
      found[struct.name] = struct
      for _, field in ipairs(struct.fields) do
        by_name({ field.type }, found)
      end
    end
  end
  return found
end

--- The line of source that a line of the log refers to, if any.
---@param entry string
---@param sources table<string, clengine.Source>
---@return string?
local function excerpt(entry, sources)
  for name, piece in pairs(sources) do
    local start, stop = entry:find(name .. ":", 1, true)
    local starts_name = start == 1 or (start and entry:sub(start - 1, start - 1) == " ")
    local reported = starts_name and tonumber(entry:match("^%d+", stop + 1))
    for number, line in text.lines(reported and piece.text or "") do
      if number == reported - (piece.first_line or 1) + 1 then
        return ("    line %d%s: %s"):format(
          number,
          piece.first_line and " of the source" or "",
          line:match "^%s*(.*)"
        )
      end
    end
  end
end

--- PoCL's log has positions alone, so each gets its line of source.
---@param log string
---@param sources table<string, clengine.Source>
---@return string
local function explain(log, sources)
  local lines, quotes_source = {}, log:find "\n%s*~*%^" ~= nil
  for _, entry in text.lines(log) do
    if #lines >= SHOWN_LOG_LINES then return table.concat(lines, "\n") .. "\n..." end
    if entry:find "%S" then lines[#lines + 1] = entry end
    lines[#lines + 1] = not quotes_source and excerpt(entry, sources) or nil
  end
  return table.concat(lines, "\n")
end

--- What a log cannot show. When PoCL cannot write to its cache, it says only that the build failed.
---@param piece clengine.Source
---@param log string
---@return string
local function likely_cause(piece, log)
  if piece.text:find "^[^%s;{]+%.cl$" then return "; for a file, use context:program_file" end
  if log:find "\u{A0}" then return "; a line below has a no-break space (U+00A0), so retype its spaces" end
  local is_bare = log:find "^%s*Device [^\n]* failed to build the program%s*$"
  return is_bare and "; the driver gives no reason, so check that the disk with its cache is not full" or ""
end

---@param call string
---@param context clengine.Context
---@param given string the source, or its file's name
---@param options clengine.BuildOptions?
---@param locate fun(folders: string[]): clengine.Source
---@return clengine.Program
local function build(call, context, given, options, locate)
  errors.check_receiver(native.kind(context) == "context", call, "a context", context)
  if context.closed then errors.raise("%s: the context is closed", call) end
  errors.expect(type(given) == "string" and not given:find "%z", call, "text", given)
  options = errors.check_options(call, options, OPTIONS)
  local flags = options.options or ""
  errors.expect(type(flags) == "string", call .. ": options", "a string of compiler flags", flags)
  errors.expect(type(options.name or "") == "string", call .. ": name", "a string", options.name)

  local folders = source.search_folders(call, options.include)
  local piece = locate(folders)
  if options.name then
    piece.name, piece.first_line = options.name, nil
  end
  local structs = options.structs or {}
  errors.expect(type(structs) == "table", call .. ": structs", "a list of structs", structs)
  structs = source.plain_list(structs)
  local opening = prelude(call, context, options.defines or {}, structs)
  local expanded, sources = source.expand(piece, folders, function(above, operand)
    return require("clengine.macros").replace(context, opening .. above, flags, operand)
  end)
  local whole = opening .. expanded
  local built, verdict, log =
    native.program(context, whole, "-cl-kernel-arg-info " .. flags, by_name(structs, {}))
  if built then return built end
  if verdict:find "CL_INVALID_BUILD_OPTIONS" then
    errors.raise('%s: the compiler refuses the options "%s" (CL_INVALID_BUILD_OPTIONS)\n%s', call, flags, log)
  end
  if context.device.platform == "Oclgrind" then log = source.restore_positions(log, whole) end
  log = explain(log, sources)
  errors.raise_with(
    { log = log },
    "%s: the build failed (CL_BUILD_PROGRAM_FAILURE)%s\n%s",
    call,
    likely_cause(piece, log),
    log
  )
  return built --[[@as clengine.Program]]
end

--- Builds OpenCL C source.
---@param context clengine.Context
---@param contents string
---@param options clengine.BuildOptions?
---@return clengine.Program
function program.from_text(context, contents, options)
  local built = build("context:program", context, contents, options, function()
    return source.inline(text.normalise(contents))
  end)
  return built
end

--- Builds a file, which is looked for beside the script first.
---@param context clengine.Context
---@param path string
---@param options clengine.BuildOptions?
---@return clengine.Program
function program.from_file(context, path, options)
  local built = build("context:program_file", context, path, options, function(folders)
    return source.file("context:program_file", path, folders)
  end)
  return built
end

return program
