local cl = require "clengine"
local support = require "support"
local testing = require "clengine.testing"

local difference = testing.difference

describe("clengine.testing", function()
  it("shows the first difference, and how many there are", function()
    local ctx <close> = cl.context()
    assert.are.equal(
      "first difference at [2]: expected 3 within 4e-05, got 2 (2 of 3 elements differ)",
      difference(ctx:buffer("float", { 1, 2, 3 }), { 1, 3, 4 })
    )
    assert.are.equal("expected 3 elements, got 2", difference(cl.array("int", 2), { 0, 0, 0 }))
    assert.are.equal("expected 7, got nil", difference(nil, 7))
    assert.is_nil(difference({ done = false }, { done = false }))
  end)

  it("takes its default tolerance from the type, and honours a given one", function()
    assert.is_nil(difference(cl.array("float", { 0.1 }), { 0.1 }))
    assert.is_string(difference(cl.array("double", { 0.1 }), { 0.1 + 1e-9 }))
    assert.is_string(difference(cl.array("float", { 0.1 }), { 0.1 }, 0))
    assert.is_nil(difference({ 101 }, { 100 }, { relative = 0.011 }))
    assert.is_string(difference({ 101 }, { 100 }, { absolute = 0.9 }))
    support.assert_raises(function()
      difference(1, 1, { abs = 1 })
    end, "unknown option 'abs'")
    support.assert_raises(function()
      difference(1, 1, -1)
    end, "0 or more")
  end)

  it("lets no NaN, infinity or 64-bit neighbour slip through", function()
    local nan, huge = 0 / 0, math.huge
    assert.is_nil(difference({ nan, huge }, { nan, huge }, 1))
    for _, pair in ipairs {
      { nan, 1 },
      { 1, nan },
      { 1, huge },
      { -huge, huge },
      { math.mininteger, math.maxinteger },
    } do
      assert.is_string(difference(pair[1], pair[2], 0.5))
    end
    assert.is_string(difference(cl.array("long", { (1 << 62) + 1 }), { 1 << 62 }))
    assert.is_string(difference(cl.array("ulong", { -1 }), { 0 }, 2))
  end)

  it("goes into vectors and structs", function()
    support.assert_contains(
      difference(cl.array("int2", { 1, 2, 3, 4 }), { { 1, 2 }, { 3, 5 } }),
      "[2][2]: expected 5, got 4"
    )
    local bodies =
      cl.array(cl.struct("Body", { { "mass", "float" }, { "tag", "int" } }), { { mass = 0.1, tag = 1 } })
    assert.is_nil(difference(bodies, { { mass = 0.1 } }))
    support.assert_contains(difference(bodies, { { tag = 2 } }), "[1].tag: expected 2, got 1")
  end)
end)

describe("clengine --test", function()
  it("finds the modules beside a spec that is named", function()
    local folder = support.folder()
    support.write(folder .. "/answer.lua", "return 42")
    local spec =
      support.write(folder .. "/a_spec.lua", 'it("is", function() assert.equal(42, (require "answer")) end)')
    support.assert_contains(support.clengine({ "--test", spec }).output, "1 success / 0 failures / 0 errors")
  end)

  it("runs spec/, and fails with the spec's line and the difference", function()
    local folder = support.folder()
    os.execute("mkdir " .. support.quote(folder .. "/spec"))
    local form =
      'it("%s", function()\nrequire("clengine.testing").assert_close(require("clengine").array("int", 1), { %d })\nend)'
    support.write(folder .. "/spec/good_spec.lua", form:format("passes", 0))
    support.write(folder .. "/spec/bad_spec.lua", form:format("fails", 1))
    local result = support.clengine({ "--test" }, { folder = folder })
    assert.are.equal(1, result.status)
    support.assert_contains(
      result.output,
      "1 success / 1 failure / 0 errors",
      "bad_spec.lua:2: first difference at [1]"
    )
    assert.are.equal(0, support.clengine({ "--test", "--filter=passes" }, { folder = folder }).status)
  end)
end)
