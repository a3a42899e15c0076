local cl = require "clengine"
local instances = require "clengine.knapsack.instance"
local knapsack = require "clengine.knapsack"
local support = require "support"

local function figures(contents, options)
  local instance = knapsack.parse(contents, "file", options)[1]
  return {
    instance.profits,
    instance.weights,
    instance.capacity,
    instance.profit_places,
    instance.weight_places,
  }
end

local function assert_refuses(cases, options)
  for contents, message in pairs(cases) do
    support.assert_raises(function()
      knapsack.parse(contents, "file", options)
    end, "file", message)
  end
end

describe("the published knapsack layouts", function()
  local expected = { { 6, 10, 12 }, { 2, 4, 6 }, 9, 0, 0 }
  local block = "first\nn 3\nc 9\nz 18\ntime 0.00\n1,6,2,1\n2,10,4,0\n3,12,6,1\n-----\n\n"
  for name, contents in pairs {
    ["Pisinger's plain one"] = "3 9\n6 2\n10 4\n12 6",
    ["the same with a solution"] = "3 9\n6 2\n10 4\n12 6\n1 0 1\n",
    ["the same with tabs, comments and gaps"] = "# mine,, 1\n3\t9\n\n 6\t2 # light\n10  4\n1.2e1 6.0\n\n",
    ["the same with commas"] = "3,9\n6,2\n10, 4\n12,6\n",
    ["Pisinger's CSV"] = block,
    ["the same saved by a spreadsheet"] = "My title;;;\n" .. block:gsub(",", ";"):gsub("(n 3)", '"%1";;;'),
    ["the same indented by tabs"] = block:gsub("[^\n]+", "\t%0"),
    ["the same in cells, after an empty column"] = block:gsub("[, ]", ";"):gsub("[^\n]+", ";%0\n;;"),
    kplib = "\n3\n9\n\n6 2\n10 4\n12 6\n",
    ["Jooken's"] = "3\n0 6 2\n1 10 4\n2 12 6\n9\n",
  } do
    it("include " .. name, function()
      assert.are.same(expected, figures(contents))
      assert.are.same(expected, figures("\xEF\xBB\xBF" .. contents:gsub("\n", "\r\n")))
    end)
  end

  it("give every block of a CSV, by name", function()
    local list = knapsack.parse(block .. block:gsub("first", "second"):gsub("c 9", "c 5"), "file")
    assert.are.same({ 2, "file (second)", 5 }, { #list, list[2].name, list[2].capacity })
  end)

  it("keep decimals exact, and round only the capacity down to the weights' unit", function()
    assert.are.same({ { 125126, 19000000 }, { 15, 20 }, 37, 6, 1 }, figures "2 3.79\n0.125126 1,5\n19 2\n")
    assert.are.same({ { 9007199254740993 }, { 1 }, 10000000000, 0, 0 }, figures "1 1e10\n9007199254740993 1")
  end)

  it("take another capacity, and no items", function()
    assert.are.equal(4, figures(block, { capacity = "4.5" })[3])
    assert.are.same({ {}, {}, 7, 0, 0 }, figures "0 7")
  end)

  it("say that the first two numbers may be swapped, only if the rows suit that", function()
    local function is_advised(head)
      local done, failure = pcall(knapsack.parse, head .. "\n5 4\n6 5\n7 6\n", "file")
      assert.is_false(done)
      return tostring(failure):find "the first two numbers may be swapped" ~= nil
    end
    for _, head in ipairs { "10 3", "2 3", "10\n3", "2\n3", "10.5 3", "5000000\n3" } do
      assert.is_true(is_advised(head), head)
    end
    for _, head in ipairs { "10 4", "10 2", "2\n9", "4 4\n1 -1" } do
      assert.is_false(is_advised(head), head)
    end
  end)

  it("name a fault with its line", function()
    assert_refuses {
      [""] = "is empty",
      ["3 9\n6 2\n10 4\n"] = "line 3: the file ends here, before the profit and weight of item 3 of 3",
      ["2 9\n6 2\n10\n"] = "line 3: expected the profit and weight of item 2 of 2",
      ["2 9\n6 2\n\n10 -4\n"] = 'line 4: the weight "-4" is negative',
      ["2 9\nsix 2\n10 4\n"] = 'line 2: the profit "six" is not a number',
      ["1 9\n6 2\n10 4\n"] = "line 3: there is more than the 1 items",
      ["1.5 9\n6 2\n"] = 'line 1: the number of items, "1.5", is not whole',
      ["1000000 9\n6 2\n"] = "item 2 of 1000000",
      ["1000001 9\nnever read\n"] = "line 1: 1000001 items are more than the limit of 1000000",
      ["2 9\n6 2\n1 1\n1 2\n"] = "line 4: there is more than the 2 items",
      ["2 9\n6 2\n99999999999999999999 1\n"] = 'line 3: the profit "99999999999999999999" has more digits',
      ["1 9\n6\x80 2\n"] = "save the file as UTF-8",
      ["1 9\n1,234 2\n"] = "line 2: the profit 1,234 may have decimals or thousands",
      ["1 9\n1e30 2\n"] = "more digits",
      ["2 9\n1 1e17\n1 0.001\n"] = "the weights add up to more than the limit",
      ["1\n0 6 2\n"] = "before the capacity",
      ["Cost,Value\n1,2\n"] = "line 1: expected the number of items and the capacity, or a header",
      [block:gsub("1,6,", "1,,")] = "line 6: a cell is empty",
      [block:gsub("2,10,", "2,")] = "line 7: 3 numbers, where line 6 has 4",
      [block:gsub("3,12,6,1\n", "")] = "line 8: expected the number, profit and weight of item 3",
    }
  end)
end)

describe("a spreadsheet of items", function()
  local options = { capacity = 6 }
  for name, contents in pairs {
    commas = 'Item,Value,Weight\ntent,1250.5,3.25\n"stove, gas",60,1.5\n',
    ["semicolons and decimal commas"] = "WEIGHT (kg);Name;Profit\n3,25;tent;1.250,50 €\n1,5;stove, gas;60 €\n",
    ["tabs and other columns"] = "id\tname\tnet weight\tvalue per kg\tvalue\n7\ttent\t3.25\t1\t1 250.5\n8\tstove, gas\t1.5\t1\t60\n",
    ["a title, gaps and totals"] = 'Value and weight of my kit,,\n,,\nThing,Value,Weight\ntent,"$1,250.50",3.25\n,,\n"stove,\ngas",$60,1.5\nTotal,1310.5,4.75\n',
    ["a row of units"] = 'Thing;Value;Weight\n;Fr.;m3\ntent;1250,5;3,25\n"stove, gas";60;1,5\n',
    ["units on each page"] = 'Item,Value,Weight\n-,[$],\ntent,1250.5,3.25\nItem,Value,Weight\n-,[$],\n"stove, gas",60,1.5\n',
    ["signs in Windows-1252"] = "Item;Value;Weight\ntent;1\xA0250,50\xA0\x80;3,25\nstove, gas;\xA360;1,5\n",
    spaces = 'name profit weight\ntent  1250.5 3.25\n"stove, gas" 60 1.5\n',
  } do
    it("may have " .. name, function()
      assert.are.same({ { 12505, 600 }, { 325, 150 }, 600, 1, 2 }, figures(contents, options))
      assert.are.same({ "tent", "stove, gas" }, knapsack.parse(contents, "file", options)[1].names)
      assert.are.same({}, knapsack.parse(contents, "file", options)[1].warnings)
      local saved = "\xEF\xBB\xBF\r\n" .. contents:sub(1, -2):gsub("\n", "\r\n")
      assert.are.same(figures(contents, options), figures(saved, options))
    end)
  end

  it("needs no names, and reads 1,234 once the decimal mark is known", function()
    local contents = "profit;weight\n1,234;2\n"
    assert.is_nil(knapsack.parse("profit,weight\n1.234,2\n", "file", options)[1].names)
    assert.are.equal(0, figures(contents, { capacity = 6, decimal_mark = "." })[4])
    assert.are.equal(3, figures(contents, { capacity = 6, decimal_mark = "," })[4])
    assert.are.equal(3, figures(contents .. "1;0,5\n", options)[4])
  end)

  it("keeps a last row of sums that is not called a total, and warns of it", function()
    for _, contents in ipairs {
      "Item;Value;Weight\ntent;120;3\nlamp;22;1\nSumme;142;4\n",
      "name,value,weight\n,120,3\n,22,1\n,142,4\n",
      "value,weight\n120,3\n22,1\n142,4\n,\n",
    } do
      local instance = knapsack.parse(contents, "file", options)[1]
      assert.are.same({ 120, 22, 142 }, instance.profits)
      support.assert_contains(instance.warnings[1], "line 4: the last row equals the sums")
      assert.are.same({}, knapsack.parse(contents:gsub("142", "143"), "file", options)[1].warnings)
    end
  end)

  it("warns of a named row that it takes for units", function()
    local instance = knapsack.parse("name,value,weight\ntent,n/a,n/a\nlamp,22,1\n", "file", options)[1]
    assert.are.same({ "lamp" }, instance.names)
    support.assert_contains(instance.warnings[1], 'line 2: "tent" has no numbers')
  end)

  it("warns of a header with no rows", function()
    local warnings = knapsack.parse("My kit\nname,value,weight\n", "file", options)[1].warnings
    assert.are.same({ "line 2: the header has no items under it" }, warnings)
  end)

  it("warns of unread numbers that look like a quantity or a second constraint", function()
    local function warnings(heading, cell)
      local contents = ("item,value,weight,%s\nbolt,5,2,\nnut,3,3,%s\n"):format(heading, cell)
      return table.concat(knapsack.parse(contents, "file", options)[1].warnings, "\n")
    end
    for _, heading in ipairs { "Quantity", "QTY (max)", "In stock", "Amount" } do
      support.assert_contains(warnings(heading, 10), heading, "the option quantities")
    end
    for _, heading in ipairs { "Volume (l)", "Gross weight", "cost" } do
      support.assert_contains(warnings(heading, "$1.5"), heading, "is ignored; only the weight")
    end
    for heading, cell in pairs { size = "XL", available = "yes", discount = 5, ["unit price"] = 2 } do
      assert.are.equal("", warnings(heading, cell))
    end
  end)

  it("with one column of amounts is a subset sum", function()
    local contents = "Open amounts\nInvoice;Amount (EUR);Qty\nA-1;1.200,50;2\nA-2;7;1\nTotal;1.207,50;\n"
    local instance = knapsack.parse(contents, "file", { capacity = 9, quantities = true })[1]
    assert.are.same(
      { { 12005, 70 }, { 12005, 70 }, { 2, 1 }, { "A-1", "A-2" }, {} },
      { instance.profits, instance.weights, instance.quantities, instance.names, instance.warnings }
    )
    assert_refuses({
      ["amount\n-3\n"] = 'line 2: the amount "-3" is negative',
      ["item,value,amount\nbolt,5,2\n"] = "profit and weight columns",
    }, options)
  end)

  it("has its faults named", function()
    assert_refuses { ["value,weight\n1,2\n"] = "the option capacity" }
    assert_refuses({
      ["value;weight\n1.234;2\n"] = "the option decimal_mark",
      ["value;weight\n1.5;2\n2,5;1\n"] = "line 3: the profit \"2,5\" is not a number with the decimal mark '.'",
      ["value,weight\n1,2\n3\n"] = "line 3: the weight is missing",
      ["value,weight\n1,-2\n"] = 'line 2: the weight "-2" is negative',
      ["value,weight\nn/a,2\n"] = 'line 2: the profit "n/a" is not a number',
      ["value,weight\n1,2\nEUR,kg\n"] = 'line 3: the profit "EUR" is not a number',
      ["name,value,weight\ntent,,\n"] = "line 2: the profit is missing",
      ["value;weight\n\xDB1.200,50;2\n"] = "save the file as UTF-8",
      ["value,weight\n" .. ("1\n"):rep(1000001)] = "more than the limit of 1000000 lines",
      ["value,weight\n1,5,2\n"] = "line 2: 3 cells under 2 headings",
      ["value,weight (kg),weight (lb)\n1,1,2\n"] = "columns 2 and 3 could both be the weight",
      ['name,value,weight\n"tent,1,2\nrope,1,1\n'] = "line 2: a quote is never closed",
      ["name,value,weight\na,1,2\nb,1,2\nTotal,2,5\n"] = "line 4: 'Total' is not a last row with the sums",
    }, options)
  end)
end)

describe("quantities", function()
  local options, rows =
    { capacity = 20, quantities = true }, "item,value,weight,qty\nbolt,5,2,10\nnut,3,3,0\n"
  local function read(contents)
    return knapsack.parse(contents, "file", options)[1]
  end

  it("are read from a spreadsheet only when asked for", function()
    for _, contents in ipairs {
      rows,
      "In stock;Name;Stock value;Weight\n10,0;bolt;5;2\n0;nut;3;3\n",
      "Item count,Thing,Value,Weight\n1e1,bolt,5,2\n0,nut,3,3\n",
      rows .. "Total,8,5,10\n",
      rows .. "Total,50,20,\n",
      rows .. "Total,50,5\n",
    } do
      local instance = read(contents)
      assert.are.same(
        { { 10, 0 }, { 5, 3 }, { "bolt", "nut" }, {} },
        { instance.quantities, instance.profits, instance.names, instance.warnings }
      )
    end
    assert.is_nil(knapsack.parse(rows, "file", { capacity = 20 })[1].quantities)
    assert_refuses({ [rows .. "Total,50,20,\n"] = "or give the option quantities" }, { capacity = 20 })
  end)

  it("come from the likeliest column, with a warning of any other", function()
    local instance = read "stock,value,weight,qty\n7,5,2,3\n"
    assert.are.same({ 3 }, instance.quantities)
    support.assert_contains(instance.warnings[1], '"stock" is ignored; another column')
    assert.are.same({ 7 }, read("amount,value,weight\n7,5,2\n").quantities)
    assert.are.same({ 3 }, read("amount,value,weight,qty left\n7,5,2,3\n").quantities)
  end)

  it("have their faults named", function()
    assert_refuses({
      ["1 9\n6 2\n"] = "the option quantities needs a spreadsheet",
      ["Kit\nvalue,weight\n1,2\n"] = 'line 2: the header has no column "quantity"',
      ["value,weight,qty A,qty B\n1,2,3,4\n"] = "line 1: columns 3 and 4 could both be the quantity",
      [rows .. "pin,1,1,2.5\n"] = 'line 4: the quantity "2.5" is not a whole number',
      [rows .. "pin,1,1,-2\n"] = 'line 4: the quantity "-2" is negative',
      [rows .. "pin,1,1,few\n"] = 'line 4: the quantity "few" is not a number',
      [rows .. "pin,1,1,1e19\n"] = 'line 4: the quantity "1e19" is past the limit',
      [rows .. "pin,1,1,\n"] = "line 4: the quantity is missing",
      [rows .. "pin,1,1,\nnail,1,1,1\n"] = "line 4: the quantity is missing",
      [rows .. "Total,51,20,10\n"] = "line 4: 'Total' is not a last row with the sums",
      [rows .. "air,4,0,4e18\n"] = "the profits times the quantities add up to more than the limit",
    }, { capacity = 20, quantities = true, decimals = 0 })
  end)

  local function problem(quantities)
    return { profits = { 5, 3 }, weights = { 2, 3 }, quantities = quantities, capacity = 20 }
  end

  it("are a list or an array in a problem", function()
    assert.are.same({ 4, 0 }, instances.from(problem { 4.0, "0" }).quantities)
    assert.are.same({ 4, 1 }, instances.from(problem(cl.array("int", { 4, 1 }))).quantities)
    for message, quantities in pairs {
      ["2 profits and 1 quantities"] = { 1 },
      ["quantity 2, 0.5, is not a whole number"] = { 1, 0.5 },
      ["quantities: expected a list or an array"] = true,
    } do
      support.assert_raises(function()
        instances.from(problem(quantities))
      end, message)
    end
  end)

  it("are checked again in an instance that a script has changed", function()
    for message, quantities in pairs {
      ["quantity 2: expected an integer"] = { 1, -1 },
      ["quantities: expected a list"] = cl.array("int", { 1, 1 }),
      ["2 profits and 3 quantities"] = { 1, 1, 1 },
      ["the profits times the quantities"] = { 1 << 61, 1 },
    } do
      local instance = read(rows)
      instance.weights[1], instance.quantities = 0, quantities
      support.assert_raises(function()
        instances.from(instance)
      end, message)
    end
  end)

  it("count towards the limit as far as their copies fit", function()
    local function fits(profit, weight, quantity, capacity)
      local given = { profits = { 1, profit }, weights = { 0, weight }, quantities = { 1, quantity } }
      given.capacity = capacity
      local done, failure = pcall(instances.from, given)
      if not done then support.assert_contains(tostring(failure), "times the quantities") end
      return done
    end
    assert.is_true(fits(2, 0, (1 << 61) - 1, 0))
    assert.is_false(fits(3, 0, ((1 << 62) - 1) // 3, 0))
    assert.is_true(fits(1 << 60, 5, 1 << 61, 19))
    assert.is_false(fits(1 << 60, 5, 1 << 61, 20))
    assert.is_false(fits(1 << 32, 0, 1 << 32, 0)) -- the product wraps to 0
    assert.is_false(fits(1, 3 << 60, 2, "1e30"))
  end)
end)

describe("long numbers in knapsack files", function()
  it("are rounded to the nearest when asked", function()
    local expected = { { 3, 0, 100 }, { 13, 0, 1 }, 25, 1, 2 }
    local rows = "0.30000000000000004 0.125\n0.0012345678901234567 5e-9\n9.999 0.005\n"
    assert.are.same(expected, figures("3 0.259\n" .. rows, { decimals = 2 }))
    assert.are.same(expected, figures("value weight\n" .. rows, { decimals = 2, capacity = 0.259 }))
    assert_refuses { ["3 1\n" .. rows] = "round it with the option decimals" }
  end)

  it("are refused as soon as their sum is past all help", function()
    local rows = ("999999999999999999 1\n"):rep(6) .. "never read\n"
    assert_refuses({
      ["7 9\n" .. rows] = "the profits add up to more than the limit of 2^62",
      ["30001 9\n" .. ("1 0.30000000000000004\n"):rep(30000)] = "units of 1e-17; round them with the option decimals",
      ["value weight\n" .. rows] = "the profits add up to more than the limit of 2^62",
      ["weight;value\nnever read\n" .. rows:gsub(" ", ";")] = "the weights add up to more than the limit",
    }, { capacity = 9 })
  end)

  it("may have a row of totals that would double their sum past the limit", function()
    local contents = "name,value,weight\na,2e18,1\nb,2e18,1\nTotal,4e18,2\n"
    assert.are.equal(2, #figures(contents, { capacity = 9 })[1])
  end)

  it("leave out a row of totals that rounding would spoil", function()
    local contents = "name,value,weight\na,1.4,1.4\nb,1.4,1.4\nTotal,2.8,2.8\n"
    assert.are.same({ { 1, 1 }, { 1, 1 }, 9, 0, 0 }, figures(contents, { decimals = 0, capacity = 9 }))
  end)

  it("keep every digit of a capacity", function()
    for word, exact in pairs {
      ["1e22"] = "1" .. ("0"):rep(22),
      ["25e-22"] = "0." .. ("0"):rep(20) .. "25",
      ["0.0"] = "0",
    } do
      assert.are.equal(exact, knapsack.parse("0 " .. word, "file")[1].exact_capacity)
    end
  end)

  it("refuse a capacity that the file's own marks would read as thousands", function()
    local contents = "value;weight\n1,5;1.200\n"
    assert_refuses({ [contents] = "write 1.5000 or 1500" }, { capacity = "1.500" })
    assert.are.equal(1500, figures(contents, { capacity = "1500" })[3])
  end)
end)
