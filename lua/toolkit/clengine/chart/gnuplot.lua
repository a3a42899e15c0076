--- Runs gnuplot. The script that it gets holds only numbers and quoted labels.
local csv = require "clengine.csv"
local errors = require "clengine.errors"
local native = require "clengine.native"

local gnuplot = {}

local COMMAND_NOT_FOUND, KILLED = 127, 128

--- Every byte is an octal escape, since gnuplot's own quoting has gaps. Its SVG would pass "&#x" on as
--- markup, so a zero-width space parts that.
---@param value any
---@return string
function gnuplot.quote(value)
  local label = csv.label(value):gsub("%c", " "):gsub("&#", "&\u{200B}#")
  if not utf8.len(label) then label = label:gsub("[\128-\255]", "?") end
  return '"' .. label:gsub(".", function(byte)
    return ("\\%03o"):format(byte:byte())
  end) .. '"'
end

--- Gnuplot's PNG draws a character that no font has as a box that covers the chart, so its code stands in.
---@param script string in which `quote` wrote every label
---@return string
function gnuplot.spell_missing_glyphs(script)
  local have_font = {}
  local function spell(character)
    local code = utf8.codepoint(character, 1, 1, true)
    if have_font[code] == nil then
      local fonts <close> = assert(io.popen(("fc-list :charset=%x family 2>/dev/null"):format(code)))
      have_font[code] = fonts:read "a" ~= ""
    end
    return have_font[code] and character or ("<U+%04X>"):format(code)
  end
  return (
    script:gsub('"([\\%d]*)"', function(escapes)
      local label = escapes:gsub("\\(%d%d%d)", function(octal)
        return string.char(tonumber(octal, 8))
      end)
      return gnuplot.quote((label:gsub("&\u{200B}#", "&#"):gsub("[\194-\244][\128-\191]+", spell)))
    end)
  )
end

--- Runs a script, and gives the picture; nil if gnuplot is not installed. The picture comes through a pipe,
--- since gnuplot does not notice when writing a file fails.
---@param call string
---@param script string
---@return string?
function gnuplot.run(call, script)
  local input <close>, input_path = native.memory_file()
  local log <close>, log_path = native.memory_file()
  assert(assert(input:write(script)):flush())
  local pipe = assert(io.popen(("exec 2>%s; gnuplot --default-settings %s"):format(log_path, input_path)))
  local picture = pipe:read "a"
  local succeeded, ending, status = pipe:close()
  if succeeded or status == COMMAND_NOT_FOUND then return succeeded and picture or nil end
  if ending == "signal" or status > KILLED then
    errors.raise("%s: gnuplot was killed by signal %d", call, status % KILLED)
  end
  errors.raise("%s: gnuplot failed: %s", call, log:read("a"):match "([^\n]*%S)%s*$" or ("status " .. status))
end

return gnuplot
