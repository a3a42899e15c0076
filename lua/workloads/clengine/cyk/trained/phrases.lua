--- The rules for phrases. A phrase yields its children one at a time, as a Markov chain:
---
---     NP(^S) -> DT(^NP) (NP)(rest)(>DT)
---     (NP)(rest)(>DT) -> NN(^NP)
---
--- The state after a child depends mostly on that child, so many rules share few pairs, and pairs are what the parser
--- joins at every split. Each context is smoothed with the next wider one, by Witten and Bell's method.
local Tally = require "clengine.cyk.trained.tally"
local class = require "clengine.class"

-- How often a context must be seen to have a state of its own, by its depth: after the last child's label, after
-- that child's split, and after earlier children. Rarer ones use a wider one's state.
local LEAST_COUNTS = { 5, 20, 100 }
local LEAST_UNSEEN_SHARE = 0.02
local MASS_PER_KIND = 2 -- the sightings that the wider context is worth, for each kind of child seen

--- A node as its parent sees it.
---@class clengine.cyk.Child
---@field symbol string with its split and its ancestors
---@field split string with no ancestors
---@field label string
---@field is_last boolean

--- What follows some children. The key of each narrower context is a further fact about the past.
---@class clengine.cyk.Context
---@field name string
---@field children clengine.cyk.Tally
---@field wider clengine.cyk.Context?
---@field narrower table<string, clengine.cyk.Context>
---@field smoothed clengine.cyk.Tally?

--- Where a chain stands.
---@class clengine.cyk.State
---@field context clengine.cyk.Context
---@field rest clengine.cyk.Context the widest for the phrase's later children
---@field history string[] the latest children's labels as keys, last first

---@class clengine.cyk.Phrases
---@field private options clengine.cyk.TrainingOptions
---@field private widest table<string, clengine.cyk.Context>
---@field private starts table<string, clengine.cyk.State> by symbol
---@field private interned table<string, clengine.cyk.Child>
local Phrases = class.new "phrases"

---@param options clengine.cyk.TrainingOptions
---@return clengine.cyk.Phrases
function Phrases.new(options)
  return setmetatable({ options = options, widest = {}, starts = {}, interned = {} }, Phrases)
end

---@param contexts table<string, clengine.cyk.Context>
---@param key string
---@param wider clengine.cyk.Context?
---@return clengine.cyk.Context
local function context_at(contexts, key, wider)
  contexts[key] = contexts[key]
    or { name = (wider and wider.name or "") .. key, children = Tally.new(), wider = wider, narrower = {} }
  return contexts[key]
end

--- The keys from a phrase's widest context to that after a child. The second is the child's split, or is empty.
---@private
---@param history string[] before the child
---@param child clengine.cyk.Child
---@return string[] keys
function Phrases:keys_after(history, child)
  local order = self.options.horizontal
  if order == 0 then return {} end
  local keys = { "(>" .. child.label .. ")", child.split:sub(#child.label + 1) }
  return table.move(history, 1, math.min(#history, order - 1), 3, keys)
end

--- Counts one phrase.
---@param phrase { split: string, label: string, ancestors: string[] } the ancestors as keys, nearest first
---@param children clengine.cyk.Child[]
function Phrases:add(phrase, children)
  -- The ancestors that the children's symbols name too are in every context, or smoothing would mix them up.
  local inherited =
    table.concat(phrase.ancestors, "", 1, math.min(#phrase.ancestors, self.options.vertical - 2))
  local farthest = table.concat(phrase.ancestors):sub(#inherited + 1)
  local first = context_at(self.widest, phrase.split .. inherited)
  local context = context_at(first.narrower, farthest, first)
  local rest = context_at(self.widest, "(" .. phrase.label .. ")" .. inherited .. "(rest)")
  local history = {}
  self.starts[context.name] = { context = context, rest = rest, history = history }
  for _, child in ipairs(children) do
    local key = child.is_last and child.symbol or child.symbol .. " "
    self.interned[key] = self.interned[key] or child
    repeat
      context.children:add(self.interned[key])
      context = context.wider
    until not context
    if child.is_last then break end
    local keys = self:keys_after(history, child)
    context, history = rest, { keys[1], table.unpack(keys, 3) }
    for _, fact in ipairs(keys) do
      if fact ~= "" then context = context_at(context.narrower, fact, context) end
    end
  end
end

---@private
---@param context clengine.cyk.Context
---@return clengine.cyk.Tally
function Phrases:smoothed(context)
  local children, wider = context.children, context.wider
  local mass = self.options.smoothing * MASS_PER_KIND * #children
  context.smoothed = context.smoothed
    or children:smoothed(wider and self:smoothed(wider), mass, LEAST_UNSEEN_SHARE)
  return context.smoothed
end

--- The state after a child: that of the narrowest context that was seen often enough. It forgets the other facts.
---@private
---@param state clengine.cyk.State
---@param child clengine.cyk.Child
---@return clengine.cyk.State
function Phrases:after(state, child)
  local after = { context = state.rest, rest = state.rest, history = {} }
  for depth, fact in ipairs(self:keys_after(state.history, child)) do
    if fact ~= "" then
      local narrower = after.context.narrower[fact]
      if not narrower or narrower.children.total < LEAST_COUNTS[math.min(depth, #LEAST_COUNTS)] then break end
      after.context = narrower
      if depth ~= 2 then table.insert(after.history, fact) end
    end
  end
  return after
end

--- Adds to the tallies of right sides, by left side.
---@param rules table<string, clengine.cyk.Tally>
function Phrases:write(rules)
  local queue, is_queued = {}, {}
  for _, state in pairs(self.starts) do
    queue[#queue + 1] = state
  end
  for _, state in ipairs(queue) do
    local children, sides = self:smoothed(state.context), Tally.at(rules, state.context.name)
    for _, child in ipairs(children) do
      local side = child.symbol
      if not child.is_last then
        local after = self:after(state, child)
        if not is_queued[after.context] then
          is_queued[after.context], queue[#queue + 1] = true, after
        end
        side = side .. " " .. after.context.name
      end
      sides:add(side, children:share(child) * state.context.children.total)
    end
  end
end

return Phrases
