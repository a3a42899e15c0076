local cl = require "clengine"
local codecs = require "clengine.codecs"
local formats = require "clengine.tensor.formats"
local npy = require "clengine.npy"
local support = require "support"

local REAL_TYPES =
  { "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double" }

local function python(folder, code)
  local start = "import numpy as np\nrandom = np.random.default_rng(1)\n"
  local result = support.run({ "/usr/bin/python3", "-c", start .. code }, { folder = folder })
  assert.are.equal(0, result.status, result.errors)
  return result.output
end

local function saved(name, contents)
  return support.write(support.folder() .. "/" .. name, contents)
end

local function assert_unreadable(name, contents, options, ...)
  local path = saved(name, contents)
  support.assert_raises(function()
    formats.read(path, options)
  end, "formats_spec.lua:", path, ...)
end

-- The file agrees bit for bit with the .npy file beside it.
local function assert_as_oracle(path)
  local data, oracle = formats.read(path), npy.read(path .. ".npy")
  assert.are.same({ oracle.type, oracle.shape }, { data.type, data.shape }, path)
  assert.is_true(data.array:tostring() == oracle.array:tostring(), path)
  return data
end

local function dense(type, shape, elements)
  return { type = type, shape = shape, array = cl.array(type == "bool" and "uchar" or type, elements) }
end

describe("a tensor's file", function()
  it("is chosen by its ending, in any case", function()
    assert.are.same({ 1, 2 }, formats.read(saved("A.CSV", "1\n2")).array:totable())
    assert_unreadable("a.xlsx", "", nil, ".csv, .jpeg, .jpg, .mtx, .npy, .png, .tsv, .txt")
    for _, ending in ipairs { "npy", "csv", "png", "mtx" } do
      local folder = support.folder() .. "/folder." .. ending
      support.assert_raises(function()
        formats.read(folder)
      end, folder, "No such file")
      support.run { "mkdir", folder }
      support.assert_raises(function()
        formats.read(folder)
      end, folder, "Is a directory")
      support.assert_raises(function()
        formats.read(folder, { colums = { 1 } })
      end, "colums")
    end
  end)

  it("is refused unread if it is over its limit", function()
    local header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1099511627776,), }\n"
    local ctx <close> = cl.context()
    for name, cause in pairs {
      ["a.csv"] = "4294967296",
      ["a.mtx"] = "4294967296",
      ["a.png"] = "2147483647",
      ["a.npy"] = "one buffer",
    } do
      local path = saved(name, "\x93NUMPY\1\0" .. ("<s2"):pack(header))
      support.run { "truncate", "-s", "5G", path }
      support.assert_raises(function()
        require("clengine.tensor").load(ctx, path)
      end, path, "limit", cause)
    end
  end)

  it("stays as it was if the data does not suit it", function()
    local one = cl.array("long", { 1 })
    for _, case in ipairs {
      { "a.csv", dense("int", { 1, 1, 1 }, 1), "at most two axes, got the shape {1, 1, 1}" },
      { "a.mtx", dense("int", { 1, 1, 1 }, 1), "at most two axes" },
      { "a.csv", { type = "cfloat", shape = {}, array = cl.array("float2", 1) }, "no complex numbers" },
      { "a.csv", dense("int", { 1, 2 }, 2), "expected 2 for the columns", { names = { "x" } } },
      { "a.csv", dense("int", { 3 }, 2), "does not have its type and shape" },
      { "a.npy", { type = "long", shape = { 1, 1 }, rows = one, columns = one, values = one }, "as .mtx" },
      { "a.png", dense("float", { 1, 1 }, 1), 'cast it to "uchar"' },
      { "a.png", dense("uchar", { 1, 1, 5 }, 5), "1 to 4 channels" },
      { "a.png", dense("uchar", { 1, 1 }, 1), "takes no options", { quality = 5 } },
      { "a.jpg", dense("uchar", { 1, 1 }, 1), "quality", { quality = 0 } },
    } do
      local path = saved(case[1], "old")
      support.assert_raises(function()
        formats.write(path, case[2], case[4])
      end, case[3])
      assert.are.equal("old", support.read(path))
    end
  end)
