--- Prepares a program's text for the driver. Includes are expanded here, because drivers differ in where
--- they search and some cache a build past a change to a header. #line keeps the user's files and lines.
local errors = require "clengine.errors"
local native = require "clengine.native"
local text = require "clengine.text"

local source = {}

--- A piece of OpenCL C, and where it came from.
---@class clengine.Source
---@field text string
---@field name string as messages show it
---@field folder string? where its includes are looked for first
---@field shipped boolean? whether it is one of the engine's own files
---@field first_line integer? its line in the file `name`, if it is a string in a script

local MAX_DEPTH, MAX_REPEATED_LINES = 64, 200000
--- What an include adds to the text, and about what finding its file costs.
local INCLUDE_LINES = 4
local OPENS_BRANCH = { ["if"] = 1, ifdef = 1, ifndef = 1, endif = -1 }

---@param path string
---@return string
local function folder_of(path)
  return path:match "^(.*/)" or ""
end

---@param path string
---@return string?
local function read(path)
  local file <close> = io.open(path, "rb")
  local contents = file and file:read "a"
  return contents and text.normalise(contents)
end

--- A list for `ipairs`, which ignores `__len` and so would read past a proxy's end.
---@param list any[]
---@return any[]
function source.plain_list(list)
  return #list > 0 and table.move(list, 1, #list, 1, {}) or list
end

