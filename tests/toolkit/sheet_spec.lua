local knapsack = require "clengine.knapsack"
local knots = require "clengine.raycast.knots"
local sheet = require "clengine.sheet"
local support = require "support"

local function read(contents, layout)
  layout = layout or {}
  layout.columns = { { "time", "t" }, { "dose" }, { "rate" } }
  local rows = {}
  for line, row, name in sheet.parse(contents, "log", layout):rows() do
    rows[#rows + 1] = { line, tonumber(row[1]), tonumber(row[2]), tonumber(row[3]), name }
  end
  return rows
end

describe("a sheet", function()
  it("of one column takes a space as part of a number", function()
    local found = {}
    for _, row in
      sheet
        .parse("Cost (in EUR)\n1 234 567\n1 250,50 €\n50 %\n", "log", { columns = { { "cost" } } })
        :rows()
    do
      found[#found + 1] = tonumber(row[1])
    end
    assert.are.same({ 1234567, 1250.5, 0.5 }, found)
  end)

  for _, free_form in ipairs { false, true } do
    local form = free_form and "in free form " or ""

    it(form .. "reads numbers as spreadsheets write them", function()
      for cell, number in pairs {
        ["1 234 567"] = 1234567,
        ["1'234'567.5"] = 1234567.5,
        ["1.234.567"] = 1234567,
        ["1,234,567.25"] = 1234567.25,
        ["1\u{202F}234,5\u{A0}€"] = 1234.5,
        ["\xA31\xA0234"] = 1234,
        ["-$12.5"] = -12.5,
        ["\u{2212}3"] = -3,
        ["50%"] = 0.5,
        ["0,7 %"] = 0.007,
        ["2.5E+01%"] = 0.25,
      } do
        assert.are.same(
          { { 2, 1, number, 2 } },
          read("time;dose;rate\n1;" .. cell .. ";2", { free_form = free_form })
        )
      end
    end)

    it(form .. "refuses what is no number, or two", function()
      for _, cell in ipairs {
        "1 23",
        "12,34,567",
        "1.234,5,6",
        "0x10",
        "1e999",
        "nan",
        "%",
        "5%%",
        "$",
        "1,234",
        "1.234",
      } do
        support.assert_raises(function()
          read("time;dose;rate\n1;2;3\n1;" .. cell .. ";2", { free_form = free_form })
        end, "log, line 3: the dose", cell)
      end
    end)

    it(form .. "skips titles, units and repeated headers, and finds the names", function()
      local header = "Rate (1/s),Who,T,Dose\n"
      local contents = "Ward 3\n\n"
        .. header
        .. 'Hz,,s,mg\n1,"Ann,\nleft arm",2,3\n,,,\n'
        .. header
        .. "4,Bo,5,6\n"
      local rows = read(contents, { free_form = free_form, labels = { "name" } })
      assert.are.same({ { 5, 2, 3, 1, "Ann, left arm" }, { 9, 5, 6, 4, "Bo" } }, rows)
    end)

    it(form .. "settles 1.250 by a later number, the given mark or the column's size", function()
      local contents = "time;dose;rate\n1;1.250;2\n"
      assert.are.equal(1250, read(contents .. "1;2;0,5", { free_form = free_form })[1][3])
      assert.are.equal(1.25, read(contents .. "1;2;0.5", { free_form = free_form })[1][3])
      assert.are.equal(1250, read(contents, { free_form = free_form, decimal_mark = "," })[1][3])
      assert.are.equal(1.25, read(contents, { free_form = free_form, small_from = 2 })[1][3])
    end)
  end

  it("needs a header, unless it is in free form", function()
    assert.is_nil(sheet.parse("1 2\n", "log", { columns = { { "x" }, { "y" } } }))
    assert.are.same(
      { { 1, 1, 2.5, 3 }, { 3, 4, 5.5, 6 } },
      read("1 2.5 3\n# a\n4;5,5;6", { free_form = true })
    )
  end)

  it("tells a commented header from a column called #", function()
    assert.are.same({ { 2, 1000, 2, 3 } }, read("#\ttime\tdose\trate\n1 000\t2\t3", { free_form = true }))
    assert.are.same({ { 2, 1000, 2, 3 } }, read("#\ttime\tdose\trate\n7\t1 000\t2\t3", { free_form = true }))
  end)

  it("keeps every digit", function()
    local long = sheet.parse('n\n"9,007,199,254,740,993.5"', "log", { columns = { { "n" } } })
    assert.are.same({ 2, { "9007199254740993.5" } }, { long:rows()() })
  end)

  it("refuses too many rows, and a wrong layout", function()
    support.assert_raises(function()
      read("t dose rate\n1 1 1\n2 2 2", { most_rows = 1 })
    end, "log has more than the limit of 1 lines")
    support.assert_raises(function()
      sheet.parse("", "log", { columns = { "x" } })
    end, "sheet.parse: columns")
  end)

  it("gives the knapsack and the transfer function the same numbers", function()
    local instance = knapsack.parse("value;weight\n1 234 567;50%\n", "kit", { capacity = 1 })[1]
    assert.are.same({ 1234567, 5, 1 }, { instance.profits[1], instance.weights[1], instance.weight_places })
    assert.are.same({ 1234567, 1, 1, 1, 0.5 }, knots.parse("0;0;0;0;0\n1 234 567;1;1;1;50%")[2])
  end)
end)

describe("a sheet's other columns", function()
  it("are listed by their words if they hold numbers, and may be added with gaps", function()
    local layout = { columns = { { "tax" } } }
    local parsed = assert(sheet.parse("Tax;Size;Box size;Net tax\n1;XL;;2\n3;S;4,5;6\n", "file", layout))
    assert.are.same({ "Box size", "Net tax" }, parsed:ignored { "tax", "size" })
    parsed:add_column { "box" }
    local rows = {}
    for _, row in parsed:rows() do
      rows[#rows + 1] = row
    end
    assert.are.same({ { "1", "" }, { "3", "4.5" } }, rows)
    assert.are.same({ "Net tax" }, parsed:ignored { "tax", "size" })
    assert.are.same({ columns = { { "tax" } } }, layout)
  end)
end)