end)

describe(".npy", function()
  it("keeps booleans and complex numbers both ways, from either byte order", function()
    local folder = support.folder()
    python(
      folder,
      [[
z = random.normal(size=(3, 4)) + 1j * random.normal(size=(3, 4))
for name, a in ("bool", z.real > 0), ("cfloat", z.astype("c8")), ("cdouble", z):
    np.save(name, a); np.save(name + "-big", a.astype(a.dtype.newbyteorder(">")))
    np.save(name + "-F", np.asfortranarray(a.T))]]
    )
    for name, array_type in pairs { bool = "uchar", cfloat = "float2", cdouble = "double2" } do
      local stem = folder .. "/" .. name
      for _, variant in ipairs { "", "-big" } do
        local data = formats.read(stem .. variant .. ".npy")
        assert.are.same(
          { name, array_type, { 3, 4 }, "C" },
          { data.type, data.array.type, data.shape, data.order }
        )
        formats.write(folder .. "/copy.npy", data)
        assert.is_true(support.read(folder .. "/copy.npy") == support.read(stem .. ".npy"), name .. variant)
      end
      local fortran, bytes = formats.read(stem .. "-F.npy"), formats.read(stem .. ".npy").array:tostring()
      assert.are.same({ { 4, 3 }, "F", bytes }, { fortran.shape, fortran.order, fortran.array:tostring() })
      local loaded = package.loaded["clengine.voxels"]
      package.loaded["clengine.voxels"], package.preload["clengine.voxels"] = nil, error
      local unaided = formats.read(stem .. "-big.npy")
      package.loaded["clengine.voxels"], package.preload["clengine.voxels"] = loaded, nil
      assert.are.equal(bytes, unaided.array:tostring())
    end
    support.assert_raises(function()
      require("clengine.volume").load(folder .. "/cfloat.npy")
    end, "complex numbers")
  end)
end)

