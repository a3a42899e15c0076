--- The prompt: reads statements and expressions, and prints their results.
local cl = require "clengine"
local exit = require "clengine.exit"
local script = require "clengine.executable.script"
local text = require "clengine.text"

local MAX_DEPTH, MAX_ENTRIES = 3, 40

---@class clengine.LineEditor
---@field read fun(self: clengine.LineEditor, prompt: string): string? nil at the end of the input

---@param value any
---@param depth integer
---@return string
local function show(value, depth)
  if type(value) == "string" and depth > 0 then return (("%q"):format(value):gsub("\\\n", "\\n")) end
  local metatable = debug.getmetatable(value)
  if type(value) ~= "table" or (metatable and metatable.__tostring) then return tostring(value) end
  if next(value) == nil then return "{}" end
  if depth == MAX_DEPTH then return "{...}" end
  local entries, keys, length = {}, {}, rawlen(value)
  for key in next, value do
    if math.type(key) ~= "integer" or key < 1 or key > length then keys[#keys + 1] = key end
  end
  table.sort(keys, function(a, b)
    return tostring(a) < tostring(b)
  end)
  for position = 1, math.min(length + #keys, MAX_ENTRIES) do
    local key = position <= length and position or keys[position - length]
    local name = type(key) == "string" and key:match "^[%a_][%w_]*$" or "[" .. show(key, MAX_DEPTH) .. "]"
    entries[position] = (position > length and name .. " = " or "") .. show(rawget(value, key), depth + 1)
  end
  if length + #keys > MAX_ENTRIES then
    entries[#entries + 1] = ("... %d more"):format(length + #keys - MAX_ENTRIES)
  end
  return "{ " .. table.concat(entries, ", ") .. " }"
end

---@param ... any
local function print_results(...)
  local shown = table.pack(...)
  for position = 1, shown.n do
    shown[position] = show(shown[position], 0)
  end
  if shown.n > 0 then print(table.concat(shown, "\t")) end
end

--- A `local` at the start would be gone by the next line, so it is dropped: pasted scripts then work.
---@param code string
---@return function? chunk
---@return string? error
local function compile(code)
  local chunk, as_expression = load("return " .. code, "=prompt")
  local names, rest = code:match "^%s*local%s+([%w_%s,<>]+)(.*)"
  chunk = chunk or (names and load(names:gsub("%b<>", "") .. rest, "=prompt"))
  if chunk then return chunk end
  local statement, as_statement = load(code, "=prompt")
  if statement then return statement end
  local is_expression = (as_expression or ""):find "<eof>$" or not code:find "^%s*[%a_]"
  return nil, is_expression and as_expression or as_statement
end

--- Reads lines until they make a whole statement, and runs it.
---@param editor clengine.LineEditor
---@return boolean has_more
local function step(editor)
  local code = editor:read "> "
  if not code then return false end
  local chunk, failure = compile(code)
  while failure and failure:find "<eof>$" do
    local line = editor:read ">> "
    if not line then break end
    code = code .. "\n" .. line
    chunk, failure = compile(code)
  end
  if not chunk then error(failure, 0) end
  print_results(chunk())
  io.stdout:flush()
  return true
end

--- The traceback is kept only if it passes through one of the user's files.
---@param failure any
---@return string
local function explain(failure)
  local message = script.trace(failure):gsub("\n\tclengine/[^\n]*", "")
  local cause, frames = message:match "^(.*)\nstack traceback:(.*)"
  return frames and not frames:find "%.lua:%d" and cause or message
end

---@param is_shown boolean whether to write the prompts
---@return clengine.LineEditor
local function plain_editor(is_shown)
  return {
    read = function(_, prompt)
      if is_shown then io.stdout:write(prompt):flush() end
      local line = io.stdin:read "L"
      return line and (text.normalise(line):gsub("\n$", ""))
    end,
  }
end

--- This follows each line, so that a kernel that crashes the process loses none.
---@param path string
---@param history string
---@return boolean saved
local function save_history(path, history)
  local saved, failure = pcall(cl.write_file, path, history)
  if cl.is_interruption(failure) then error(failure, 0) end
  if not saved then io.stderr:write("clengine: no more history is kept: ", failure, "\n") end
  return saved
end

---@return clengine.LineEditor
local function terminal_editor()
  print(("clengine %s. The engine is cl; Ctrl-D leaves."):format(cl.version))
  local found, editline = pcall(require, "clengine.editline")
  if not found then
    print "For line editing and history, install libedit-dev and build again."
    return plain_editor(true)
  end
  local home = os.getenv "HOME"
  local path = os.getenv "CLENGINE_HISTORY" or (home and home .. "/.clengine_history") or ""
  local editor, is_kept = editline.open(path), path ~= ""
  return {
    read = function(_, prompt)
      local line = editor:read(prompt)
      if is_kept and line and line ~= "" then is_kept = save_history(path, editor:history()) end
      return line
    end,
  }
end

--- Input from a file or a pipe gets no prompts, and status 1 if any of it failed, unless -i asked for a prompt.
---@param is_forced boolean?
---@return integer status
return function(is_forced)
  if rawget(_G, "cl") == nil then rawset(_G, "cl", cl) end
  local is_terminal = cl.is_terminal(io.stdin)
  local is_interactive = is_terminal or is_forced or false
  local editor, status = is_terminal and terminal_editor() or plain_editor(is_interactive), 0
  repeat
    local ran, outcome = xpcall(step, explain, editor)
    if not ran then
      local is_interruption = cl.is_interruption(outcome)
      if is_interruption and (exit.is_terminating() or not is_interactive) then error(outcome, 0) end
      io.stderr:write(is_interruption and "\n" or "", tostring(outcome), "\n")
      status = is_interactive and 0 or 1
    end
  until ran and not outcome
  if is_interactive then print() end
  return status
end
