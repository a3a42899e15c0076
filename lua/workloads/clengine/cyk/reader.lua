--- Reads grammars in NLTK's text format, and the looser forms of it that people type.
local errors = require "clengine.errors"
local text = require "clengine.text"
local unicode = require "clengine.cyk.unicode"

local lpeg = errors.require("lpeg", "lua-lpeg")
local C, Cc, Cg, Cp, Ct, P, R, S = lpeg.C, lpeg.Cc, lpeg.Cg, lpeg.Cp, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S

local reader = {}

local BAR = true

local blank = S " \t\f\v" + unicode.space
local space = (blank + "\\" * blank ^ 0 * (P "\n" + -1)) ^ 0
local arrow = P "->" + "\u{2192}"
local curly_quote = P "\u{2018}" + "\u{2019}" + "\u{201C}" + "\u{201D}"
local letter = R("az", "AZ", "09") + S "_/"
local other_letter = R "\128\255" - blank - arrow - curly_quote
local bare_name = (letter + other_letter) * ((letter + S "^<>") ^ 1 + (P "-" - arrow) + other_letter) ^ 0
local name = C(bare_name)
local terminal = Ct("'" * C((1 - S "'\n") ^ 0) * "'" + '"' * C((1 - S '"\n') ^ 0) * '"')
local weight = Ct(Cg(Cp(), "position") * "[" * Cg((1 - S "]\n") ^ 0, "written") * "]")
local bar = "|" * Cc(BAR)
local comment = "#" * (1 - P "\n") ^ 0
local line_end = comment ^ -1 * (P "\n" + -1)

local skip_space = space * Cp()
local skip_symbol = (bare_name + terminal / 0) * skip_space
local next_line = line_end * Cp()
local left_side = name * space * Cp() * (arrow * Cp()) ^ -1
local start_directive = "%" * space * "start" * #blank * space * name * space * Cp()
local alternative = Ct(Cc(false) * space * ((name + terminal) * space) ^ 0) * (weight * space + Cc(false))
-- A word that may be meant as a name, such as a treebank's PRP$ or -LRB-, or a textbook's E'.
local loose_name = C((1 - blank - arrow - S "\n|[") ^ 1)
local loose_left_side = loose_name * space * arrow
local next_alternative = alternative * (bar + Cc(false)) * Cp()

-- For counting. It takes any text, and leaves mistakes to the reading.
local any_symbol = "'" * (1 - S "'\n") ^ 0 * P "'" ^ -1 + '"' * (1 - S '"\n') ^ 0 * P '"' ^ -1 + bare_name
local uncounted = S " \t\n" ^ 1
  + S "#%" * (1 - P "\n") ^ 0
  + "[" * (1 - S "]\n") ^ 0
  + bare_name * space * #arrow
  + (arrow + "|") * space * #(S "'\"" + letter + other_letter)
local counted = any_symbol + arrow + "|"
local next_counted = (uncounted + (1 - counted)) ^ 0 * counted * Cp()

---@class clengine.cyk.Source
---@field name string
---@field contents string
---@field line integer the line of `counted`
---@field counted integer

--- Positions must not go back.
---@param source clengine.cyk.Source
---@param position integer
---@return integer
local function line_at(source, position)
  while true do
    local newline = source.contents:find("\n", source.counted, true)
    if not newline or newline >= position then return source.line end
    source.line, source.counted = source.line + 1, newline + 1
  end
end

