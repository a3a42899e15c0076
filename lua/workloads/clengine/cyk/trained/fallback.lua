--- A tree for a sentence that has none: the likeliest few phrases that cover it, side by side under the root.
local Grammar = require "clengine.cyk.grammar"
local restore = require "clengine.cyk.trained.restore"
local symbols = require "clengine.cyk.trained.symbols"

local fallback = {}

local PIECES, PIECE = "(pieces)", "(piece)"
local PART_LENGTH = 50 -- tokens; a longer sentence is covered a part at a time, so that any length fits

--- The label that most trees have at the root.
---@param grammar clengine.cyk.Grammar
---@return string
function fallback.root(grammar)
  local best = { weight = 0 }
  for _, rule in ipairs(grammar.rules) do
    if rule[1] == grammar.start and type(rule[2]) == "string" and rule.weight > best.weight then
      best = rule
    end
  end
  return best[2] and symbols.label(best[2]) or ""
end

--- A grammar that derives any row of the given one's phrases and tags.
---@param grammar clengine.cyk.Grammar
---@return clengine.cyk.Grammar
function fallback.grammar(grammar)
  local rules, pieces, is_piece = table.move(grammar.rules, 1, #grammar.rules, 1, {}), {}, {}
  for _, rule in ipairs(grammar.rules) do
    -- A root is no piece, unless it is found within trees too, or is a tag.
    local is_word = type(rule[2]) == "table"
    for i = 2, rule[1] == grammar.start and 0 or #rule do
      local symbol = (is_word or rule[i] == symbols.rare(rule[1])) and rule[1] or rule[i]
      if symbols.label(symbol) and not is_piece[symbol] then
        is_piece[symbol], pieces[#pieces + 1] = true, symbol
      end
    end
  end
  for _, symbol in ipairs(pieces) do
    rules[#rules + 1] = { PIECE, symbol, weight = 1 / #pieces }
  end
  rules[#rules + 1] = { PIECES, PIECE, PIECES, weight = 0.1 }
  rules[#rules + 1] = { PIECES, PIECE, weight = 0.9 }
  return Grammar.new(rules, { start = PIECES, name = grammar.name })
end

--- A tree and its score for each sentence, or false if the budget is too small even for a word.
---@param parser clengine.cyk.Parser for the best trees under `fallback.grammar`, numbered
---@param labels (string|false)[] of its symbols
---@param root string
---@param sentences clengine.cyk.Sentence[]
---@param part_length integer?
---@return ({ derivation: clengine.cyk.Tree, log2p: number, tree: string? }|false)[]
function fallback.cover(parser, labels, root, sentences, part_length)
  part_length = part_length or PART_LENGTH
  local parts, places, covers = {}, {}, {}
  for i, sentence in ipairs(sentences) do
    local length = #sentence.words
    covers[i] = { derivation = { symbol = root, first = 1, last = length }, log2p = 0.0 }
    for first = 1, length, part_length do
      parts[#parts + 1] =
        table.move(sentence.terminals, first, math.min(length, first + part_length - 1), 1, {})
      places[#parts] = { number = i, offset = first - 1 }
    end
  end
  for i, result in ipairs(parser:parse_all(parts)) do
    if result.refused and #parts[i] > 1 then
      return fallback.cover(parser, labels, root, sentences, #parts[i] // 2)
    end
    local number = places[i].number
    local cover = result.accepted and covers[number]
    if cover then
      restore.append(cover.derivation, result.derivation, sentences[number], labels, places[i].offset)
      cover.log2p = cover.log2p + result.log2p
    end
    covers[number] = cover
  end
  return covers
end

return fallback
