-- Real files against the values that pydicom, nibabel, teem and VTK found in them.
local cl = require "clengine"
local support = require "support"
local text = require "clengine.text"
local volume = require "clengine.volume"

local function numbers(cell)
  local list = {}
  for word in cell:gmatch "[^x]+" do
    list[#list + 1] = tonumber(word)
  end
  return list
end

local function assert_close(expected, found, what)
  assert.is_true(
    math.abs(found - expected) <= 1e-5 * math.abs(expected) + 1e-9,
    ("%s: expected %s, got %s"):format(what, expected, found)
  )
end

local function rows(path)
  local names, list = nil, {}
  for _, line in text.lines(text.read(path)) do
    local cells, row = text.cells(line, "\t"), {}
    for position, name in ipairs(names or {}) do
      row[name] = cells[position]
    end
    list[#list + 1], names = row.file and row or nil, names or cells
  end
  return list
end

describe("a real scan", function()
  local manifest = support.data "volumes/MANIFEST.tsv"
  if not manifest then return pending(support.NO_DATA) end

  for _, row in ipairs(rows(manifest)) do
    it(row.file .. " gives its true values, or says why it is no volume", function()
      local path, options =
        support.data("volumes/" .. row.file), { series = row.notes:match "series ([%d.]+)" }
      local context <close> = cl.context()
      local dims = numbers(row.dims)
      local fault = #dims == 1 and "1-D" or row.notes:find "MIXED" and "mixed orientations"
      if fault then
        return support.assert_raises(function()
          volume.describe(context, path, options)
        end, row.file, fault)
      end
      local found = volume.describe(context, path, options)
      assert.are.same(
        { table.move(dims, 1, #dims, 1, { 1, 1, 1 }), row.stored_type },
        { found.dims, found.type }
      )
      for axis, spacing in ipairs(numbers(row.spacing)) do
        assert_close(spacing, found.spacing[axis], "spacing")
      end
      for _, name in ipairs { "min", "max", "mean" } do
        assert_close(tonumber(row[name]), found[name], name)
      end
      if row.axcodes == "-" then
        support.assert_contains(table.concat(found.warnings), "orientation is unknown")
      else
        assert.are.equal(row.axcodes, found.orientation)
      end
      assert.are.equal(row.reader:find "pydicom" and row.notes:match "^%u+", found.modality)
      volume.load(path, options).voxels:close()
    end)
  end

  it("in a mosaic unpacks to one volume, whatever its transfer syntax", function()
    local first = volume.load(support.data "volumes/dicom/syntaxes/1_explicit.dcm")
    assert.are.same({ 64, 64, 35 }, first.dims)
    -- From nibabel's MosaicWrapper: the affine in RAS, and two voxels.
    for row, expected in ipairs { 104, 144.86809, -62.68517 } do
      assert_close(expected, first.affine[row][4], "origin")
    end
    assert_close(3.57894, first.affine[3][3], "slice step")
    assert.are.same(
      { 28, 1141 },
      { first.voxels[(10 * 64 + 20) * 64 + 31], first.voxels[(30 * 64 + 40) * 64 + 26] }
    )
    for index = 2, 9 do
      local other = volume.load(support.data "volumes/dicom/syntaxes", { index = index })
      assert.is_true(first.voxels:tostring() == other.voxels:tostring())
    end
  end)
end)
