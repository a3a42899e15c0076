--- Reads grammars in NLTK's text format, and the looser forms of it that people type.
local errors = require "clengine.errors"
local text = require "clengine.text"
local unicode = require "clengine.cyk.unicode"

local lpeg = errors.require("lpeg", "lua-lpeg")
local C, Cc, Cg, Cp, Ct, P, R, S = lpeg.C, lpeg.Cc, lpeg.Cg, lpeg.Cp, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S
local Carg, Cmt = lpeg.Carg, lpeg.Cmt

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

-- A word that may be meant as a name, such as a treebank's PRP$ or -LRB-, NLTK's NP|<J-N>, or a textbook's E'.
local loose_name = C((1 - blank - arrow - S "\n|[") ^ 1)
local barred_name = C((1 - blank - arrow - S "\n[") ^ 1)

-- Such a word is a name if a rule begins with it. Anywhere else it is more likely a terminal without its quotes.
local quotes_tag = "''" * #(blank + arrow + "^")
local defining = blank ^ 0
  * -(bare_name * space * arrow)
  * -(S "#%|'\"" - quotes_tag)
  * barred_name
  * blank ^ 0
  * arrow
local continued_line = ((1 - S "\\\n") ^ 1 + "\\" * (blank ^ 0 * "\n") ^ -1) ^ 0
local any_line = blank ^ 0 * comment + defining ^ -1 * continued_line
local odd_left_sides = Ct(any_line * ("\n" * any_line) ^ 0)
local function if_defined(_, position, word, is_defined)
  return is_defined[word] and position, word
end
local odd_name = Cmt(barred_name * Carg(1), if_defined) + Cmt(loose_name * Carg(1), if_defined)
-- The Penn Treebank's tag for the pound sign.
local pound_rule = blank ^ 0
  * "#"
  * (P "^" * (1 - blank - "\n") ^ 1) ^ -1
  * blank ^ 1
  * arrow
  * blank ^ 1
  * "'#'"
local heading = (blank + "\n") ^ 0
  * "Grammar with "
  * R "09" ^ 1
  * " productions (start state = "
  * C((1 - (")" * blank ^ 0 * (P "\n" + -1)) - "\n") ^ 1)
  * ")"
  * Cp()

local skip_space = space * Cp()
local next_line = line_end * Cp()

--- The patterns that hold names. Each takes the set of odd names as its argument.
---@param any_name any
---@return table<string, any>
local function syntax_with(any_name)
  local symbol = any_name + terminal
  local alternative = Ct(Cc(false) * space * (symbol * space) ^ 0) * (weight * space + Cc(false))
  return {
    skip_symbol = symbol / 0 * skip_space,
    left_side = any_name * space * Cp() * (arrow * Cp()) ^ -1,
    start = "%" * space * "start" * #blank * space * any_name * space * Cp(),
    alternative = alternative * (bar + Cc(false)) * Cp(),
  }
end
local PLAIN_SYNTAX, ODD_SYNTAX = syntax_with(name), syntax_with(odd_name + name)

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
---@field odd_names table<string, true> the left sides that NLTK would not read

---@param source clengine.cyk.Source
---@param part string of the syntax
---@param position integer
---@return any ...
local function match(source, part, position)
  local syntax = next(source.odd_names) and ODD_SYNTAX or PLAIN_SYNTAX
  return syntax[part]:match(source.contents, position, source.odd_names)
end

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

local NAME_RULE = "a name has only letters, digits and _ / ^ < > -, unless a rule begins with it"

--- Where the name begins that runs straight into a position of a right side, if one does.
---@param source clengine.cyk.Source
---@param start integer of the alternative
---@param position integer
---@return integer?
local function name_before(source, start, position)
  local contents = source.contents
  local after = skip_space:match(contents, start)
  while after < position do
    start, after = after, match(source, "skip_symbol", after)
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
  local name_start = name_before(source, start, position)
  if
    name_start
    and loose_name:match(source.contents, position)
    and not curly_quote:match(source.contents, position)
  then
    local word = errors.describe(loose_name:match(source.contents, name_start))
    fail(
      source,
      position,
      "%s cannot be a nonterminal: %s; give it a rule, or quote what is a terminal",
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
    rule, bracket, has_more, position = match(source, "alternative", position)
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
  local left, after_name, after_arrow = match(source, "left_side", position)
  if not left then
    local found = found_at(source, position)
    local hint = found:find '^"%(' and "; if this is a treebank, train a grammar on it first" or ""
    fail(source, position, "expected a nonterminal to begin a rule, got %s%s", found, hint)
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
  local start, stop = match(source, "start", position)
  local after = start and next_line:match(source.contents, stop)
  if not after then fail(source, stop or position, "expected %%start and one nonterminal") end
  if earlier and earlier ~= start then fail(source, position, "the start symbol is already %s", earlier) end
  return start, after
end

---@param contents string
---@return table<string, true>
local function find_odd_names(contents)
  local names = {}
  for _, word in ipairs(odd_left_sides:match(contents)) do
    names[word] = true
  end
  -- In a file that NLTK reads, a # always begins a comment.
  if next(names) or heading:match(contents) then
    for line, word in contents:gmatch "\n([ \t]*(#%S*)[^\n]*)" do
      if pound_rule:match(line) then names[word] = true end
    end
  end
  return names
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
  local odd_names = find_odd_names(contents)
  local source = { name = source_name, contents = contents, line = 1, counted = 1, odd_names = odd_names }
  local printed_start, after_heading = heading:match(contents)
  local rules, position, left, start = {}, after_heading or 1, nil, nil
  while position <= #contents do
    position = skip_space:match(contents, position)
    local after, first = next_line:match(contents, position), contents:sub(position, position)
    local is_pound_rule = first == "#" and pound_rule:match(contents, position)
    if after and not (is_pound_rule and source.odd_names[contents:match("^%S+", position)]) then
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
  return rules, start or printed_start
end

return reader
