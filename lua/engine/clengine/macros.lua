--- Finds what a macro stands for, as `#include MACRO` needs. That can depend on any #if, flag or macro of the
--- driver's own, so the driver is asked: it builds the directives alone, with a kernel that gives the answer.
local native = require "clengine.native"

local macros = {}

local MAX_LENGTH = 4096
--- The directives that bear on macros, and how each changes the number of open #ifs.
-- stylua: ignore
local KEPT = {
  ["if"] = 1, ifdef = 1, ifndef = 1, endif = -1,
  ["else"] = 0, elif = 0, elifdef = 0, elifndef = 0, define = 0, undef = 0, include = 0,
}

local PROBE = [[
$directives
#define CLENGINE_QUOTE(text) #text
#define CLENGINE_SPELL(text) CLENGINE_QUOTE(text)
#define CLENGINE_REACHED
__constant char clengine_text[] = CLENGINE_SPELL($operand);
$endings
__kernel void clengine_macro(__global char *clengine_copy) {
#ifdef CLENGINE_REACHED
  for (int clengine_i = 0; clengine_i < $length && clengine_text[clengine_i]; clengine_i++)
    clengine_copy[clengine_i] = clengine_text[clengine_i];
#endif
}
]]

--- What ends each thing in which "/*" starts no comment.
local ENDS = { ["//"] = "%f[\n\0]", ["/*"] = "%*/", ['"'] = '["\n]', ["'"] = "['\n]" }

--- Joins continued lines, and puts a space for each comment.
---@param code string
---@return string
local function without_comments(code)
  code = code:gsub("\\\n", "")
  local masked = code:gsub("\\[\\\"']", "__")
  local parts, kept_from, position = {}, 1, 1
  while true do
    local start = masked:find("[/\"']", position)
    if not start then return table.concat(parts) .. code:sub(kept_from) end
    local opening = masked:match("^/[/*]", start) or masked:sub(start, start)
    position = start + #opening
    if ENDS[opening] then position = (select(2, masked:find(ENDS[opening], position)) or #masked) + 1 end
    if #opening == 2 then
      parts[#parts + 1], kept_from = code:sub(kept_from, start - 1) .. " ", position
    end
  end
end

---@param above string
---@param operand string
---@return string
local function probe(above, operand)
  local directives, depth = {}, 0
  for line in without_comments(above):gmatch "[^\n]+" do
    local change = KEPT[line:match "^%s*#%s*(%a+)"]
    if change then
      directives[#directives + 1], depth = line, depth + change
    end
  end
  local text = PROBE:gsub("%$(%l+)", {
    directives = table.concat(directives, "\n"),
    operand = without_comments(operand),
    endings = ("#endif\n"):rep(depth),
    length = MAX_LENGTH,
  })
  return text
end

--- The operand with its macros replaced. It is nil in a branch that is not taken, and after a mistake, which
--- the program's own build will report.
---@param context clengine.Context
---@param above string the program's text before the operand's line
---@param flags string for the compiler
---@param operand string
---@return string?
function macros.replace(context, above, flags, operand)
  local text = probe(above, operand)
  local program <close> = native.program(context, text, "-w " .. flags, {})
  if not program then return nil end
  local kernel <close> = program:kernel "clengine_macro"
  local copy <close> = context:buffer("char", ("\0"):rep(MAX_LENGTH))
  local queue <close> = context:queue() -- a build does not wait for the script's commands
  local _ <close> = kernel:enqueue({ global = 1, queue = queue }, copy)
  local characters <close> = copy:read { queue = queue }
  local spelt = characters:tostring():match "^%Z+"
  -- PoCL's macros put "_cl_" before the name of each built-in function, even in <step.h>.
  return spelt and (text:find("_cl_", 1, true) and spelt or spelt:gsub("%f[%w_]_cl_", ""))
end

return macros
