--- Splits text into tokens, and reads a file of sentences a part at a time.
local Grammar = require "clengine.cyk.grammar"
local cl = require "clengine"
local errors = require "clengine.errors"
local lists = require "clengine.cyk.lists"
local options = require "clengine.options"
local text = require "clengine.text"
local unicode = require "clengine.cyk.unicode"

local sentences = {}

local BLOCK_BYTES, MAX_LINE_BYTES = 1 << 16, 1 << 24
-- No memory budget holds the chart of this many tokens, so the rest of such a line is not worth splitting.
local MAX_TOKENS = 1 << 20

--- A space beyond ASCII splits a word too, unless the word is a terminal as it stands.
---@param line string
---@param terminals table<any, true>
---@return string[] tokens
---@return boolean is_cut whether the line has more
local function split_words(line, terminals)
  local words, count = {}, 0
  for word in line:gmatch "%S+" do
    if count >= MAX_TOKENS then return words, true end
    if terminals[word] or utf8.len(word) == #word then
      count = count + 1
      words[count] = word
    else
      for piece in unicode.with_plain_spaces(word):gmatch "%S+" do
        count = count + 1
        words[count] = piece
      end
    end
  end
  return words, false
end

--- UTF-8 characters, or bytes if the line is not UTF-8. White space is left out unless it is a terminal.
---@param line string
---@param terminals table<any, true>
---@return string[] tokens
---@return boolean is_cut whether the line has more
local function split_characters(line, terminals)
  local characters = {}
  for character in line:gmatch(utf8.len(line) and utf8.charpattern or ".") do
    if terminals[character] or not unicode.is_blank(character) then
      if #characters == MAX_TOKENS then return characters, true end
      characters[#characters + 1] = character
    end
  end
  return characters, false
end

---@class clengine.cyk.Sentence
---@field tokens clengine.cyk.Symbol[] as trees show them
---@field terminals clengine.cyk.Symbol[] what the grammar has for each
---@field is_cut boolean? whether its line was too long to split

---@param given string|clengine.cyk.Symbol[]
---@param terminals table<any, true>
---@param by_characters boolean?
---@return clengine.cyk.Sentence
local function read(given, terminals, by_characters)
  if type(given) == "string" then
    local tokens, is_cut = (by_characters and split_characters or split_words)(given, terminals)
    return { tokens = tokens, terminals = tokens, is_cut = is_cut }
  end
  errors.expect(type(given) == "table", "parse", "a sentence: a string or a list of tokens", given)
  lists.check(given, "parse", "token")
  for position, token in ipairs(given) do
    if not (terminals[token] or Grammar.is_symbol(token)) then
      errors.expect(false, "parse: token " .. position, "a string or a number", token)
    end
  end
  return { tokens = given, terminals = given }
end

--- A caller's sentences, in which each token is its own terminal.
---@param list (string|clengine.cyk.Symbol[])[]
---@param terminals table<any, true>
---@param by_characters boolean?
---@return clengine.cyk.Sentence[]
function sentences.read_all(list, terminals, by_characters)
  errors.expect(type(list) == "table", "parse_all", "a list of sentences", list)
  lists.check(list, "parse_all", "sentence")
  local all = {}
  for i = 1, #list do
    all[i] = read(list[i], terminals, by_characters)
  end
  return all
end

--- The likely reason why a word is not a terminal, if the grammar has something close to it.
---@param word clengine.cyk.Symbol
---@param terminals table<any, true>
---@return string?
function sentences.hint(word, terminals)
  if type(word) == "number" then
    return terminals[tostring(word)] and "the grammar has it as a string" or nil
  end
  if terminals[tonumber(word)] then return "the grammar has it as a number" end
  if terminals[unicode.in_other_encoding(word)] then
    return "the grammar has it in " .. (utf8.len(word) and "Latin-1" or "UTF-8")
  end
  for _, spelling in ipairs { word:lower(), word:upper(), word:sub(1, 1):upper() .. word:sub(2) } do
    if terminals[spelling] then return "the grammar has " .. errors.describe(spelling) end
  end
  for character in word:gmatch(utf8.len(word) and utf8.charpattern or ".") do
    if not terminals[character] then return nil end
  end
  if word == "" then return nil end
  return "each of its characters is a terminal: add spaces, or use " .. options.mention "chars"
end

--- Iterates over a file in parts of about 64 KiB, or line by line from a terminal. A part is a list of the lines that
--- are not blank, and a list of their numbers. Only one part is in memory at a time.
---@param path string "-" is standard input
---@return fun(): string[]?, integer[]?
---@return nil
---@return nil
---@return file*? file for a `for` loop to close
function sentences.parts(path)
  errors.expect(type(path) == "string", "cyk.sentences", "a path", path)
  local file, failure = io.stdin, nil ---@type file*?, string?
  if path ~= "-" then
    file, failure = io.open(path, "rb")
  end
  if not file then errors.raise("cannot read %s", failure) end ---@cast file -nil
  local name, amount = path == "-" and "standard input" or path, cl.is_terminal(file) and "L" or BLOCK_BYTES
  local rest, line_count, has_ended = "", 0, false

  --- Text that ends with a whole line. A final CR is held back, since an LF may follow it.
  local function read_lines()
    local pieces, size = { rest }, #rest
    while true do
      local block, reason = file:read(amount)
      if reason then errors.raise("cannot read %s: %s", name, reason) end
      if not block then
        has_ended = true
        return table.concat(pieces)
      end
      if block:find("\0", 1, true) then
        errors.raise("%s contains NUL bytes, so it is binary or UTF-16; expected text in UTF-8", name)
      end
      local after = block:find("\n", 1, true) and block:match "^.*\n()"
        or block:find("\r", 1, true) and block:match "^.*\r()."
      if after then
        rest = block:sub(after)
        return table.concat(pieces) .. block:sub(1, after - 1)
      end
      pieces[#pieces + 1], size = block, size + #block
      if size > MAX_LINE_BYTES then
        errors.raise("%s: line %d is longer than the limit of %d bytes", name, line_count + 1, MAX_LINE_BYTES)
      end
    end
  end

  local function next_part()
    local lines, numbers = {}, {}
    while #lines == 0 and not has_ended do
      for _, line in text.lines(text.normalise(read_lines())) do
        line_count = line_count + 1
        if not unicode.is_blank(line) then
          lines[#lines + 1], numbers[#numbers + 1] = line, line_count
        end
      end
    end
    if #lines > 0 then return lines, numbers end
  end
  return next_part, nil, nil, path ~= "-" and file or nil
end

return sentences