--- The folders that were given, then those of the calling Lua file and the main script, then the current one.
---@param call string
---@param include string|string[]|nil
---@return string[]
function source.search_folders(call, include)
  local folders, caller = {}, errors.caller()
  local given = type(include) == "table" and include or { include } ---@type any[]
  for position, folder in ipairs(source.plain_list(given)) do
    errors.expect(type(folder) == "string", call .. ": include", "folders", folder)
    folders[position] = folder:gsub("[^/]$", "%0/")
  end
  local arguments = rawget(_G, "arg")
  local script = type(arguments) == "table" and arguments[0]
  if caller and caller.source:find "^@" then folders[#folders + 1] = folder_of(caller.source:sub(2)) end
  if type(script) == "string" then folders[#folders + 1] = folder_of(script) end
  folders[#folders + 1] = ""
  return folders
end

---@param path string within kernels/
---@return clengine.Source?
local function find_shipped(path)
  local shipped = native.embedded("kernels/" .. path)
  return shipped and { text = shipped, name = "kernels/" .. path, folder = folder_of(path), shipped = true }
end

--- Looks in each folder, and then among the engine's own kernels. "clengine/x.cl" is always one of those.
---@param name string
---@param folders string[] each empty or ending in a slash
---@return clengine.Source?
function source.find(name, folders)
  local own = name:find "^clengine/" and find_shipped(name:sub(#"clengine/" + 1))
  if own then return own end
  for _, folder in ipairs(name:find "^/" and { "" } or folders) do
    local path = folder .. name
    local contents = read(path)
    if contents and contents:find("\0", 1, true) then
      errors.raise("%s contains NUL bytes, so it is binary or UTF-16; expected OpenCL C in UTF-8", path)
    end
    if contents then return { text = contents, name = path, folder = folder_of(path) } end
  end
  return find_shipped(name)
end

--- The same as `source.find`, for a file that must exist.
---@param call string
---@param path string
---@param folders string[]
---@return clengine.Source
function source.file(call, path, folders)
  local piece = source.find(path, folders)
  if not piece then
    errors.raise("%s: cannot read %s, beside the script or from the current folder", call, path)
  end
  return piece --[[@as clengine.Source]]
end

--- Places a string in the calling script, at the copy of it that starts nearest above the call.
---@param contents string
---@return clengine.Source
function source.inline(contents)
  local caller = errors.caller()
  local path = caller and caller.source:match "^@(.*)"
  local script = path and #contents > 0 and read(path)
  local first_line
  local start = script and script:find(contents, 1, true)
  while caller and script and start do
    local line = select(2, script:sub(1, start - 1):gsub("\n", "")) + 1
    if first_line and line > caller.currentline + 1 then break end
    first_line, start = line, script:find(contents, start + 1, true)
  end
  local called_from = caller and ("<source built at %s:%d>"):format(caller.short_src, caller.currentline)
  return { text = contents, name = first_line and path or called_from or "source", first_line = first_line }
end

--- Gives what follows `#include` once its macros are replaced, or nil if the compiler does not get there.
---@alias clengine.MacroResolver fun(above: string, operand: string): string?

--- Whether a block comment is open at the end of a line.
---@param line string
---@param is_open boolean at its start
---@return boolean
local function ends_in_comment(line, is_open)
  local position = 1
  while true do
    local _, stop, token = line:find(is_open and "(%*/)" or "(/[/*])", position)
    if not token or token == "//" then return is_open end
    local quote = not is_open and line:find('"', position, true)
    if quote and quote < stop then
      position = (line:find('"', quote + 1, true) or #line) + 1
    else
      is_open, position = not is_open, stop + 1
    end
  end
end

---@class clengine.Expansion
---@field lines string[]
---@field folders string[]
---@field resolve clengine.MacroResolver?
---@field sources table<string, clengine.Source> every piece, by name
---@field open table<string, boolean> the pieces that are being expanded, by identity
---@field first table<string, integer> where each piece first stands in `lines`, by identity
---@field settled table<string, boolean> the pieces with `#pragma once` that stand outside every `#if`
---@field branches integer how many `#if`s are open
---@field repeated integer how many lines are of a piece that stood before

--- The same for one file however its path is spelt, as in "../a/x.h".
---@param piece clengine.Source
---@return string
local function identity(piece)
  return piece.name:match "[^/]*$" .. "/" .. piece.text
end

---@param piece clengine.Source
---@param name string
---@param expansion clengine.Expansion
---@return clengine.Source?
local function find_included(piece, name, expansion)
  if piece.shipped then return find_shipped(piece.folder .. name) or find_shipped(name) end
  local folders =
    table.move(expansion.folders, 1, #expansion.folders, piece.folder and 2 or 1, { piece.folder })
  return source.find(name, folders)
end

--- Only the driver knows which branches are taken, so a header with a guard of its own stands at each of its
--- includes. Where such headers include one another, that grows exponentially.
---@param piece clengine.Source
---@param expansion clengine.Expansion
local function count_repeat(piece, expansion)
  expansion.repeated = expansion.repeated + select(2, piece.text:gsub("\n", "")) + INCLUDE_LINES
  if expansion.repeated > MAX_REPEATED_LINES then
    errors.raise(
      "%s: repeated includes pass the limit of %d lines; give the headers '#pragma once' in place of guards, and include them outside any #if",
      piece.name,
      MAX_REPEATED_LINES
    )
  end
end

---@param piece clengine.Source
---@param expansion clengine.Expansion
---@param depth integer
local function expand(piece, expansion, depth)
  if depth > MAX_DEPTH then errors.raise("%s: includes nest more than %d deep", piece.name, MAX_DEPTH) end
  local lines = expansion.lines
  local function mark(number)
    local name = piece.name:gsub('[\\"]', "\\%0"):gsub("%c", " ")
    lines[#lines + 1] = ('#line %d "%s"'):format(number + (piece.first_line or 1) - 1, name)
  end
  local own, is_once = identity(piece), piece.text:find "%f[^\n%z][ \t]*#[ \t]*pragma[ \t]+once"
  if expansion.first[own] then count_repeat(piece, expansion) end
  expansion.first[own] = expansion.first[own] or #lines
  expansion.settled[own] = is_once and expansion.branches == 0
  if is_once then
    lines[#lines + 1] = ("#ifndef CLENGINE_ONCE_@\n#define CLENGINE_ONCE_@"):gsub("@", expansion.first[own])
  end
  expansion.sources[piece.name], expansion.open[own] = piece, true
  mark(1)

  local in_comment, has_included = false, false
  local continued ---@type string? an #include whose operand is not yet whole
  for number, line in text.lines(piece.text) do
    if continued then
      line, continued, lines[#lines] = continued .. "\n" .. line, nil, nil
    end
    local directive, rest = (in_comment and "" or line):match "^%s*#%s*([%a_]+)%s*(.*)"
    local name, after = (directive == "include" and rest or ""):match '^["<](.-)[">](.*)'
    in_comment = ends_in_comment(line, in_comment)
    if directive == "include" and not name and expansion.resolve then
      continued = line:find "\\$" and line or nil
      local spelt = not continued and expansion.resolve(table.concat(lines, "\n"), rest)
      name, after = (spelt or ""):match '^["<](.-)[">]', in_comment and "/*" or ""
    end
    local included = name and find_included(piece, name, expansion)
    expansion.branches = expansion.branches + (OPENS_BRANCH[directive] or 0)
    if included then
      local known = identity(included)
      if not (expansion.open[known] or expansion.settled[known]) then
        expand(included, expansion, depth + 1)
      end
      mark(number)
      line, has_included = after, true
    end
    lines[#lines + 1] = directive == "pragma" and rest:find "^once" and "" or line
    -- A #line in a branch that is not taken has no effect, but the included lines still count.
    local ends_branch = directive == "else" or directive == "elif" or directive == "endif"
    if has_included and ends_branch and not in_comment and not line:find "\\$" then mark(number + 1) end
  end
  if is_once then lines[#lines + 1] = "#endif" end
  expansion.open[own] = nil
end

--- One text with every include that could be found in its place. Any other is left for the driver.
---@param piece clengine.Source
---@param folders string[]
---@param resolve clengine.MacroResolver? without it, `#include MACRO` is left too
---@return string
---@return table<string, clengine.Source> sources every piece, by name
function source.expand(piece, folders, resolve)
  local expansion = {
    lines = {},
    folders = folders,
    resolve = resolve,
    sources = {},
    open = {},
    first = {},
    settled = {},
    branches = 0,
    repeated = 0,
  }
  expand(piece, expansion, 1)
  return table.concat(expansion.lines, "\n") .. "\n", expansion.sources
end

--- Oclgrind's log ignores #line, and counts the lines of the whole text as input.cl. This gives back the user's.
---@param log string
---@param whole string the text that was built
---@return string
function source.restore_positions(log, whole)
  local positions, name, offset = {}, "input.cl", 0
  for number, line in text.lines(whole) do
    positions[number] = ("%s:%d:"):format(name, number + offset)
    local marked_line, marked_name = line:match '^#line (%d+) "(.*)"$'
    if marked_line then
      name, offset = marked_name:gsub("\\(.)", "%1"), tonumber(marked_line) - number - 1
    end
  end
  local restored = log:gsub("input%.cl:(%d+):", function(number)
    return positions[tonumber(number)]
  end)
  return restored
end

return source
