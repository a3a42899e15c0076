--- Finds the terminal of a trained grammar that stands for each token, with or without the user's tags.
local Grammar = require "clengine.cyk.grammar"
local classes = require "clengine.cyk.trained.classes"
local penn = require "clengine.cyk.penn"
local symbols = require "clengine.cyk.trained.symbols"

local tokens = {}

local LONGEST_TAG = 256
local PENN_ESCAPES =
  { ["{"] = "-LCB-", ["}"] = "-RCB-", ["["] = "-LSB-", ["]"] = "-RSB-", ["/"] = "\\/", ["*"] = "\\*" }

--- Splits word/TAG before the longest tag that the grammar has, or else at the last slash. A token with no tag is left
--- to the parser.
---@param terminals table<any, true> of a grammar from `with_tags`
---@param token string
---@return string word
---@return string? tag
function tokens.untag(terminals, token)
  for slash in token:gmatch("()/", 2) do
    local tag = penn.word(token:sub(slash + 1, slash + LONGEST_TAG))
    if #token <= slash + LONGEST_TAG and tokens.has_tag(terminals, tag) then
      return token:sub(1, slash - 1), tag
    end
  end
  local word, tag = token:match "^(.+)/([^/]+)$"
  return word or token, tag
end

--- The same grammar with a further terminal "TAG word" for each word of each tag, which only that tag derives.
---@param grammar clengine.cyk.Grammar
---@return clengine.cyk.Grammar
function tokens.with_tags(grammar)
  local rules = table.move(grammar.rules, 1, #grammar.rules, 1, {})
  for _, rule in ipairs(grammar.rules) do
    if type(rule[2]) == "table" then
      rules[#rules + 1] = { rule[1], { symbols.tag(rule[1]) .. " " .. rule[2][1] }, weight = rule.weight }
    end
  end
  return Grammar.new(rules, { start = grammar.start, name = grammar.name })
end

---@param terminals table<any, true> of a grammar from `with_tags`
---@param tag string
---@return boolean
function tokens.has_tag(terminals, tag)
  return terminals[tag .. " " .. classes.ANY] ~= nil
end

--- The word itself, else in lower case if its capitals may not be its own, else its narrowest class.
---@param terminals table<any, true>
---@param word string
---@param is_first boolean
---@param tag string? one that the grammar has
---@return string
function tokens.terminal(terminals, word, is_first, tag)
  local prefix = tag and tag .. " " or ""
  word = penn.word(word):gsub("%s", "_")
  if terminals[prefix .. word] then return prefix .. word end
  local escaped = prefix .. word:gsub("%p", PENN_ESCAPES)
  if terminals[escaped] then return escaped end
  local lower = prefix .. word:lower()
  if terminals[lower] and (is_first or tag or not word:find "%l") then return lower end
  local names = classes.of(word, is_first)
  for i = #names, 2, -1 do
    if terminals[prefix .. names[i]] then return prefix .. names[i] end
  end
  return prefix .. classes.ANY
end

return tokens
