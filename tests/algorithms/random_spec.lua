local algorithms = require "clengine.algorithms"
local cl = require "clengine"
local fixture = require "algorithms.fixture"
local support = require "support"

-- The philox4x32 10 lines of Random123's kat_vectors: key, counter (block, stream) and result.
local PUBLISHED = {
  { 0, 0, 0, { 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 } },
  { -1, -1, -1, { 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd } },
  {
    0x299f31d0a4093822,
    0x85a308d3243f6a88,
    0x0370734413198a2e,
    { 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 },
  },
}

local function philox(seed, block, stream)
  local WORD = 0xFFFFFFFF
  local words, key = { block & WORD, block >> 32, stream & WORD, stream >> 32 }, { seed & WORD, seed >> 32 }
  for _ = 1, 10 do
    local p, q = words[1] * 0xD2511F53, words[3] * 0xCD9E8D57
    words = { q >> 32 ~ words[2] ~ key[1], q & WORD, p >> 32 ~ words[4] ~ key[2], p & WORD }
    key = { key[1] + 0x9E3779B9 & WORD, key[2] + 0xBB67AE85 & WORD }
  end
  return words
end

-- The start of a seed's sequence, in units of 4 or 8 bytes.
local function sequence(seed, type, count)
  local blocks = fixture.list(count, function(i)
    return philox(seed, i - 1, 0)
  end)
  return cl.array("uint4", blocks):view(cl.sizeof(type) == 8 and "ulong" or "uint"):totable()
end

describe("algorithms.random", function()
  for _, device in ipairs { "native", "width 8", "gpu" } do
    it("gives the published vectors, and goes on from block to block: " .. device, function()
      local ctx <close> = fixture.context(device)
      for _, case in ipairs(PUBLISHED) do
        local seed, block, stream, words = table.unpack(case)
        assert.are.same(words, philox(seed, block, stream))
        local generator = algorithms.random(seed, { block = block, stream = stream })
        fixture.assert_holds(words, generator:uniform(ctx:buffer("uint", 4)))
        generator:uniform(ctx:buffer("uint", 0))
        generator:uniform(ctx:buffer("uint", 5))
        fixture.assert_holds(philox(seed, block + 3, stream), generator:uniform(ctx:buffer("uint", 4)))
      end
    end)
  end

  fixture.each(
    it,
    "makes each element from its own words",
    { native = "long float double", ["width 4"] = "ushort" },
    function(ctx, type)
      if type == "half" then return end
      local words = sequence(7, type, 1001)
      for _, count in ipairs { 1, 63, 1001 } do
        local expected = fixture.list(count, function(i)
          if type == "float" then return (words[i] >> 8) * 2 ^ -24 end
          return type == "double" and (words[i] >> 11) * 2 ^ -53 or fixture.wrap(type, words[i])
        end)
        fixture.assert_holds(expected, algorithms.random(7):uniform(ctx:buffer(type, count)))
      end
    end
  )

  fixture.each(it, "is even over a range", { native = "short ulong half float" }, function(ctx, type)
    local low, count, tally = type:find "^u" and 3 or -3, 60000, { 0, 0, 0, 0, 0, 0 }
    local options = { low = low, high = low + (fixture.FLOATS[type] and 6 or 5) }
    for _, value in ipairs(algorithms.random(1):uniform(ctx:buffer(type, count), options):read():totable()) do
      tally[math.floor(value) - low + 1] = tally[math.floor(value) - low + 1] + 1
    end
    for _, found in ipairs(tally) do
      assert.is_near(count / 6, found, 400)
    end
  end)

  it("serves the widest and the narrowest ranges", function()
    local ctx <close> = fixture.context()
    local generator, most = algorithms.random(), fixture.FLOATS.float[1]
    local function share(buffer, test)
      local passed = 0
      for _, value in ipairs(buffer:read():totable()) do
        passed = passed + (test(value) and 1 or 0)
      end
      return passed / #buffer
    end
    local floats, words = ctx:buffer("float", 9000), ctx:buffer("ulong", 9000)
    assert.is_near(
      0.25,
      share(generator:uniform(floats, { low = -most, high = most }), function(x)
        return x > most / 2
      end),
      0.02
    )
    assert.are.equal(
      1,
      share(generator:uniform(floats, { low = 1, high = 1 + 2 ^ -23 }), function(x)
        return x == 1
      end)
    )
    -- Scaling 64 bits alone to this range would give half of the draws to a third of the values.
    assert.is_near(
      1 / 3,
      share(generator:uniform(words, { high = (3 << 62) - 1 }), function(x)
        return ((x >> 32) + (x & 0xFFFFFFFF)) % 3 == 0
      end),
      0.02
    )
  end)

  fixture.each(
    it,
    "gives normal numbers by the Box-Muller transform",
    { native = "float double", gpu = "half" },
    function(ctx, type)
      if not fixture.FLOATS[type] then return end
      local count, tolerance = 2001, ({ half = 1e-2, float = 1e-4, double = 1e-12 })[type]
      local found = algorithms.random(5):normal(ctx:buffer(type, count), { mean = 1, deviation = 2 }):read()
      local words, within = sequence(5, type, count), 0
      for i = 1, count do
        local first, second = words[i - 1 | 1], words[(i - 1 | 1) + 1]
        local u, v = (first + 0.5) * 2 ^ -32, (second >> 8) * 2 ^ -24
        if type == "double" then
          u, v = ((first >> 11) + 1) * 2 ^ -53, (second >> 11) * 2 ^ -53
        end
        local wave = i % 2 == 1 and math.cos or math.sin
        assert.is_near(1 + 2 * math.sqrt(-2 * math.log(u)) * wave(2 * math.pi * v), found[i], tolerance)
        within = within + (math.abs(found[i] - 1) < 2 and 1 or 0)
      end
      assert.is_near(0.6827, within / count, 0.04)
    end
  )

  it("names what is wrong, and uses no numbers", function()
    local ctx <close> = fixture.context()
    local generator, floats, bytes = algorithms.random(1), ctx:buffer("float", 1), ctx:buffer("uchar", 1)
    for expected, call in pairs {
      ["seed: expected a whole number"] = { algorithms.random, 0.5 },
      ["write ':' and not '.'"] = { generator.uniform, floats },
      ["no float is at least 1 and below 1"] = { generator.uniform, generator, floats, { low = 1 } },
      ["high: expected a whole number that fits uchar, got 256"] = {
        generator.uniform,
        generator,
        bytes,
        { high = 256 },
      },
      ["low is 9, above high"] = { generator.uniform, generator, bytes, { low = 9, high = 8 } },
      ["a buffer of half, float or double"] = { generator.normal, generator, bytes },
      ["deviation: expected 0 or more"] = { generator.normal, generator, floats, { deviation = -1 } },
    } do
      support.assert_raises(function()
        call[1](table.unpack(call, 2))
      end, expected)
    end
    assert.are.equal(0, generator.block)
  end)
end)
