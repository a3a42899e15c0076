local algorithms = require "clengine.algorithms"
local fixture = require "algorithms.fixture"
local support = require "support"

local NAN, INFINITY = 0 / 0, math.huge

describe("algorithms.reduce", function()
  fixture.each(
    it,
    "sums exactly",
    { native = "char uint ulong float double", ["width 8"] = "int", gpu = "float" },
    function(ctx, type)
      for _, count in ipairs(fixture.LENGTHS) do
        local values = fixture.FLOATS[type]
            and fixture.list(count, function()
              return math.random(-999, 999) / 4
            end)
          or fixture.values(type, count)
        local sum = fixture.FLOATS[type] and 0.0 or 0
        for _, value in ipairs(values) do
          sum = sum + value
        end
        local found = algorithms.reduce(ctx:buffer(type, values), "sum")
        fixture.assert_identical(sum, found)
        assert.are.equal(math.type(sum), math.type(found))
      end
    end
  )

  fixture.each(
    it,
    "finds the first extreme",
    { native = "half ulong", ["width 4"] = "float", gpu = "long" },
    function(ctx, type)
      local less = fixture.less(type)
      local function check(values)
        local buffer = ctx:buffer(type, values)
        for _, operator in ipairs { "min", "max" } do
          local best = 1
          for i, value in ipairs(values) do
            if values[best] ~= values[best] then break end
            local better = operator == "min" and less(value, values[best])
              or operator == "max" and less(values[best], value)
            if better or value ~= value then best = i end
          end
          local position, value = algorithms["arg" .. operator](buffer)
          assert.are.equal(best, position)
          fixture.assert_identical(values[best], value)
          fixture.assert_identical(values[best], algorithms.reduce(buffer, operator))
        end
      end
      for _, count in ipairs { table.unpack(fixture.LENGTHS, 2) } do
        local values = fixture.values(type, count)
        check(values)
        check(fixture.list(count, function(i)
          return values[i] == values[i] and values[i] or 1
        end))
        check(fixture.list(count, function(i)
          return i == count and 3 or 2
        end))
      end
      for _, same in ipairs(fixture.FLOATS[type] and { INFINITY, -INFINITY } or { fixture.range(type) }) do
        check { same, same, same }
      end
      if fixture.FLOATS[type] then
        check { 0.0, -0.0, 0.0 }
        check { -0.0, 0.0, -0.0 }
      end
    end
  )

  fixture.each(
    it,
    "keeps long sums accurate, and their edge values",
    { native = "float double", gpu = "float" },
    function(ctx, type)
      if type ~= "float" and type ~= "double" then return end
      local function sum(values)
        return algorithms.reduce(ctx:buffer(type, values))
      end
      local count, big = 1 << 21, type == "float" and 2 ^ 26 or 2 ^ 55
      local buffer = ctx:buffer(type, count)
      buffer:fill(0.1)
      assert.is_near(
        buffer:read { count = 1 }[1] * count,
        algorithms.reduce(buffer),
        type == "float" and 1e-3 or 1e-10
      )
      buffer:fill(1)
      buffer:fill(big, { count = 1 })
      buffer:fill(-big, { first = count })
      assert.are.equal(count - 2, algorithms.reduce(buffer))

      local most, least = table.unpack(fixture.FLOATS[type])
      assert.are.equal(
        0,
        sum(fixture.list(1024, function(i)
          return i % 2 == 0 and most or -most
        end))
      )
      assert.are.equal(2 * most, sum { most, most })
      assert.are.equal(3 * least, sum { least, least, least })
      assert.are.equal(-INFINITY, sum { most, most, -INFINITY })
      fixture.assert_identical(NAN, sum { INFINITY, 1, -INFINITY })
      fixture.assert_identical(NAN, sum { 1, NAN })
      fixture.assert_identical(-0.0, sum { -0.0, -0.0 })
    end
  )

  it("multiplies in 64 bits", function()
    local ctx <close> = fixture.context()
    assert.are.equal(
      -(100 * 100 * 100 * 100 * 100),
      algorithms.reduce(ctx:buffer("char", { 100, 100, -100, 100, 100 }), "product")
    )
    assert.are.equal(1, algorithms.reduce(ctx:buffer("char", 0), "product"))
  end)

  for _, device in ipairs { "native", "gpu" } do
    it("applies a custom operator in order: " .. device, function()
      local ctx <close> = fixture.context(device)
      local compose = "(ulong2)(a.x * b.x, a.y * b.x + b.y)"
      for _, count in ipairs(fixture.LENGTHS) do
        local maps = fixture.list(count, function()
          return { math.random(0) | 1, math.random(0) }
        end)
        local totals, scale, shift = {}, 1, 0
        for i, map in ipairs(maps) do
          scale, shift = scale * map[1], shift * map[1] + map[2]
          totals[2 * i - 1], totals[2 * i] = scale, shift
        end
        local buffer = ctx:buffer("ulong2", maps)
        assert.are.same({ scale, shift }, algorithms.reduce(buffer, compose, { identity = { 1, 0 } }))
        algorithms.scan(buffer, { operator = compose, identity = { 1, 0 } })
        fixture.assert_holds(totals, buffer:view "ulong")
      end
    end)
  end

  it("computes a custom operator in another type", function()
    local ctx <close> = fixture.context()
    local buffer = ctx:buffer("uchar", { 200, 200, 200 })
    assert.are.equal(600, algorithms.reduce(buffer, "a + b", { identity = 0, type = "int" }))
  end)

  it("names what is wrong", function()
    local ctx <close> = fixture.context()
    local buffer, empty, closed = ctx:buffer("char", 3), ctx:buffer("char", 0), ctx:buffer("int", 1)
    closed:close()
    for expected, arguments in pairs {
      ["expected a buffer (context:buffer makes one), got a table"] = { { 1, 2 } },
      ["the buffer is closed"] = { closed },
      ['view("float") gives its components'] = { ctx:buffer("float4", 1) },
      ['made with access "write"'] = { ctx:buffer("int", 1, { access = "write" }) },
      ["'sum'"] = { buffer, "summ" },
      ["an expression in a and b, got a function"] = { buffer, math.max },
      ["an empty buffer has no minimum"] = { empty, "min" },
      ['"a ^ b" needs an identity'] = { buffer, "a ^ b" },
      ["identity: expected char"] = { buffer, "a ^ b", { identity = 300 } },
      ['not with "sum"'] = { buffer, "sum", { identity = 1 } },
      ["type: expected a scalar or vector type"] = { buffer, "a + b", { identity = 0, type = "integer" } },
      ["cannot convert between char and int2"] = { buffer, "a + b", { identity = 0, type = "int2" } },
      ["'c' (the names are a, b), in the expression\n    a + c\n        ^"] = {
        buffer,
        "a + c",
        { identity = 0 },
      },
    } do
      support.assert_raises(function()
        algorithms.reduce(table.unpack(arguments))
      end, "reduce_spec.lua", "algorithms.reduce", expected)
    end
    support.assert_raises(function()
      algorithms.argmax(empty)
    end, "algorithms.argmax: an empty buffer has no maximum")
    local gpu <close> = fixture.context "gpu"
    support.assert_raises(function()
      algorithms.reduce(gpu:buffer("double", 1))
    end, "has no double precision")
  end)
end)