---@param source clengine.cyk.Source
---@param position integer
---@param format string
---@param ... any
local function fail(source, position, format, ...)
  local line = line_at(source, position)
  local before = source.contents:sub(source.counted, position - 1)
  errors.raise("%s:%d:%d: %s", source.name, line, (utf8.len(before) or #before) + 1, format:format(...))
end

---@param source clengine.cyk.Source
---@param position integer
---@return string
local function found_at(source, position)
  local word = source.contents:match("^%S+", position)
  return word and errors.describe(word) or "the end of the line"
end

local NAME_RULE = "a name has only letters, digits and _ / ^ < > -, and begins with a letter, digit, _ or /"

--- Where the name begins that runs straight into a position of a right side, if one does.
---@param contents string
---@param start integer of the alternative
---@param position integer
---@return integer?
local function name_before(contents, start, position)
  local after = skip_space:match(contents, start)
  while after < position do
    start, after = after, skip_symbol:match(contents, after)
  end
  return start < position and bare_name:match(contents, start) == position and start or nil
end

local STRAY_TEXT = {
  { S "'\"", "this quote is not closed on its line" },
  { P "[", "this [ is not closed on its line" },
  { arrow, "a second arrow; each rule needs a line of its own" },
  { curly_quote, "a typographic quote; put a terminal between ' or \"" },
}

---@param source clengine.cyk.Source
---@param start integer of the alternative
---@param position integer
local function fail_in_right_side(source, start, position)
  local name_start = name_before(source.contents, start, position)
  if
    name_start
    and loose_name:match(source.contents, position)
    and not curly_quote:match(source.contents, position)
  then
    local word = errors.describe(loose_name:match(source.contents, name_start))
    fail(
      source,
      position,
      "%s cannot be a nonterminal: %s; rename it, or quote what is a terminal",
      word,
      NAME_RULE
    )
  end
  for _, case in ipairs(STRAY_TEXT) do
    if case[1]:match(source.contents, position) then fail(source, position, "%s", case[2]) end
  end
  fail(
    source,
    position,
    "expected a symbol, got %s; a terminal needs quotes, and %s",
    found_at(source, position),
    NAME_RULE
  )
end

--- Adds a rule for each alternative up to the line's end, and returns where the next line begins.
---@param source clengine.cyk.Source
---@param position integer
---@param left string
---@param rules clengine.cyk.Rule[]
---@param check_weight fun(weight: number, written: string): string?
---@return integer
local function read_alternatives(source, position, left, rules, check_weight)
  local start, rule, bracket, has_more
  repeat
    start = position
    local line = line_at(source, position)
    rule, bracket, has_more, position = next_alternative:match(source.contents, position)
    rule[1], rule.line, rules[#rules + 1] = left, line, rule
    if bracket then
      rule.weight = text.number(bracket.written)
      local expected = not rule.weight and "a number" or check_weight(rule.weight, bracket.written)
      if expected then
        fail(source, bracket.position + 1, "expected %s, got %s", expected, errors.describe(bracket.written))
      end
    end
  until not has_more
  local after = next_line:match(source.contents, position)
  if not after and bracket then
    fail(source, position, "expected | or the line's end after the ], got %s", found_at(source, position))
  end
  return after or fail_in_right_side(source, start, position) --[[@as integer]]
end

---@param source clengine.cyk.Source
---@param position integer
---@return string left
---@return integer position after the arrow
local function read_left_side(source, position)
  local left, after_name, after_arrow = left_side:match(source.contents, position)
  local word = not after_arrow
    and not terminal:match(source.contents, position)
    and loose_left_side:match(source.contents, position)
  if word then
    fail(
      source,
      after_name or position,
      "%s cannot be a nonterminal: %s; rename it",
      errors.describe(word),
      NAME_RULE
    )
  elseif not left then
    fail(source, position, "expected a nonterminal to begin a rule, got %s", found_at(source, position))
  elseif not after_arrow then
    fail(
      source,
      after_name,
      "expected -> after %s, got %s",
      errors.describe(left),
      found_at(source, after_name)
    )
  end
  return left, after_arrow
end

---@param source clengine.cyk.Source
---@param position integer
---@param earlier string? the start symbol so far
---@return string start
---@return integer position of the next line
local function read_start(source, position, earlier)
  local start, stop = start_directive:match(source.contents, position)
  local after = start and next_line:match(source.contents, stop)
  if not after then fail(source, stop or position, "expected %%start and one nonterminal") end
  if earlier and earlier ~= start then fail(source, position, "the start symbol is already %s", earlier) end
  return start, after
end

--- Whether the right sides have more symbols than this, with one for each that is empty. It builds nothing.
---@param contents string normalised
---@param most integer
---@return boolean
function reader.exceeds(contents, most)
  if #contents <= most then return false end
  local position = 1
  for _ = 0, most do
    position = next_counted:match(contents, position)
    if not position then return false end
  end
  return true
end

---@param contents string normalised
---@param source_name string what messages call it
---@param check_weight fun(weight: number, written: string): string? what was expected instead, if the weight will not do
---@return clengine.cyk.Rule[] rules
---@return string? start
function reader.read(contents, source_name, check_weight)
  local source = { name = source_name, contents = contents, line = 1, counted = 1 }
  local rules, position, left, start = {}, 1, nil, nil
  while position <= #contents do
    position = skip_space:match(contents, position)
    local after, first = next_line:match(contents, position), contents:sub(position, position)
    if after then
      position = after
    elseif first == "%" then
      start, position = read_start(source, position, start)
    elseif first == "|" and left then
      position = read_alternatives(source, position + 1, left, rules, check_weight)
    else
      left, position = read_left_side(source, position)
      position = read_alternatives(source, position, left, rules, check_weight)
    end
  end
  return rules, start
end

return reader
