-- Inputs that tempt a parser to be slow, to take memory out of proportion, or to give an unclear error.
local support = require "support"

local FOLDER = support.root .. "/tests/fuzz/"
local judge = dofile(FOLDER .. "judge.lua")

local SPACES, ZEROS = (" "):rep(100000), ("0"):rep(100000)
local META = "NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\nElementDataFile = "
local PRESET = '{ "RGBPoints": [0, 0, 0, 0, 1, 1, 1, 1], "Name": '

-- By target: what the input has, the input, and a part of its refusal if it gets one.
-- stylua: ignore
local CASES = {
  knapsack = {
    { "a long blank cell", "profit,weight," .. SPACES .. "\n1,1\n" },
    { "a long gap in a heading", "profit,weight,a" .. SPACES .. "b\n1,1\n" },
    { "a cell of many quotes", "profit,weight,name\n1,1," .. ('""'):rep(1000000) },
    { "a long fraction as count", "0.5" .. ZEROS .. " 1\n", "is not whole" },
    { "a long count", "n " .. ZEROS .. "\n", "number of items" },
    { "a long gap after the count", "n 1" .. SPACES .. "\n", "number of items" },
    { "a long fraction as capacity", "1 0." .. ZEROS .. "1\n1 1\n" },
    { "a wide header over many rows", "profit;weight" .. (";a"):rep(8000) .. ("\n1;1"):rep(5000) },
  },
  treebank = {
    { "a long run of digits in a word", "(S (A a) (B " .. ZEROS .. "x))" },
  },
  knots = {
    { "many blank lines first", ("\n"):rep(400000) .. "0 0 0 0 0\n1 1 1 1 1\n" },
  },
  paraview = {
    { "much white space first", SPACES .. "x", "longer than" },
    { "closing brackets in strings", PRESET .. ('["\\"]",'):rep(300000), "more than 32 deep" },
    { "closing brackets in comments", PRESET .. ('[/*]"*/ //]\n'):rep(300000), "more than 32 deep" },
    { "opening brackets in a string", PRESET .. '"' .. ("["):rep(40) .. '\\\\" }' },
  },
  metaimage = {
    { "a long type", META:gsub("UCHAR", ZEROS) .. "LOCAL\n", "which is not supported" },
    { "a long file name", META .. ZEROS, "File name too long" },
    { "a long gap in a pattern", META .. "%d" .. SPACES .. "x", "its data file" },
    { "a long number in a pattern", META .. "%d 1 " .. ZEROS .. "x", "its data file" },
    { "a long pattern for many files", META .. ZEROS .. "%d 1 99999", "its data file" },
  },
  mpi = {
    { "a line end in a type", "\xC1\7" .. ("<s4I4s4"):pack("in\nt", 1, "1234"), "not a Lua value" },
    { "tables that each claim the whole message", "\xC1" .. ("<BI4"):pack(6, 1e6):rep(99) .. ZEROS:rep(11), "not a Lua value" },
  },
}

for name, cases in pairs(CASES) do
  describe("the " .. name .. " parser is quick and clear given", function()
    local target = dofile(FOLDER .. "targets/" .. name .. ".lua")
    for _, case in ipairs(cases) do
      it(case[1], function()
        if target.missing then return pending(target.missing) end
        local path = support.write(support.folder() .. "/input", case[2])
        local outcome, message = judge(target.parse, case[2], path, 3)
        assert.are.equal(case[3] and "refused" or "accepted", outcome, message)
        support.assert_contains(message, case[3])
      end)
    end
  end)
end
