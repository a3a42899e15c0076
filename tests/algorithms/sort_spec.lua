local algorithms = require "clengine.algorithms"
local cl = require "clengine"
local fixture = require "algorithms.fixture"
local support = require "support"

-- The positions of the keys in sorted order; equal ones keep theirs.
local function stable_order(type, keys, descending)
  local less, order = fixture.less(type), fixture.list(#keys, function(i)
    return i
  end)
  table.sort(order, function(i, j)
    local a, b = keys[i], keys[j]
    if descending and a == a and b == b then
      a, b = b, a
    end
    return less(a, b) or (i < j and not less(b, a))
  end)
  return order
end

local function picked(values, order)
  return fixture.list(#order, function(i)
    return values[order[i]]
  end)
end

describe("algorithms.sort", function()
  fixture.each(
    it,
    "orders every value",
    { native = "char uint long half float", gpu = "float", ["small gpu"] = "short" },
    function(ctx, type)
      for _, count in ipairs(fixture.LENGTHS) do
        local values, descending = fixture.values(type, count), count == 257
        local buffer = ctx:buffer(type, values)
        assert.are.equal(buffer, algorithms.sort(buffer, { descending = descending }))
        fixture.assert_holds(picked(values, stable_order(type, values, descending)), buffer)
      end
    end
  )

  for name, make in pairs {
    ["all equal"] = function()
      return 7
    end,
    ["in order"] = function(i)
      return i
    end,
    reversed = function(i)
      return -i
    end,
    ["of one varying bit"] = function()
      return math.random(0, 1) << 40
    end,
    ["of two digits far apart"] = function()
      return math.random(0, 255) << 50 | math.random(0, 255) << 3
    end,
    ["in tight clusters"] = function()
      return math.random(3000) << 40 | math.random(0, 1 << math.random(20))
    end,
    ["of every magnitude"] = function()
      return math.random(0) >> math.random(0, 63)
    end,
    ["mostly equal"] = function(i)
      return i % 4 == 0 and math.random(0) or 5
    end,
    ["with one outlier"] = function(i)
      return i == 66000 and math.mininteger or math.random(1 << 20)
    end,
  } do
    it("orders keys " .. name, function()
      local ctx <close> = fixture.context()
      local values = fixture.list(70001, make)
      local buffer = algorithms.sort(ctx:buffer("long", values))
      table.sort(values)
      fixture.assert_holds(values, buffer)
    end)
  end

  -- Too long to sort in Lua: each value tells where its key came from.
  for type, spread in pairs { int = "(int)(x * 12) << 27 | (int)(x * 1e7f) % 50000", double = "tan(3.14 * x)" } do
    it("orders large buckets of " .. type, function()
      local ctx <close> = fixture.context()
      local count = 450000
      local keys =
        algorithms.map(type, spread, { x = algorithms.random(3):uniform(ctx:buffer("float", count)) })
      local before, alone = keys:read(), algorithms.sort(ctx:buffer(keys:read())):read()
      local positions = ctx:buffer(
        "int",
        fixture.list(count, function(i)
          return i
        end)
      )
      algorithms.sort_by_key(keys, positions)
      local after, from = keys:read(), positions:read()
      for i = 1, count do
        local in_order = i == 1
          or after[i - 1] < after[i]
          or (after[i - 1] == after[i] and from[i - 1] < from[i])
        if not in_order or after[i] ~= before[from[i]] or after[i] ~= alone[i] then
          error("wrong at " .. i)
        end
      end
    end)
  end

  it("keeps the bits of NaNs", function()
    local ctx <close> = fixture.context()
    local bits = ctx:buffer("uint", { 0xFFC00001, 0x7F800001, 0x7F800000, 0xFF800000, 0x7FFFFFFF })
    algorithms.sort(bits:view "float")
    fixture.assert_holds({ 0xFF800000, 0x7F800000, 0xFFC00001, 0x7F800001, 0x7FFFFFFF }, bits)
  end)
end)

describe("algorithms.sort_by_key", function()
  fixture.each(it, "is stable", { native = "int double", gpu = "ushort" }, function(ctx, type)
    for _, count in ipairs { 0, 1, 300, 40001 } do
      local choices = fixture.values(type, count // 3 + 1)
      local keys = fixture.list(count, function()
        return choices[math.random(#choices)]
      end)
      for _, descending in ipairs { false, true } do
        local order = stable_order(type, keys, descending)
        local positions = ctx:buffer(
          "int",
          fixture.list(count, function(i)
            return i
          end)
        )
        local sorted = algorithms.sort_by_key(ctx:buffer(type, keys), positions, { descending = descending })
        fixture.assert_holds(picked(keys, order), sorted)
        fixture.assert_holds(order, positions)
      end
    end
  end)

  it("moves structs", function()
    local ctx <close> = fixture.context()
    local Colour = cl.struct("Colour", { { "channels", "uchar", 3 } })
    local colours = fixture.list(3, function(i)
      return { channels = { i, 2 * i, 3 * i } }
    end)
    local _, moved = algorithms.sort_by_key(ctx:buffer("float", { 5, -1, 2 }), ctx:buffer(Colour, colours))
    assert.are.same(picked(colours, { 2, 3, 1 }), moved:read():totable())
  end)

  it("gives both lengths, and changes nothing", function()
    local ctx <close> = fixture.context()
    local keys = ctx:buffer("int", { 2, 1 })
    support.assert_raises(function()
      algorithms.sort_by_key(keys, ctx:buffer("int", 3))
    end, "unequal lengths: 2 for the keys and 3 for the values")
    support.assert_raises(function()
      algorithms.sort_by_key(keys, ctx:buffer("int", 2, { access = "read" }))
    end, 'values: the buffer was made with access "read"')
    support.assert_raises(function()
      algorithms.sort(keys, "descending")
    end, "expected a table of options")
    fixture.assert_holds({ 2, 1 }, keys)
  end)
end)
