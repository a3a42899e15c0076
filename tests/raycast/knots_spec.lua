local knots = require "clengine.raycast.knots"
local support = require "support"

local BONE = { { -1000, 0, 0, 0, 0 }, { 150.5, 0.8, 0.5, 0.25, 0 }, { 1200, 1, 1, 0.9, 0.75 } }
local CLEAN = "-1000 0 0 0 0\n150.5 0.8 0.5 0.25 0\n1200 1 1 0.9 0.75\n"
local COMMAS, SEMICOLONS = CLEAN:gsub(" ", ","), CLEAN:gsub(" ", ";"):gsub("%.", ",")
local REORDERED = "0 -1000 0 0 0\n0 150.5 0.25 0.5 0.8\n0.75 1200 0.9 1 1\n"

describe("a transfer file", function()
  for form, contents in pairs {
    ["plain rows"] = CLEAN,
    ["comments and blank lines"] = "# bone\n\n" .. CLEAN:gsub("\n", " # a, b; c\n\n"),
    ["a byte-order mark and CRLF"] = "\xEF\xBB\xBF" .. CLEAN:gsub("\n", "\r\n"),
    ["aligned columns and no last line end"] = "\t" .. CLEAN:gsub(" ", "\t\t "):sub(1, -2),
    ["commas"] = COMMAS,
    ["commas and spaces"] = CLEAN:gsub(" ", ", "),
    ["semicolons and decimal commas"] = SEMICOLONS,
    ["spaces and decimal commas"] = CLEAN:gsub("%.", ","),
    ["quoted decimal commas"] = SEMICOLONS:gsub("[^;\n]+", '"%0"'):gsub(";", ","),
    ["empty rows and columns"] = ",,,,,,\n" .. COMMAS:gsub("[^\n]+", ",%0,"),
    ["a quoted comment"] = '"# bone, mostly",,,,\n' .. COMMAS,
    ["a title"] = "Bone preset 2\n" .. CLEAN,
    ["titles above a header"] = "sep=;\n2024 bone;;\nValue;Red;Green;Blue;Opacity\n" .. SEMICOLONS,
    ["a header with units"] = "Density (HU) R G B Opacity per mm\n" .. CLEAN,
    ["a row of units"] = "value,red,green,blue,opacity\nHU,(0-1),(0-1),(0-1),1/mm\n" .. COMMAS,
    ["a header in another order"] = "ALPHA,VALUE,B,G,R\n" .. REORDERED:gsub(" ", ","),
    ["a commented header in another order"] = "# opacity value blue green red\n" .. REORDERED,
    ["further columns"] = ",value,red,green,blue,opacity,note\n" .. COMMAS:gsub("[^\n]+", '7,%0,"a, b"'),
    ["a # in quoted names"] = "Name;Value;R;G;B;A\n" .. SEMICOLONS:gsub("[^\n]+", '"lesion ""a"" #1";%0 # b'),
    ["quoted names that start with #"] = "Name;Value;R;G;B;A\n" .. SEMICOLONS:gsub("[^\n]+", '"#1";%0'),
    ["a # in bare names"] = "Lesion #,Value,R,G,B,A\n#a,0,0,0,0,0\n"
      .. COMMAS:gsub("[^\n]+", "no. #1,%0 # b"),
    ["a column called #"] = "#;Value;R;G;B;A\n" .. SEMICOLONS:gsub("[^\n]+", "1;%0"),
    ["a quoted column called #"] = '"#","Value","R","G","B","A"\n' .. COMMAS:gsub("[^\n]+", "1,%0"),
    ["a header commented with a tab"] = ("# a value b g r\n" .. REORDERED):gsub(" ", "\t"),
    ["quoted comments after knots"] = COMMAS:gsub("\n", ',"# a, ""b""",\n'),
    ["a title of five words in one cell"] = "Bone preset for CT scans;;;;\n" .. SEMICOLONS,
    ["thousands with commas"] = CLEAN:gsub("1(%d00)", "1,%1"),
    ["thousands with points"] = SEMICOLONS:gsub("1(%d00)", "1.%1"),
    ["thousands and decimals"] = SEMICOLONS:gsub("1(%d00)", "1.%1,00"),
    ["thousands with spaces"] = SEMICOLONS:gsub("1(%d00)", "1\u{A0}%1"),
    ["percentages, exponents and a minus sign"] = CLEAN:gsub("0.75", "75%%")
      :gsub("1200", "1.2E+03")
      :gsub("-", "\u{2212}"),
  } do
    it("may have " .. form, function()
      assert.are.same({ BONE, {} }, { knots.read(support.write(support.folder() .. "/bone.txt", contents)) })
    end)
  end

  it("says which order it assumes under a header of unknown names", function()
    for _, contents in ipairs {
      "Wert;Deckkraft;Rot;Grün;Blau\n" .. SEMICOLONS,
      "Os\nValeur (HU),Opacité par mm,Rouge,Vert,Bleu,Note\n" .. COMMAS,
      "Valor (HU) Opacidad Rojo Verde Azul\n" .. CLEAN,
    } do
      local list, warnings = knots.parse(contents)
      assert.are.same({ BONE, 1 }, { list, #warnings })
      support.assert_contains(
        warnings[1],
        "not known, so the order is taken to be value, red, green, blue, opacity"
      )
    end
  end)

  it("has its warning shown by the command", function()
    local folder = support.folder()
    local path = support.write(folder .. "/bone.csv", "Wert;Deckkraft;Rot;Grün;Blau\n" .. SEMICOLONS)
    for _, flag in ipairs { "--transfer", "--colour-map" } do
      local result =
        support.clengine { "raycast", folder .. "/absent.nii", flag, path, "-o", folder .. "/a.png" }
      support.assert_contains(result.errors, "warning: " .. path .. ': the column names in "Wert;')
    end
  end)

  it("makes a step of two equal values", function()
    assert.are.same({ { 5, 0, 0, 0, 0 }, { 5, 1, 1, 1, 1 } }, knots.parse "5 0 0 0 0\n5 1 1 1 1")
  end)

  it("takes three decimals as decimals when its other numbers agree", function()
    assert.are.equal(1.25, knots.parse("0 0 0 0 0\n1.250 1 1 1 1")[2][1])
    assert.are.equal(1.25, knots.parse("0;0;0;0;0\n1.250;1;1;1;0.5")[2][1])
    assert.are.equal(1.25, knots.parse("0;0;0;0;0\n1,250;1;1;1;0,5")[2][1])
  end)

  for fault, case in pairs {
    ["a short row"] = { CLEAN .. "1300 1 1 1", "line 4", "expected 5 numbers", "found 4" },
    ["a long row"] = { CLEAN .. "1300 1 1 1 1 1", "line 4", "found 6" },
    ["an empty cell"] = { COMMAS .. "1300,1,,1,1", "line 4", "green", "expected a number" },
    ["a word"] = { CLEAN .. "1300 1 1 one 1", "line 4", "blue", '"one"' },
    ["prose among the knots"] = { CLEAN .. "the end", "line 4", '"the end"' },
    ["a falling value"] = { CLEAN .. "\n7 1 1 1 1", "line 5", "7 follows 1200" },
    ["an 8-bit colour"] = { "0 255 0 0 0\n", "line 1", "red must be from 0 to 1", "divide" },
    ["a negative opacity"] = { "0 0 0 0 -0.1\n", "line 1", "opacity must be from 0 to 1" },
    ["commas in both roles"] = { "0,0,0,0,0\n40,0,8,0,5,0,4,0", "line 2", "semicolons" },
    ["a doubtful comma"] = { "0;0;0;0;0\n1,000;1;1;1;1", "line 2", "1,000 is ambiguous" },
    ["a doubtful point"] = {
      "Value;R;G;B;A\n-1.000;0;0;0;0\n300;1;1;1;1",
      "line 2",
      "thousands",
      "write -1000",
    },
    ["a doubtful point between tabs"] = {
      "40\t0\t0\t0\t0\n1.000\t1\t1\t1\t1",
      "line 2",
      "1.000 is ambiguous",
    },
    ["a fall to a thousands mark"] = { "40;0;0;0;0\n1.000;1;1;1;0.5", "line 2", "thousands mark, write 1000" },
    ["a fall from a thousands mark"] = {
      "-1.000 0 0 0 0\n-500 1 1 1 1",
      "line 2",
      "thousands mark, write -1000",
    },
    ["a header that lacks a column"] = {
      "value red green blue transparency\n" .. CLEAN,
      "line 1",
      '"opacity"',
    },
    ["an endless line"] = { ("1 "):rep(1e5), "line 1", "longer than" },
    ["too many knots"] = { ("1 0 0 0 0\n"):rep(70000), "limit of 65536" },
    ["one knot"] = { "0 0 0 0 0", "at least 2 knots", "found 1" },
    ["no knots"] = { "# nothing\n", "at least 2 knots", "found 0" },
  } do
    it("is refused for " .. fault, function()
      support.assert_raises(function()
        knots.parse(case[1], "bone.txt")
      end, "bone.txt", table.unpack(case, 2))
    end)
  end

  it("never has a mistyped first knot taken for a title", function()
    for _, first in ipairs {
      "O 0 0 0 0",
      "-2OOO O O O O",
      "min 0 0 0 0",
      "-2000 black 0",
      "-2000 0 0",
      "-2000",
      "nan nan nan nan nan",
      "inf 0 0 0 0",
      "0x10 0 0 0 0",
      "#N/A,0,0,0,0",
      "#DIV/0!;0;0;0;0",
    } do
      support.assert_raises(function()
        knots.parse(first .. "\n" .. CLEAN, "bone.txt")
      end, "bone.txt, line 1")
    end
  end)

  it("keeps every seeded table through every separator", function()
    math.randomseed(5)
    for _ = 1, 200 do
      local separator = ({ " ", "\t", ";", ",", ", " })[math.random(5)]
      local list, lines, value = {}, {}, math.random(-3000, 0)
      for position = 1, math.random(2, 6) do
        value = value + math.random(0, 4000) / 4
        list[position] =
          { value, math.random(0, 8) / 8, math.random(0, 1), math.random(0, 8) / 8, math.random(0, 1) }
        lines[position] = table.concat(list[position], separator)
      end
      local mark = not separator:find "," and math.random(2) == 1 and "," or "."
      assert.are.same(list, knots.parse((table.concat(lines, "\n"):gsub("%.", mark))))
    end
  end)

  it("is named when it is missing", function()
    support.assert_raises(function()
      knots.read(support.folder() .. "/absent.txt")
    end, "absent.txt", "No such file")
  end)
end)

describe("a list of knots", function()
  it("is copied", function()
    local checked = knots.check(BONE)
    assert.are.same(BONE, checked)
    assert.are_not.equal(BONE[1], checked[1])
  end)

  it("is refused with the knot and the cause", function()
    for _, case in ipairs {
      { "bone", "a list of knots" },
      { {}, "at least 2 knots" },
      { { BONE[1], 4 }, "knot 2", "a list of 5 numbers" },
      { { BONE[1], { 1, 1, 1, 1 } }, "knot 2", "got 4" },
      { { BONE[1], { 0 / 0, 1, 1, 1, 1 } }, "knot 2: value", "a finite number" },
      { { BONE[1], { 1, 1, "1", 1, 1 } }, "knot 2: green" },
      { { BONE[1], { 1, 1, 1, 1, 1.5 } }, "knot 2: opacity must be from 0 to 1" },
      { { BONE[2], BONE[1] }, "knot 2", "must not decrease" },
    } do
      support.assert_raises(function()
        knots.check(case[1])
      end, table.unpack(case, 2))
    end
  end)
end)