describe("CSV", function()
  it("rounds as Python does, at ties and at the ends of the range", function()
    local folder = support.folder()
    python(
      folder,
      [[
import decimal, math
decimal.getcontext().prec = 2000
words = "0 -0 nan -inf Infinity 1e999 1e-999 4.9e-324 2.47e-324 2.48e-324 9007199254740993 .5 5. +1E+2 1e23".split()
words += ["0." + "0" * 900 + "1e901", "1" + "0" * 900 + "e-900", "18446744073709551617", "1e" + "9" * 30]
wide = np.frombuffer(random.bytes(8 * 1500), "f8")
for x in [*wide[np.isfinite(wide)], *random.normal(size=9000) * 10.0 ** random.integers(-12, 25, 9000)]:
    tie = (decimal.Decimal(x) + decimal.Decimal(math.nextafter(x, 0))) / 2
    words += [repr(float(x)), f"{x:.6g}", f"{tie:.18e}", f"{tie:.17e}"] + ([f"{tie:e}", f"{tie:.900e}".replace("0e", "1e")] if len(words) < 2000 else [])
open("a.csv", "w").write("\n".join(words)); np.save("a.csv.npy", [float(word) for word in words])]]
    )
    assert_as_oracle(folder .. "/a.csv")
  end)

  it("writes every real type so that NumPy reads the same bits", function()
    local folder = support.folder()
    python(
      folder,
      [[
for name, code in zip("char uchar short ushort int uint long ulong half float double".split(), "bBhHiIqQefd"):
    a = np.frombuffer(random.bytes(6000 * np.dtype(code).itemsize), code).copy()
    if code in "efd":
        a[:3000] = random.normal(size=3000) * 10.0 ** random.integers(-6, 4, 3000)
        a[:4] = -0.0, np.inf, -np.inf, np.nan; a[np.isnan(a)] = np.nan
    else: a[:2] = np.iinfo(code).min, np.iinfo(code).max
    np.save(name, a.reshape(-1, 3))]]
    )
    for _, name in ipairs(REAL_TYPES) do
      formats.write(("%s/%s.csv"):format(folder, name), formats.read(("%s/%s.npy"):format(folder, name)))
    end
    python(
      folder,
      ([[
for name in "%s".split():
    a = np.load(name + ".npy")
    assert np.loadtxt(name + ".csv", a.dtype, delimiter=",").tobytes() == a.tobytes(), name]]):format(
        table.concat(REAL_TYPES, " ")
      )
    )
  end)

  it("writes short digits, and names that come back as names", function()
    local folder = support.folder()
    local function written(name, data, options)
      formats.write(folder .. "/" .. name, data, options)
      return support.read(folder .. "/" .. name)
    end
    local elements = { 0.1, 1500, -2.5e-7, 1e22, 0.001, 12.25 }
    assert.are.equal(
      "0.1\t1500\t-2.5e-7\n1e+22\t0.001\t12.25\n",
      written("a.tsv", dense("float", { 2, 3 }, elements))
    )
    assert.are.equal(
      "0.1 1500\n-2.5e-7 1e+22\n0.001 12.25\n",
      written("a.txt", dense("double", { 3, 2 }, elements))
    )
    assert.are.equal("1\n", written("a.csv", dense("bool", {}, { 1 })))
    assert.are.equal("'=A1\n", written("a.csv", dense("int", { 0 }, 0), { names = { "=A1" } }))
    for _, names in ipairs {
      { "x", "y" },
      { "a, b", 'c "d"\ne' },
      { "2019", "2020" },
      { "#", "n m" },
      { "a b" },
    } do
      for _, name in ipairs { "b.csv", "b.tsv", "b.txt" } do
        written(name, dense("double", { 6 // #names, #names }, elements), { names = names })
        local data = formats.read(folder .. "/" .. name)
        assert.are.same({ names, elements }, { data.names, data.array:totable() })
      end
    end
  end)

  it("reads a table as people save or type it", function()
    local XY = { "x", "y" }
    for _, case in ipairs {
      { "1.5,2\n-3,4000" },
      { "\xEF\xBB\xBF1.5,2\r\n-3,4000\r\n" },
      { "x,y\r1.5,2\r-3,4e3\r", XY },
      { "\n1.5, 2,\n,,\n  \n-3 , 4000,\n\n" },
      { "# made today\n# x y\n1.5 2 # first\n# more\n  -3\t 4000#last\n", XY },
      { "Results 2024\n\nx;y\n(m);[kg]\n1,5;2\n-3;4.000\n", XY },
      { "Run,7,of May\nx,y\n1.5,2\n-3,4000\n", XY },
      { "My results\nx y\n1,5 2\n-3 4000\n", XY },
      { '"x","y"\n"1,5","2"\n"-3","4 000"\n', XY },
      { "sep=|\n150%|$2\n\u{2212}3|4,000.0\n" },
      { ",x,y\n,1.5,2\n,-3,4D3\n", XY },
      { "Item #\ty\n1.5\t2\n-3\t4000\n", { "Item #", "y" } },
      { 'y,name,x\n2,"Lee,\nAnn",1.5\n4000,Flat #3,-3\n', XY, { columns = { "x", 1 } } },
      { 'a,1.5,2\n"b,-3,4000\n', nil, { columns = { 2, 3 } } },
      { "X,y,Y\n1.5,2,0\n-3,4000,0\n", { "X", "y" }, { columns = XY } },
      { "1.5,\n-3,4000\n", nil, { missing = 2 } },
      { "0,1\n1.5,2\n-3,4000\n", { "0", "1" }, { header = true } },
      { "7 8 9\n1.5,2\n-3,4000\n", nil, { skip = 1 } },
      { "1,500;2\n-3;4000\n", nil, { decimal_mark = "," } },
    } do
      local data = formats.read(saved("a.csv", case[1]), case[3])
      assert.are.same(
        { { 1.5, 2, -3, 4000 }, { 2, 2 }, case[2] },
        { data.array:totable(), data.shape, data.names },
        case[1]
      )
    end
    assert.are.same({ 1, 3 }, formats.read(saved("a.csv", "1,2,3")).shape)
    assert.are.same({ 1, 2, 0, 0 }, formats.read(saved("a.csv", "1,2\n,\n"), { missing = 0 }).array:totable())
    assert.are.equal(2.5, formats.read(saved("a.csv", ("1;2\n"):rep(99) .. "1;2,5")).array[200])
    local quotes = saved("a.csv", ("a,1\n"):rep(99) .. '"b,2\n"c",3\n')
    assert.are.same({ 101 }, formats.read(quotes, { columns = { 2 } }).shape)
  end)

  it("names the line and column of a fault", function()
    for _, case in ipairs {
      { "1,2\r\n3\r\n4,5", "line 2: expected 2 cells as in line 1, found 1" },
      { "1 2\n3 4 5\n", "line 2: expected 2 cells" },
      { "x,y\n1,5,2,5\n", "line 2: expected 2 cells as in the header, found 4" },
      { "x,y\n1,2\n\n3,\n", 'line 4, column 2 ("y"): the cell is empty; the option missing' },
      { "1,2\n3,4x\n", 'line 2, column 2: "4x" is not a number' },
      { "1,2\n#N/A,4\n", 'line 2, column 1: "#N/A"' },
      { "NA,NA\n1,2\n", 'line 1, column 1: "NA"' },
      { "name,x\nann,lost\nbob,2\n", "line 2, column 2", { columns = { 2 } } },
      { "x,y\nm,kg\n1,2\n", "give skip = 2" },
      { "id,2019\n1,2\n", "give header = true" },
      { "x,kind\n1,setosa\n", "list the others in the option columns" },
      { 'a,1\n"b\nc",2\nd,e\n', "line 4, column 2", { columns = { 2 } } },
      { "1.234;2\n", "1.234 is ambiguous" },
      { "1.5;2\n1,5;2\n", "with the decimal mark '.'" },
      { "mass\n1,5\n2,25\n", "may be one number or two" },
      { "x,y\n", "no rows of numbers" },
      { "", "no rows of numbers" },
      { "\xFF\xFE1\0", "UTF-16" },
      { "1,2\n", "no column 3", { columns = { 3 } } },
      { "1,2\n", "no header", { columns = { "x" } } },
      { "mass,y\n1,2\n", "did you mean 'mass'", { columns = { "mas" } } },
    } do
      assert_unreadable("a.csv", case[1], case[3], case[2])
    end
  end)
end)

describe("a picture", function()
  local folder
  setup(function()
    folder = support.folder()
    python(
      folder,
      [[
from PIL import Image
y, x = np.mgrid[:21, :34]
whole = Image.fromarray(np.dstack([x * 7, y * 9, x + y * 5, x * y // 3]).astype("u1"))
def save(name, image, mode=None, **options):
    image.save(name, **options)
    np.save(name + ".npy", np.array(Image.open(name).convert(mode) if mode else Image.open(name), "u2" if "16" in name else "u1"))
for mode in "L", "LA", "RGB", "RGBA": save(mode + ".png", whole.convert(mode))
save("P.png", whole.convert("RGB").convert("P"), "RGB"); save("1.png", whole.convert("1"), "L")
save("keyed.png", whole.convert("RGB"), transparency=(0, 0, 0)); save("keyed-L.png", whole.convert("L"), transparency=0)
save("16.png", Image.fromarray((x * y * 99).astype("u2")))
turned = Image.Exif(); turned[274] = 6
save("L.jpg", whole.convert("L")); save("RGB.jpg", whole.convert("RGB"), exif=turned, subsampling=0)
save("progressive.jpg", whole.convert("RGB"), progressive=True)]]
    )
  end)

  it("has PIL's pixels", function()
    for name in ("L LA RGB RGBA P 1 keyed keyed-L 16"):gmatch "%S+" do
      assert_as_oracle(("%s/%s.png"):format(folder, name))
    end
    for name in ("L RGB progressive"):gmatch "%S+" do
      local path = ("%s/%s.jpg"):format(folder, name)
      local data, oracle = formats.read(path), npy.read(path .. ".npy")
      assert.are.same(oracle.shape, data.shape)
      for index = 1, #oracle.array do
        assert.is_true(math.abs(oracle.array[index] - data.array[index]) <= 3, name)
      end
    end
  end)

  it("is written for PIL to read", function()
    for name in ("L LA RGB RGBA"):gmatch "%S+" do
      formats.write(("%s/our-%s.png"):format(folder, name), npy.read(("%s/%s.png.npy"):format(folder, name)))
    end
    formats.write(folder .. "/our.jpeg", npy.read(folder .. "/RGB.png.npy"), { quality = 100 })
    formats.write(folder .. "/mask.png", dense("bool", { 1, 2 }, { 0, 1 }))
    python(
      folder,
      [[
from PIL import Image
for mode in "L", "LA", "RGB", "RGBA": assert np.array_equal(Image.open(f"our-{mode}.png"), np.load(mode + ".png.npy"))
assert abs(np.array(Image.open("our.jpeg"), int) - np.load("RGB.png.npy")).max() <= 4
assert np.array(Image.open("mask.png")).tolist() == [ [0, 255] ] ]]
    )
  end)

  it("is refused with the cause if it is cut, damaged or promises too much", function()
    local png, jpeg = support.read(folder .. "/L.png"), support.read(folder .. "/L.jpg")
    for _, whole in ipairs { png, jpeg } do
      for length = 8, #whole - 1, 7 do
        assert_unreadable("a.png", whole:sub(1, length), nil, "truncated")
      end
    end
    local function patched(contents, position, bytes)
      return contents:sub(1, position - 1) .. bytes .. contents:sub(position + #bytes)
    end
    local function png_of(side)
      local changed = patched(png, 17, (">I4I4"):pack(side, side))
      return patched(changed, 30, (">I4"):pack(codecs.crc32(changed:sub(13, 29))))
    end
    local frame, huffman = jpeg:find "\xFF\xC0", jpeg:find "\xFF\xC4"
    for contents, cause in pairs {
      [png_of(100000)] = "100000x100000 pixels, over the limit",
      [png_of(9000)] = "far more than its bytes could hold",
      [png_of(40)] = "cannot be decoded",
      [png_of(0)] = "its header cannot be read",
      [patched(png, 50, "damage")] = 'checksum of its chunk "IDAT"',
      [patched(jpeg, frame + 5, "\x20\0\x20\0")] = "far more than its bytes could hold",
      [patched(jpeg, frame + 1, "\xC9")] = "arithmetic",
      [patched(jpeg, huffman + 19, "\xFF\xFF")] = "bad Huffman table",
      ["GIF89a"] = "not a PNG or a JPEG",
      [""] = "empty",
    } do
      assert_unreadable("a.jpg", contents, nil, cause)
    end
  end)
end)

describe("Matrix Market", function()
  it("agrees with SciPy both ways, for every layout, field and symmetry", function()
    local folder = support.folder()
    local names = python(
      folder,
      [[
import scipy.io, scipy.sparse
for field in "real", "integer", "complex", "pattern":
    for symmetry in "general", "symmetric", "skew-symmetric", "hermitian":
        if symmetry == "hermitian" and field != "complex" or symmetry == "skew-symmetric" and field == "pattern": continue
        a = random.integers(-3, 4, (5, 4 if symmetry == "general" else 5))
        a = a * {"real": 0.37, "complex": 0.3 + 0.7j}.get(field, 1)
        if symmetry != "general": a = a + {"symmetric": a.T, "skew-symmetric": -a.T, "hermitian": a.conj().T}[symmetry]
        for layout in ["sparse"] + ["dense"] * (field != "pattern"):
            name = f"{field}-{symmetry}-{layout}.mtx"
            scipy.io.mmwrite(name, scipy.sparse.coo_matrix(a) if layout == "sparse" else a, "a note", field, None, symmetry)
            if name == "complex-skew-symmetric-dense.mtx":  # some SciPy versions write a diagonal that none reads
                entries = "".join(f"{z.real!s} {z.imag!s}\n" for z in a.T[np.triu_indices(5, 1)])
                open(name, "w").write("%%MatrixMarket matrix array complex skew-symmetric\n5 5\n" + entries)
            print(name)]]
    )
    for name in names:gmatch "%S+" do
      local data = formats.read(folder .. "/" .. name)
      assert.are.equal(name:find "complex" and "cdouble" or "double", data.type)
      assert.are.equal(name:find "sparse" and "long" or nil, data.rows and data.rows.type)
      if data.array then
        npy.write(("%s/%s.npy"):format(folder, name), data)
        local array = data.order == "F" and npy.read(("%s/%s.npy"):format(folder, name)).array
        for index = 0, array and #array - 1 or -1 do
          data.array[index + 1] = array[index % 4 * 5 + index // 4 + 1]
        end
        data.order = "C"
      end
      formats.write(folder .. "/our-" .. name, data)
    end
    python(
      folder,
      ([[
import scipy.io
for name in """%s""".split():
    theirs, ours = scipy.io.mmread(name), scipy.io.mmread("our-" + name)
    if "sparse" in name: assert ours.nnz == theirs.nnz and np.array_equal(ours.toarray(), theirs.toarray()), name
    else: assert np.array_equal(ours, theirs) and np.array_equal(np.load(name + ".npy"), theirs), name]]):format(
        names
      )
    )
  end)

  it("takes comments, blank lines and any line ends", function()
    local contents =
      "\xEF\xBB\xBF%%MatrixMarket MATRIX Coordinate Real General\r\n%\r\n\r\n 2 3 2\r\n2\t3 1.5 % a\r\n\r\n%\r\n1 1 -2"
    local data = formats.read(saved("a.mtx", contents))
    assert.are.same(
      { { 2, 3 }, { 2, 1 }, { 3, 1 }, { 1.5, -2 } },
      { data.shape, data.rows:totable(), data.columns:totable(), data.values:totable() }
    )
  end)

  it("names the line of a fault", function()
    for contents, cause in pairs {
      ["coordinate real general\n2 3 1\n3 1 5\n"] = 'line 3: expected a row from 1 to 2, got "3"',
      ["coordinate real general\n2 3 1\n%\n1 0 5\n"] = "line 4: expected a column from 1 to 3",
      ["coordinate real general\n2 3 1\n1.5 1 5\n"] = "line 3: expected a row",
      ["coordinate real general\n2 3 1\n1 1 five\n"] = 'line 3: expected a number, got "five"',
      ["coordinate complex general\n2 3 1\n1 1 5.000\n"] = "line 3: expected 4 numbers",
      ["coordinate real general\n2 3 2\n1 1 5.00000000\n"] = "promise 2 entries, and the file has 1",
      ["coordinate pattern general\n2 3 1\n1 1\n2 2\n"] = "promise 1 entries, and the file has 2",
      ["coordinate real general\n2 3 99999999999\n1 1 5\n"] = "99999999999 entries cannot fit",
      ["coordinate real general\n0 0 1\n1 1 5\n"] = "an empty matrix has no entries",
      ["array real symmetric\n4294967296 4294967296\n1\n"] = "cannot fit",
      ["array real symmetric\n2 3\n"] = "not square",
      ["array real general\n2 -3\n"] = "line 2: expected the numbers of rows and columns",
      ["array pattern general\n"] = "cannot be a pattern",
      ["array real upper\n"] = 'got "upper"',
      ["array real general\n% only\n"] = "ends before the line of its sizes",
      ["\n"] = "not a Matrix Market matrix",
    } do
      assert_unreadable("a.mtx", "%%MatrixMarket matrix " .. contents, nil, cause)
    end
  end)
end)

describe("clengine.codecs", function()
  it("refuses sizes that its arrays do not have", function()
    local two = cl.array("double", 2)
    local layout = { start = 1, line = 1, width = 1, targets = { 2 }, limits = {} }
    for _, case in ipairs {
      { "expected more doubles", codecs.entries, two, 1, 1 },
      { "expected more doubles", codecs.unpack_triangle, two, 2, 1, 1, 1 },
      { "not as long as the table", codecs.format, "", ",", 3, 1, 1, two },
      { "does not divide the lines", codecs.format, "", ",", 2, 1, 0, two },
      { "a target is out of range", codecs.scan, "1", layout },
    } do
      support.assert_raises(function()
        case[2](table.unpack(case, 3))
      end, case[1])
    end
  end)
end)
