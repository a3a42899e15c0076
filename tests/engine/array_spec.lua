local cl = require "clengine"
local fixture = require "engine.fixture"
local holds, raises, refuses = fixture.holds, fixture.raises, fixture.refuses

local SCALARS = {
  char = "i1",
  uchar = "I1",
  short = "i2",
  ushort = "I2",
  int = "i4",
  uint = "I4",
  long = "i8",
  ulong = "I8",
  float = "f",
  double = "d",
}

describe("an array", function()
  it("is made zeroed, or from a table, a string or an array", function()
    holds({ 0, 0, 0 }, cl.array("int", 3))
    holds({ 1, 2.5 }, cl.array("float", { 1, 2.5 }))
    holds({ 258, -1 }, cl.array("short", string.pack("i2i2", 258, -1)))
    holds({ 1, -2 }, cl.array("double", cl.array("char", { 1, -2 })))
    holds({ { 1, 2 }, { 3, 4 } }, cl.array("int2", { 1, 2, 3, 4 }))
    holds({ 7 }, cl.array("int", { 7 }, { alignment = 4096 }))
  end)

  it("lays out every scalar and vector type as C does", function()
    for scalar, format in pairs(SCALARS) do
      assert.are.equal(string.pack(format:rep(2), 1, 100), cl.array(scalar, { 1, 100 }):tostring())
      for _, lanes in ipairs { 2, 3, 4, 8, 16 } do
        local room, vector = lanes == 3 and 4 or lanes, fixture.sequence(lanes)
        local array = cl.array(scalar .. lanes, { vector })
        assert.are.same({ scalar .. lanes, room * string.packsize(format) }, { array.type, array.bytes })
        assert.are.equal(array.bytes, cl.sizeof(array.type))
        assert.are.equal(
          string.pack(format:rep(room), table.unpack(lanes == 3 and { 1, 2, 3, 0 } or vector)),
          array:tostring()
        )
        assert.are.same(vector, array[1])
      end
    end
  end)

  it("holds each integer type's whole range and no more", function()
    for name, bits in pairs { char = 8, short = 16, int = 32 } do
      for type, range in pairs {
        [name] = { -(1 << bits - 1), (1 << bits - 1) - 1 },
        ["u" .. name] = { 0, (1 << bits) - 1 },
      } do
        holds(range, cl.array(type, range))
        local expected = ("expected %s (an integer from %d to %d)"):format(type, range[1], range[2])
        for _, wrong in ipairs { range[1] - 1, range[2] + 1, 0.5, 0 / 0, 1e300, "1", true } do
          raises({ "cl.array: element 2", expected }, cl.array, type, { 0, wrong })
        end
      end
    end
    holds({ math.mininteger, math.maxinteger }, cl.array("long", { math.mininteger, math.maxinteger }))
    holds({ -1, math.mininteger }, cl.array("ulong", { -1, 2.0 ^ 63 }))
    raises("expected long", cl.array, "long", { 2.0 ^ 63 })
    raises("expected ulong", cl.array, "ulong", { 2.0 ^ 64 })
  end)

  it("takes infinities and NaN as floats, but no overflow", function()
    for _, type in ipairs { "half", "float", "double" } do
      local array = cl.array(type, { math.huge, -math.huge, 0 / 0 })
      assert.are.same({ math.huge, -math.huge, true }, { array[1], array[2], array[3] ~= array[3] })
    end
    raises({ "expected float", "1e+39" }, cl.array, "float", { 1e39 })
    raises("up to 65504", cl.array, "half", { 65520 })
  end)

  it("gives back every finite half, and rounds ties to even", function()
    local bits = cl.array("ushort", fixture.sequence(0x7bff))
    assert.are.equal(bits:tostring(), cl.array("half", bits:view("half"):totable()):tostring())
    holds(
      { 0x3c00, 0xc000, 1, 0x7bff, 0x6800, 0x6802 },
      cl.array("half", { 1, -2, 2 ^ -24, 65504, 2049, 2051 }):view "ushort"
    )
  end)

  it("is indexed from 1, and works with ipairs and the table library", function()
    local array, seen = cl.array("int", { 30, 10, 20 }), {}
    array[2.0] = 15
    for i, value in ipairs(array) do
      seen[i] = value
    end
    assert.are.same({ 30, 15, 20 }, seen)
    table.sort(array)
    assert.are.equal("15 20 30", table.concat(array, " "))
    assert.is_nil(array[4])
  end)

  it("refuses an index or element that does not fit, and keeps its contents", function()
    local array = cl.array("uchar2", { { 1, 2 } })
    local function get(index)
      return array[index]
    end
    local function set(index, value)
      array[index] = value
    end
    for _, index in ipairs { 0, -1, 3, math.maxinteger, math.mininteger } do
      raises(("index %d is out of range: the array has 1 elements"):format(index), get, index)
    end
    raises("index 2 is out of range", set, 2, { 0, 0 })
    raises("expected a whole number, got 1.5", get, 1.5)
    raises('got the string "1"', set, "1", { 0, 0 })
    raises({ "element 1: component 2", "got 256" }, set, 1, { 9, 256 })
    raises("expected a table of 2 uchar values, got a table of 3", set, 1, { 9, 9, 9 })
    holds({ { 1, 2 } }, array)
  end)

  it("shares memory with its slices and views", function()
    local array = cl.array("uchar", fixture.sequence(9))
    local word = array:slice(2):slice(1, 4):view "uint"
    assert.are.equal(0x05040302, word[1])
    word:fill(0)
    holds({ 1, 0, 0, 0, 0, 6, 7, 8, 9 }, array)
    assert.are.equal(0, #array:slice(10))
    refuses("3 elements from position 8 are out of range: the array has 9", array, "slice", 8, 3)
    refuses("first: expected a position, counted from 1, got 0", array, "slice", 0)
    refuses("9 bytes are not a whole number of int", array, "view", "int")
    array:close()
    refuses("the array is closed", word, "totable")
  end)

  it("fills and copies", function()
    holds({ { 2, 2, 2 }, { 2, 2, 2 } }, cl.array("float3", 2):fill(2))
    holds({ { 1, 2 }, { 1, 2 }, { 1, 2 } }, cl.array("int2", 3):fill { 1, 2 })
    local array = cl.array("int", { 1, 2, 3, 4 })
    local copy = array:copy()
    holds({ 1, 1, 2, 3 }, array:copy(array:slice(1, 3), { first = 2 }))
    holds({ 9, 8, 3, 4 }, copy:copy({ 9 }):copy(cl.array("float", { 8 }), { first = 2 }))
    refuses("2 elements from position 4 are out of range", array, "copy", { 1, 2 }, { first = 4 })
    refuses("cannot convert int2 to int", array, "copy", cl.array("int2", 1))
    holds({ 1, 0, 1, 0 }, array:copy(array:view("short"):slice(1, 4)))
  end)

  it("is left as it was by a conversion that fails", function()
    local array = cl.array("uchar", { 1, 2 })
    refuses("element 2 is 2.5, which uchar cannot hold", array, "copy", cl.array("float", { 7, 2.5 }))
    holds({ 1, 2 }, array)
    raises("which ulong cannot hold", cl.array, "ulong", cl.array("long", { -1 }))
    raises("which long cannot hold", cl.array, "long", cl.array("ulong", { -1 }))
  end)

  it("prints readably, however large", function()
    assert.are.equal("float[2] {0.1, 2}", tostring(cl.array("float", { 0.1, 2 })))
    assert.are.equal("int2[1] {{1, -2}}", tostring(cl.array("int2", { 1, -2 })))
    assert.are.equal("ulong[1] {18446744073709551615}", tostring(cl.array("ulong", { -1 })))
    assert.are.equal("int[0] {}", tostring(cl.array("int", {})))
    assert.are.equal(
      "int[99] {1, 2, 3, 4, 5, 6, 7, ..., 99}",
      tostring(cl.array("int", fixture.sequence(99)))
    )
    assert.matches("^long16%[9%] {{%-9223.*%.%.%.$", tostring(cl.array("long16", 9):fill(math.mininteger)))
  end)

  it("explains a wrong type, count or option", function()
    raises("unknown type 'flaot'; did you mean 'float'?", cl.array, "flaot", 1)
    raises("type: expected a type such as", cl.array, 3)
    raises("count: expected a whole number, 0 or more, got -1", cl.array, "int", -1)
    raises("count: expected a whole number, 0 or more, got nil", cl.array, "int")
    raises("are too large for any memory", cl.array, "float", 1 << 62)
    raises("not enough memory for", cl.array, "char", 1 << 60)
    raises("got a table with other keys", cl.array, "int", { [0] = 1 })
    raises("5 numbers are not a whole number of int2", cl.array, "int2", fixture.sequence(5))
    raises("3 bytes are not a whole number of int", cl.array, "int", "abc")
    raises("expected a table, an array or a string of bytes, got true", cl.array, "int", true)
    raises("alignment: expected a power of two", cl.array, "int", 1, { alignment = 3 })
    raises("did you mean 'alignment'?", cl.array, "int", 1, { alignmnet = 4 })
    raises("write ':' and not '.'", cl.array("int", 1).totable)
    refuses("did you mean 'totable'?", cl.array("int", 1), "toTable")
  end)
end)
