--- A trained grammar as text: a line with the format's version, then a rule a line. Names are never quoted or escaped,
--- since the arrow tells words from symbols.
local errors = require "clengine.errors"
local text = require "clengine.text"

local file = {}

local VERSION = 1
local SIGNATURE = "%trained-grammar"
local LEGEND = [[
# PROBABILITY SYMBOL -> SYMBOLS, or PROBABILITY SYMBOL => WORD.
# NP(=DT)(^S) is an NP that begins with a DT, under an S. Symbols that begin with a bracket stay out of trees.]]
-- A file that was cut short at a line's end would otherwise pass for a smaller grammar.
local ENDING = "%end"

---@param contents string normalised
---@return boolean
function file.is_trained(contents)
  return contents:sub(1, #SIGNATURE) == SIGNATURE
end

---@param rules table<string, clengine.cyk.Tally> right sides by left side, with spaces between their symbols
---@param words table<string, clengine.cyk.Tally>
---@param comment string
---@return string
function file.write(rules, words, comment)
  local lines = { SIGNATURE .. " " .. VERSION, "# " .. comment, LEGEND }
  local function add_lines(tallies, arrow, others)
    local names = {}
    for name in pairs(tallies) do
      names[#names + 1] = name
    end
    table.sort(names)
    for _, name in ipairs(names) do
      local sides = tallies[name]
      local total = sides.total + (others[name] and others[name].total or 0)
      for _, side in ipairs(sides) do
        lines[#lines + 1] = ("%.6g %s %s %s"):format(sides.counts[side] / total, name, arrow, side)
      end
    end
  end
  add_lines(rules, "->", words)
  add_lines(words, "=>", rules)
  lines[#lines + 1] = ENDING .. "\n"
  return table.concat(lines, "\n")
end

---@param line string
---@param number integer
---@return clengine.cyk.Rule?
local function read_rule(line, number)
  local written, left, arrow, first, after = line:match "^%s*(%S+)%s+(%S+)%s+([-=])>%s+(%S+)()"
  local weight = tonumber(written or "")
  if not (weight and weight > 0 and weight <= 1) then return nil end
  local rule = { left, arrow == "=" and { first } or first, weight = weight, line = number }
  for symbol in line:gmatch("%S+", after) do
    rule[#rule + 1] = symbol
  end
  return #rule <= (arrow == "-" and 3 or 2) and rule or nil
end

---@param contents string normalised
---@param name string what messages call it
---@return clengine.cyk.Rule[]
function file.read(contents, name)
  local rules, has_ended = {}, false
  for number, line in text.lines(contents) do
    if number == 1 then
      local version = line:match("%S+", #SIGNATURE + 1)
      if version ~= tostring(VERSION) then
        errors.raise(
          "%s:1: expected format version %d, got %s; train it again",
          name,
          VERSION,
          errors.describe(version)
        )
      end
    elseif line:match "^%s*(%S*)" == ENDING then
      has_ended = true
    elseif line:find "^%s*[^#%s]" then
      rules[#rules + 1] = read_rule(line, number)
        or errors.raise(
          "%s:%d: expected a probability, then SYMBOL -> one or two symbols, or SYMBOL => WORD",
          name,
          number
        )
    end
  end
  if not has_ended then errors.raise("%s is cut short: it has no %s line", name, ENDING) end
  return rules
end

return file
