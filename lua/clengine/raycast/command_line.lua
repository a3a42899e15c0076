--- From the ray caster's options back to the words of a command that gives them.
local flags = require "clengine.raycast.flags"
local raycast = require "clengine.raycast"
local shell = require "clengine.shell"

local command_line = {}

--- A flag's value as it would be typed. A number has as many digits as it takes to read back the same.
---@param value any
---@param separator string?
---@return string
function command_line.spell(value, separator)
  if type(value) == "table" then
    local cells = {}
    for position, item in ipairs(value) do
      cells[position] = command_line.spell(item)
    end
    return table.concat(cells, separator or ",")
  end
  if type(value) ~= "number" then return value end
  local short = ("%.12g"):format(value)
  return tonumber(short) == value and short or ("%.17g"):format(value)
end

--- A line for a shell that gives these flags again. Those at their defaults are left out.
---@param parsed table options and reading flags by name, with files as their names; `volume` and `output`
---@param is_slice boolean? a slice has other defaults, so its camera and mode are always spelt out
---@return string
function command_line.format(parsed, is_slice)
  local defaults, words, names = raycast.options(), { "clengine", "raycast" }, {}
  if is_slice then
    defaults.azimuth, defaults.mode = nil, nil
  end
  local function add(flag, value)
    local word = command_line.spell(value, (flag == "--size" or flag == "--raw-dims") and "x" or nil)
    if word:find "^%-" then
      words[#words + 1] = shell.word(flag .. "=" .. word)
    else
      table.move({ flag, shell.word(word) }, 1, 2, #words + 1, words)
    end
  end
  if parsed.volume then
    words[3] = shell.word(parsed.volume:find "^%-" and "./" .. parsed.volume or parsed.volume)
  end
  for name, value in pairs(parsed) do
    if name ~= "volume" and command_line.spell(value) ~= command_line.spell(defaults[name]) then
      names[#names + 1] = name
    end
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local value, flag = parsed[name], name:gsub("_", "-")
    if type(value) == "boolean" then
      words[#words + 1] = (value and "--" or "--no-") .. flag
    else
      for _, item in ipairs(flags.REPEATED[name] and value or { value }) do
        add(flags.REPEATED[name] or ("--" .. flag), item)
      end
    end
  end
  return table.concat(words, " ")
end

return command_line
