--- A tree for a sentence that has none: the likeliest few phrases that cover it, side by side under the root.
local Grammar = require "clengine.cyk.grammar"
local symbols = require "clengine.cyk.trained.symbols"

local fallback = {}

local ROOT, PIECES, PIECE = "root(fallback)", "(pieces)", "(piece)"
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

--- A grammar that derives any row of the given one's phrases and tags, under a root of its own.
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
  rules[#rules + 1] = { ROOT, PIECES, weight = 1 }
  return Grammar.new(rules, { start = ROOT, name = grammar.name })
end

---@param tree clengine.cyk.Tree
---@param offset integer
local function shift(tree, offset)
  tree.first, tree.last = tree.first + offset, tree.last + offset
  for _, child in ipairs(tree) do
    if type(child) == "table" then shift(child, offset) end
  end
end

--- A tree and its score for each sentence, or false if the budget is too small even for a word.
---@param parser clengine.cyk.Parser for the best trees under `fallback.grammar`
---@param root string
---@param sentences clengine.cyk.Sentence[]
---@param part_length integer?
---@return ({ derivation: clengine.cyk.Tree, log2p: number, tree: string? }|false)[]
function fallback.cover(parser, root, sentences, part_length)
  part_length = part_length or PART_LENGTH
  local parts, covers = {}, {}
  for i, sentence in ipairs(sentences) do
    local length = #sentence.tokens
    covers[i] = { derivation = { symbol = root, first = 1, last = length }, log2p = 0.0 }
    for first = 1, length, part_length do
      local last = math.min(length, first + part_length - 1)
      parts[#parts + 1] = {
        tokens = table.move(sentence.tokens, first, last, 1, {}),
        terminals = table.move(sentence.terminals, first, last, 1, {}),
        number = i,
        offset = first - 1,
      }
    end
  end
  for i, result in ipairs(parser:parse_sentences(parts)) do
    local part, pieces = parts[i], result.derivation
    if result.refused and #part.tokens > 1 then
      return fallback.cover(parser, root, sentences, #part.tokens // 2)
    end
    local cover = pieces and covers[part.number] or false
    if pieces and cover then
      shift(pieces, part.offset)
      table.move(pieces, 1, #pieces, #cover.derivation + 1, cover.derivation)
      cover.log2p = cover.log2p + result.log2p
    end
    covers[part.number] = cover
  end
  return covers
end

return fallback
