-- What the one-lane paths promise beyond their results: any work-group size, no race, one wait, short launches.
local algorithms = require "clengine.algorithms"
local cl = require "clengine"
local fixture = require "algorithms.fixture"
local support = require "support"

local TILES = support.root .. "/tests/algorithms/tiles.lua"

local CALLS = {
  argmin = algorithms.argmin,
  reduce = algorithms.reduce,
  scan = algorithms.scan,
  sort = algorithms.sort,
  statistics = algorithms.statistics,
  compact = function(keys)
    return algorithms.compact(keys, "x & 1")
  end,
  histogram = function(keys)
    return algorithms.histogram(keys, { low = 0, high = 1 << 32 })
  end,
  map = function(keys)
    return algorithms.map(keys, "x + 1", { x = keys })
  end,
  random = function(keys)
    return algorithms.random(2):uniform(keys)
  end,
}

-- Calls `notice` with the arguments of each call of a method, until the result is closed.
local function watch(class, name, notice)
  local original = cl.methods[class][name]
  cl.methods[class][name] = function(...)
    notice(...)
    return original(...)
  end
  return setmetatable({}, {
    __close = function()
      cl.methods[class][name] = original
    end,
  })
end

local function assert_agrees(words, env)
  local result = support.clengine(words, { env = env })
  assert.are.same({ 0, "agreed\n" }, { result.status, result.output }, result.errors)
end

describe("on a GPU's path, the algorithms", function()
  for _, limit in ipairs(support.full and { 1, 3, 24, 100, 192, 256 } or { 100 }) do
    it("are right when a kernel allows work-groups of " .. limit, function()
      assert_agrees({ TILES, 20011 }, support.acting_driver("gpu registers=" .. limit))
    end)
  end

  it("have no race from one tile or span to the next", function()
    assert_agrees(
      support.full and { "--check", TILES, 20011 } or { "--check", TILES, 4201, 32 },
      { CLENGINE_WIDTH = 1 }
    )
  end)

  it("wait once at most", function()
    local ctx <close> = fixture.context "gpu"
    local keys, waits = ctx:buffer("uint", 70001), 0
    local function count(_, options)
      waits = waits + (options and options.wait == false and 0 or 1)
    end
    local _ <close> = watch("buffer", "read", count)
    local _ <close> = watch("buffer", "map", count)
    local _ <close> = watch("context", "finish", count)
    local found = {}
    for name, call in pairs(CALLS) do
      algorithms.random(1):uniform(keys)
      waits = 0
      call(keys)
      found[name] = waits > 0 and waits or nil
    end
    assert.are.same({ argmin = 1, histogram = 1, reduce = 1, sort = 1, statistics = 1 }, found)
  end)

  it("launch all of a compaction before they look at its count", function()
    local ctx <close> = fixture.context "gpu"
    local keys, room = algorithms.map(ctx:buffer("uint", 70001), "i"), nil
    local _ <close> = watch("kernel", "launch", function(kernel, ...)
      room = kernel.name == "move_kept" and #select(5, ...) or room
    end)
    assert.are.equal(35000, #CALLS.compact(keys))
    assert.are.equal(#keys, room)
  end)

  it("compact a large buffer without room for all of it", function()
    local ctx <close> = fixture.context "gpu"
    local keys = algorithms.map(ctx:buffer("uint", 9000001), "i")
    local _ <close> = watch("context", "buffer", function(_, _, count)
      assert.is_true(count < #keys // 100)
    end)
    fixture.assert_holds({ 5, 4000005, 8000005 }, algorithms.compact(keys, "x % 4000000 == 5"))
  end)

  it("cut the work into launches of 2^20 elements for each compute unit, with the same results", function()
    local native <close> = fixture.context()
    local gpu <close> = fixture.context "gpu"
    gpu.device.compute_units = 1
    local count, most = (2 << 20) + 4099, 0
    local _ <close> = watch("kernel", "launch", function(kernel, range, _, _, span)
      if kernel.context ~= gpu or kernel.name == "scan_totals" then return end
      local each = (kernel.name == "map_elements" or kernel.name == "fill_random") and 4
        or tonumber(tostring(span):match "%d+") / range.group
      most = math.max(most, range.global * each)
    end)
    local function result(context, call)
      local keys <close> = algorithms.map(context:buffer("uint", count), "i * i >> 7 & 255")
      local found = call(keys)
      if cl.kind(found) == "buffer" then found = found:read() end
      return cl.kind(found) == "array" and found:tostring() or found
    end
    for name, call in pairs(CALLS) do
      assert.is_true(pcall(assert.are.same, result(native, call), result(gpu, call)), name)
    end
    assert.are.equal(1 << 20, most)
  end)

  it("scan the widest vectors within 32 KiB of local memory", function()
    local ctx <close> = fixture.context "gpu"
    local ones = ctx:buffer("long16", 4099)
    ones:fill(1)
    local _ <close> = watch("kernel", "launch", function(kernel)
      assert.is_true(kernel.local_memory <= 32 << 10, kernel.name)
    end)
    local sums = algorithms
      .scan(ones, { operator = "a + b", identity = fixture.list(16, function()
        return 0
      end) })
      :read()
    for i = 1, #sums do
      assert.are.equal(i, sums[i][i % 16 + 1])
    end
  end)

  for _, type in ipairs { "long", "uchar3", "float4" } do
    it("sort values of " .. type .. " with their keys", function()
      local ctx <close> = fixture.context "gpu"
      local keys = algorithms.map(ctx:buffer("ulong", 9001), "(ulong)(i * 7919 % 9001) << 45")
      local function tags(source)
        return algorithms.map(ctx:buffer(type, #keys), ("(%s)(%s %% 251)"):format(type, source), { x = keys })
      end
      local _, moved = algorithms.sort_by_key(keys, tags "(x >> 45)")
      assert.are.same(tags("i"):read():totable(), moved:read():totable())
    end)
  end
end)
