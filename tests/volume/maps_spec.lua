-- MGH against nibabel, and MRC against mrcfile's voxels and gemmi's cell.
local json = require "dkjson"
local support = require "support"
local volume = require "clengine.volume"

local folder = support.folder()
local REAL = { support.data "stacks/EMD-3001.map", support.data "stacks/anatomical.mgz" }
local made = support.run(
  { "/usr/bin/python3", support.root .. "/tests/volume/maps.py", table.unpack(REAL) },
  { folder = folder }
)

-- A copy with other bytes at some offsets.
local function patched(name, changes)
  local bytes = support.read(folder .. "/" .. name)
  for offset, part in pairs(changes) do
    bytes = bytes:sub(1, offset) .. part .. bytes:sub(offset + #part + 1)
  end
  return support.write(support.folder() .. "/" .. name, bytes)
end

local function word(value)
  return ("<i4"):pack(value)
end

describe("an MGH or MRC file", function()
  if made.errors:find "No module named" then return pending "needs nibabel, mrcfile and gemmi" end
  assert.are.equal(0, made.status, made.errors)
  if not REAL[1] then pending(support.NO_DATA) end

  for name, truth in pairs(json.decode(made.output)) do
    it("has its true voxels and place: " .. name:match "[^/]*$", function()
      local is_map, count = not name:find "%.mg[hz]", 0
      volume.each(name:find "^/" and name or folder .. "/" .. name, nil, function(one)
        assert.are.same({ truth.dims, {}, is_map and "Å" or nil }, { one.dims, one.warnings, one.unit })
        for cell = 0, 11 do
          local row, column = cell // 4 + 1, cell % 4 + 1
          assert.is_near(truth.affine[row][column], one.affine[row][column], 1e-5 * one.spacing[1])
        end
        for _, value in ipairs(one.voxels:totable()) do
          count = count + 1
          if math.abs(value - truth.values[count]) > 1e-9 then
            assert.are.equal(truth.values[count], value)
          end
        end
      end)
      assert.are.equal(#truth.values, count)
    end)
  end

  it("warns of what it assumes or leaves out", function()
    for _, case in ipairs {
      { patched("uint8.mgh", { [28] = "\0\0" }), "orientation is unknown", "orientation", "LSP" },
      { patched("int8.mrc", { [40] = ("\0"):rep(12) }), "spacing is unknown; taking 1 mm", "unit", "px" },
      { patched("int8.mrc", { [48] = word(0) }), "taking 1.5 Å", "unit", "Å" },
      { patched("int8.mrc", { [76] = ("<ff"):pack(0, 255) }), "as unsigned" },
      { patched("int8.mrc", { [96] = word(1) }), "LSKFLG" },
      { patched("mirrored.map", { [196] = ("<f"):pack(99) }), "ORIGIN and its NSTART disagree" },
    } do
      local loaded = volume.load(case[1])
      support.assert_contains(loaded.warnings[1], case[2])
      assert.are.equal(case[4], case[3] and loaded[case[3]])
    end
  end)

  it("follows IMOD's flags", function()
    for flags, expected in pairs { [0] = { 206, -8e-7 }, [5] = { -50, 8e-7 } } do
      local loaded =
        volume.load(patched("int8.mrc", { [152] = "IMOD" .. word(flags), [196] = ("<f"):pack(8) }))
      assert.are.same(expected, { loaded.voxels[1], loaded.affine[1][4] })
    end
  end)

  it("is read in the byte order that makes sense, whatever its stamp", function()
    assert.are.equal(-13, volume.load(patched("big.rec", { [212] = "DD" })).voxels[2])
  end)

  it("is refused with its cause", function()
    for cause, path in pairs {
      ["version 1"] = patched("uint8.mgh", { [3] = "\2" }),
      ["type 6"] = patched("uint8.mgh", { [23] = "\6" }),
      ["impossible size 5x4x3x0"] = patched("uint8.mgh", { [19] = "\0" }),
      ["promises 824 bytes"] = patched("uint8.mgh", { [19] = "\9" }),
      ["3 of the header's 1024 bytes"] = support.write(folder .. "/short.mrc", "abc"),
      ["not an MRC"] = support.write(folder .. "/text.map", ("words "):rep(200)),
      ["mode 4"] = patched("int8.mrc", { [12] = word(4) }),
      ["axis order is 2, 2, 3"] = patched("int8.mrc", { [64] = word(2) }),
      ["impossible size -1"] = patched("int8.mrc", { [92] = word(-1) }),
      ["truncated"] = patched("int8.mrc", { [92] = word(82) }),
      ["impossible spacing or direction"] = patched("int8.mrc", { [52] = ("<fff"):pack(10, 10, 170) }),
      ["no stack of volumes of 4"] = patched("stack.mrcs", { [36] = word(4) }),
    } do
      support.assert_raises(function()
        volume.load(path)
      end, path, cause)
    end
  end)
end)
