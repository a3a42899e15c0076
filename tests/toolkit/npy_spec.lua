local cl = require "clengine"
local npy = require "clengine.npy"
local support = require "support"

-- stylua: ignore
local TYPES = {
  i1 = "char", u1 = "uchar", i2 = "short", u2 = "ushort", i4 = "int", u4 = "uint", i8 = "long", u8 = "ulong",
  f2 = "half", f4 = "float", f8 = "double",
}

local function numpy(folder, code)
  local result = support.run(
    { "/usr/bin/python3", "-c", "import numpy as np\n" .. code },
    { folder = folder }
  )
  assert.are.equal(0, result.status, result.errors)
  return result.output
end

local function handmade(dictionary, data, version)
  local contents = "\x93NUMPY" .. (version or "\1\0") .. ("<s2"):pack(dictionary) .. (data or "")
  return support.write(support.folder() .. "/x.npy", contents)
end

describe("clengine.npy", function()
  it("reads NumPy's files of every type, byte order, memory order and version, bit for bit", function()
    local folder = support.folder()
    numpy(
      folder,
      [[
random = np.random.default_rng(1)
for code in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split():
    a = np.frombuffer(random.bytes(3 * 5 * 41 * int(code[1])), code).reshape(3, 5, 41)
    for order in "CF":
        open(f"{code}.{order}", "wb").write(a.tobytes(order))
        for name, stored in ("little", a), ("big", a.byteswap().view(">" + code)):
            for version in 1, 2, 3:
                with open(f"{code}{name}{order}{version}.npy", "wb") as file:
                    np.lib.format.write_array(file, stored.copy(order), (version, 0))]]
    )
    for code, name in pairs(TYPES) do
      for _, variant in ipairs { "littleC", "littleF", "bigC", "bigF" } do
        for version = 1, 3 do
          local path = ("%s/%s%s%d.npy"):format(folder, code, variant, version)
          local array, shape, order = npy.load(path)
          assert.are.same({ name, { 3, 5, 41 }, variant:sub(-1) }, { array.type, shape, order })
          assert.is_true(array:tostring() == support.read(("%s/%s.C"):format(folder, code)), path)
          local stored = npy.load(path, { keep_order = true }):tostring()
          assert.is_true(stored == support.read(("%s/%s.%s"):format(folder, code, order)), path)
        end
      end
    end
  end)

  it("reads single numbers, empty arrays, booleans and files of several pieces", function()
    local folder = support.folder()
    numpy(
      folder,
      [[
np.save("one", np.float64(2.5)); np.save("none", np.zeros((2, 0), "i4", "F")); np.save("flags", [True, False])
np.save("long", np.arange(300001, dtype=">u4"))]]
    )
    local function load(name)
      local array, shape = npy.load(("%s/%s.npy"):format(folder, name))
      return { array:totable(), shape }
    end
    assert.are.same({ { 2.5 }, {} }, load "one")
    assert.are.same({ {}, { 2, 0 } }, load "none")
    assert.are.same({ { 1, 0 }, { 2 } }, load "flags")
    local long = load("long")[1]
    assert.are.same({ 262143, 262144, 300000 }, { long[262144], long[262145], long[#long] })
    local header = { type = "uint", shape = { 300001 }, order = "C", big_endian = true, count = 300001 }
    assert.are.same(header, npy.header(folder .. "/long.npy"))
  end)

  it("writes the bytes that NumPy would", function()
    local folder = support.folder()
    local ctx <close> = cl.context()
    for code, name in pairs(TYPES) do
      npy.save(("%s/%s.npy"):format(folder, code), cl.array(name, { 0, 1, 2, 3, 4, 5 }), { 2, 3 })
    end
    npy.save(folder .. "/fortran.npy", cl.array("int", { 0, 3, 1, 4, 2, 5 }), { 2, 3 }, { order = "F" })
    npy.save(folder .. "/vectors.npy", ctx:buffer("float3", { 0, 1, 2, 3, 4, 5 }))
    npy.save(folder .. "/flat.npy", cl.array("short2", { 0, 1, 2, 3, 4, 5 }), { 6 })
    npy.save(folder .. "/empty.npy", cl.array("double", 0))
    numpy(
      folder,
      [[
import io
grid = np.arange(6).reshape(2, 3)
expected = {code: grid.astype(code) for code in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()}
expected.update(fortran=grid.astype("i4", "F"), vectors=grid.astype("f4"), flat=np.arange(6, dtype="i2"), empty=np.zeros(0))
for name, a in expected.items():
    theirs = io.BytesIO()
    np.save(theirs, a)
    assert open(name + ".npy", "rb").read() == theirs.getvalue(), name]]
    )
  end)

  it("names the cause for a truncated file, wherever it is cut", function()
    local path = support.folder() .. "/x.npy"
    npy.save(path, cl.array("int", 2))
    local whole = support.read(path)
    for length = 0, #whole - 1 do
      support.write(path, whole:sub(1, length))
      support.assert_raises(function()
        npy.load(path)
      end, path, length == 0 and "empty" or "truncated")
    end
  end)

  it("names the cause for an unsupported or damaged file", function()
    local form = "{'descr': %s, 'fortran_order': False, 'shape': (%s)}"
    for path, cause in pairs {
      [handmade(form:format("'<c8'", "1,"))] = "complex numbers",
      [handmade(form:format("'|O'", "1,"))] = "Python objects",
      [handmade(form:format("'<U3'", "1,"))] = "text",
      [handmade(form:format("[('a', '<i4')]", "1,"))] = "records",
      [handmade(form:format("'<i4'", "-1,"))] = '"-1" in its shape',
      [handmade(form:format("'<i4'", "4294967296, 4294967296"))] = "impossible",
      [handmade(form:format("'<i4'", "1000000000000,"))] = "has 0 bytes of data, and its shape needs 4000000000000",
      [handmade "{'descr': '<i4'}"] = "no readable 'shape'",
      [handmade("", "", "\4\0")] = "version 4.0",
      [support.write(support.folder() .. "/x", "PK\3\4....")] = ".npz",
      [support.write(support.folder() .. "/x", "1,2,3\n")] = "not a NumPy",
      [support.folder()] = "Is a directory",
      ["/nowhere.npy"] = "No such file",
    } do
      support.assert_raises(function()
        npy.load(path)
      end, path, cause)
    end
  end)

  it("refuses what it cannot save, and leaves the old file", function()
    local path, six = support.write(support.folder() .. "/x.npy", "old"), cl.array("int", 6)
    support.assert_raises(function()
      npy.save(path, six, { 2, 2 })
    end, "(2, 2) has 4 elements, and the array has 6")
    support.assert_raises(function()
      npy.save(path, six, { -2, -3 })
    end, "whole numbers from 0")
    support.assert_raises(function()
      npy.save(path, { 1 })
    end, "an array or a buffer")
    support.assert_raises(function()
      npy.save(path, cl.array(cl.struct("P", { { "x", "int" } }), 1))
    end, "structs")
    assert.are.equal("old", support.read(path))
  end)
end)
