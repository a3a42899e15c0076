-- Damages an input in one to four ways, with math.random.
local LONGEST = 1 << 16

-- stylua: ignore
local NUMBERS = {
  "0", "-1", "-0", "1", "255", "65536", "2147483648", "4294967296", "9223372036854775807", "9223372036854775808",
  "-9223372036854775808", "1e18", "1e308", "-1e308", "1e999", "1e-320", "0.5", "1,000", "1.000", "0x10", "nan", "inf",
}
-- stylua: ignore
local MARKS = {
  " ", "\t", "\n", "\r", "\r\n", ",", ";", "|", "'", '"', "#", "%", "%s", "\\", "(", ")", "[", "]", "{", "}", "-", ".",
  "0", "a", "\0", "\27", "\xFF", "\xEF\xBB\xBF", "\u{A0}", "é", "\0\0\0\0", "\xFF\xFF\xFF\x7F", "\xFF\xFF\xFF\xFF",
}

local function pick(list)
  return list[math.random(#list)]
end

-- Replaces the first match of a pattern from a position on.
local function replace(input, position, pattern, replacement)
  return input:sub(1, position - 1) .. input:sub(position):gsub(pattern, replacement, 1)
end

local function constant(text)
  return function()
    return text
  end
end

-- Mostly a few copies, and sometimes enough to show a cost that grows with the square of the input.
local function repeated(piece)
  return piece:rep(math.random(8) == 1 and LONGEST // 2 // math.max(#piece, 1) or math.random(2, 40))
end

-- Each gives a pattern and its replacement.
-- stylua: ignore
local EDITS = {
  function() return ".", constant(string.char(math.random(0, 255))) end,
  function() return (".?"):rep(math.random(12)), "" end,
  function() return ".*", "" end,
  function() return "", constant(pick(MARKS)) end,
  function() return "", constant(repeated(pick(MARKS))) end,
  function() return "%-?[%d.]+", pick(NUMBERS) end,
  function() return "%-?[%d.]+", pick(NUMBERS) end,
  function() return (".?"):rep(math.random(8)), repeated end,
  function() return "\n[^\n]*", pick { "", repeated } end,
  function(target) return pick { "", "[%w_]+" }, constant(pick(target.words)) end,
  function(target)
    local other = pick(target.seeds)
    return pick { "", ".*" }, constant(other:sub(math.random(#other)))
  end,
}

-- Lua's patterns backtrack, so one long run in input that is otherwise right is the likeliest slow case.
local RUNS = { " ", " ", "0", "0", "1", "a", "\n", '"', ",", "(", "[", '["]",' }

local function stretch(input)
  local run, position = pick(RUNS), pick { 1, math.random(#input + 1), math.random(#input + 1) }
  return replace(input, position, pick { "", "%f[%W]", "%f[%w]", "%f[\n]" }, run:rep(LONGEST // 2 // #run))
end

return function(input, target)
  if math.random(8) == 1 then return stretch(input) end
  for _ = 1, pick { 1, 1, 2, 2, 3, 4 } do
    input = replace(input, math.random(#input + 1), pick(EDITS)(target)):sub(1, LONGEST)
  end
  return input
end
