--- The rules for words. A common word has a rule for each form of its tags. Rare words and the classes of unknown
--- ones are shared by all forms of a tag, which keeps the rules few.
local Tally = require "clengine.cyk.trained.tally"
local class = require "clengine.class"
local classes = require "clengine.cyk.trained.classes"
local splits = require "clengine.cyk.trained.splits"
local symbols = require "clengine.cyk.trained.symbols"

local MOST_FOR_RARE = 10 -- sightings of a word that may take its class's tags too
local LEAST_CLASS_COUNT = 5
local LEAST_SHARE_OF_CLASS, LEAST_SHARE_OF_WORD = 0.004, 0.02 -- for a tag that it was not seen with
-- How many sightings each prior is worth.
local CLASS_MASS, WORD_MASS, FORM_MASS = 5, 0.5, 2
local ANY_TAG_COUNT = 0.01 -- so that each tag takes any word, which a user's own tags may ask of it

---@class clengine.cyk.Lexicon
---@field private options clengine.cyk.TrainingOptions
---@field private chosen table<string, true> splits
---@field private words clengine.cyk.Tally
---@field private symbols table<string, clengine.cyk.Tally> by word
---@field private forms table<string, clengine.cyk.Tally> the symbols of each tag, or split of one
---@field private split_of table<string, string> by symbol
---@field private tags clengine.cyk.Tally
---@field private open table<string, string> by tag, the one split that takes new words: the plain tag, if it was seen
---@field private is_inner table<string, true> the words seen after a sentence's first
local Lexicon = class.new "lexicon"

---@param options clengine.cyk.TrainingOptions
---@param chosen table<string, true> splits
---@return clengine.cyk.Lexicon
function Lexicon.new(options, chosen)
  local lexicon = { options = options, chosen = chosen, words = Tally.new(), tags = Tally.new(), open = {} }
  lexicon.symbols, lexicon.forms, lexicon.split_of, lexicon.is_inner = {}, {}, {}, {}
  return setmetatable(lexicon, Lexicon)
end

---@param word string
---@param tag clengine.cyk.Child
---@param is_first boolean
function Lexicon:add(word, tag, is_first)
  self.words:add(word)
  Tally.at(self.symbols, word):add(tag.symbol)
  Tally.at(self.forms, tag.split):add(tag.symbol)
  self.split_of[tag.symbol] = tag.split
  self.tags:add(tag.label)
  if tag.split == tag.label or not self.open[tag.label] then self.open[tag.label] = tag.split end
  if not is_first then self.is_inner[word] = true end
end

--- A word's tags, with their splits and without their ancestors.
---@private
---@param word string
---@return clengine.cyk.Tally
function Lexicon:tags_of(word)
  local tags, seen = Tally.new(), self.symbols[word]
  for _, symbol in ipairs(seen) do
    tags:add(self.split_of[symbol], seen.counts[symbol])
  end
  return tags
end

--- Each class's tags, from the rarest words, and how many of those it is the narrowest class of.
---@private
---@return table<string, clengine.cyk.Tally> tags
---@return clengine.cyk.Tally sizes
function Lexicon:learn_classes()
  local most, rarest, seen = math.huge, {}, {}
  for _, word in ipairs(self.words) do
    most = math.min(most, self.words.counts[word])
  end
  for _, word in ipairs(self.words) do
    if self.words.counts[word] <= math.max(most, self.options.rare) then
      local names = classes.of(word, not self.is_inner[word])
      rarest[#rarest + 1] = names
      for _, tag in ipairs(self:tags_of(word)) do
        for _, name in ipairs(names) do
          Tally.at(seen, name):add(self.open[symbols.tag(tag)])
        end
      end
    end
  end
  local tags, sizes = { [classes.ANY] = seen[classes.ANY] }, Tally.new()
  sizes:add(classes.ANY)
  for _, names in ipairs(rarest) do
    local depth = 1
    while names[depth + 1] and seen[names[depth + 1]].total >= LEAST_CLASS_COUNT do
      local name = names[depth + 1]
      if not tags[name] then
        tags[name] =
          seen[name]:smoothed(tags[names[depth]], CLASS_MASS * self.options.smoothing, LEAST_SHARE_OF_CLASS)
        sizes:add(name)
      end
      depth = depth + 1
    end
    sizes:add(names[depth], 1 / self.options.rare)
  end
  return tags, sizes
end

--- Adds to the tallies of right sides and of words, by left side.
---@param rules table<string, clengine.cyk.Tally>
---@param words table<string, clengine.cyk.Tally>
function Lexicon:write(rules, words)
  local class_tags, class_sizes = self:learn_classes()
  local smoothing, rare_forms, rare_tags = self.options.smoothing, {}, Tally.new()
  local function add_rare(tag, word, count)
    Tally.at(words, symbols.rare(tag)):add(word, count)
    rare_tags:add(tag, count)
  end
  for _, tag in ipairs(self.tags) do
    add_rare(self.open[tag], classes.ANY, ANY_TAG_COUNT)
  end
  for _, name in ipairs(class_sizes) do
    for _, tag in ipairs(class_tags[name]) do
      add_rare(tag, name, class_sizes.counts[name] * class_tags[name]:share(tag))
    end
  end

  for _, word in ipairs(self.words) do
    local tags, seen = self:tags_of(word), self.symbols[word]
    local is_rare = seen.total <= MOST_FOR_RARE
    if is_rare then
      local prior
      for _, name in ipairs(classes.of(word, not self.is_inner[word])) do
        prior = class_tags[name] or prior
      end
      tags = tags:smoothed(prior, WORD_MASS * smoothing, LEAST_SHARE_OF_WORD)
    end
    for _, tag in ipairs(tags) do
      local count, own = seen.total * tags:share(tag), Tally.new()
      for _, symbol in ipairs(seen) do
        if self.split_of[symbol] == tag then own:add(symbol, seen.counts[symbol]) end
      end
      local label = symbols.tag(tag)
      if own.total > 0 and (not is_rare or tag ~= label) then
        local forms = own:smoothed(self.forms[tag], FORM_MASS * smoothing, 0)
        for _, symbol in ipairs(forms) do
          Tally.at(words, symbol):add(word, count * forms:share(symbol))
        end
      elseif not self.chosen[splits.of_word(label, word)] then -- or it would have two derivations under that tag
        add_rare(tag, word, count)
        for _, symbol in ipairs(own) do
          Tally.at(rare_forms, tag):add(symbol, own.counts[symbol])
        end
      end
    end
  end

  for _, tag in ipairs(rare_tags) do
    local forms = Tally.at(rare_forms, tag):smoothed(self.forms[tag], FORM_MASS, 0)
    for _, symbol in ipairs(forms) do
      Tally.at(rules, symbol):add(symbols.rare(tag), rare_tags.counts[tag] * forms:share(symbol))
    end
  end
end

return Lexicon
