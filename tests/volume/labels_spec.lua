local label_table = require "clengine.volume.label_table"
local nifti = require "support.nifti"
local support = require "support"
local volume = require "clengine.volume"

local folder = support.folder()
local NAMES = { "liver", [7] = "rib 2" }
local COLOURS = { { 1, 1, 0, 0.2 }, { 7, 0, 0.4, 1 } }

local function read(contents, name)
  return label_table.read(support.write(folder .. "/" .. (name or "table.txt"), contents))
end

describe("a label table", function()
  for format, contents in pairs {
    FreeSurfer = "#No. Name R G B A\n0 Unknown 0 0 0 0\n\n1\tliver   255 0\t51 0\n7 rib 2 0 102 255 0 # new\n",
    ["ITK-SNAP"] = '# IDX\n  0 0 0 0 0 0 0 "Clear Label"\n  1 255 0 51 0.5 1 1 "liver"\n  7 0 102 255 1 1 0 "rib 2"',
    FSLeyes = "1 1.0 0.0 0.2 liver\n7 0.0 0.4 1.0 rib 2\n",
    ["Slicer's CSV"] = 'LabelValue,Name,Color_R,Color_G,Color_B,Color_A\n1,liver,255,0,51,255\n7,"rib 2",0,102,255,255',
    BIDS = "index\tname\tabbreviation\tcolor\n1\tliver\tL\t#FF0033\n7\trib 2\tn/a\t#0066ff\n",
    ["columns in another order"] = "color,name,index\n#ff0033,liver,1\n#0066ff,rib 2,7",
    ["a spreadsheet"] = "\u{FEFF}Organs, 2024;;\r\n;;\r\nNAME;Colour;ID\r\nliver;#ff0033;1\r\n;;\r\nrib 2;#0066ff;7\r\n",
  } do
    it("has names and colours from " .. format, function()
      assert.are.same({ { names = NAMES, colours = COLOURS }, {} }, { read(contents) })
    end)
  end

  it("may have names alone", function()
    for _, contents in ipairs {
      "My labels\n1 liver\n7 rib 2\n",
      "1,liver\n7, rib 2",
      "label name\n1\tliver\n7\trib 2",
      '<atlas><type>Label</type><label index="1">liver</label><label index="7">rib 2</label></atlas>',
      '<atlas><type>Probabilistic</type><label index="0">liver</label><label index="6">rib 2</label></atlas>',
    } do
      assert.are.same({ { names = NAMES, colours = {} }, {} }, { read(contents) })
    end
  end)

  it("tells MRIcron's codes from numbers in names, and warns in doubt", function()
    local coded = "1 Insula_L 3001\r\n2 Insula_R 3002\r\n\r\n"
    local found, warnings = read(coded, "atlas.nii.txt")
    assert.are.same({ { "Insula_L", "Insula_R" }, {} }, { found.names, warnings })
    support.assert_contains(select(2, read(coded))[1], "taken for a code")
    assert.are.same({ "Area 4", "Area 6" }, read("1 Area 4\n2 Area 6").names)
    support.assert_contains(select(2, read "1 a\n1 b")[1], "line 2: label 1 is on line 1 too")
    support.assert_contains(select(2, read "l,a\n2,b")[1], 'line 1: "l,a" does not start with')
  end)

  it("is refused with the line and the cause", function()
    for contents, cause in pairs {
      ["1 a 1 2 3\n2 b 1 2"] = "line 2: expected red, green and blue",
      ["1 a 1 2 300"] = 'line 1: expected blue from 0 to 255, got "300"',
      ["1 a\nb"] = "line 2: expected a label's number",
      ["id,name,r,g,b\nn/a,a,1,2,3"] = "line 2: expected a whole number",
      ["1,a\n#REF!,b"] = "line 2: expected a label's number",
      ["1.5 a"] = "line 1: expected a whole number",
      ["1,lobe, upper"] = "line 1: the name could be any of 2 cells",
      ["id,name\n1,lobe, upper"] = "line 2: 3 cells under 2 headings",
      ["id,color\n1,#12"] = "line 2: expected a colour",
      ["1 caf\xE9"] = "line 1: the name has a character in another encoding",
      ["# nothing"] = "has no labels",
      [("x"):rep(5000)] = "longer than 4096 bytes",
      [("\n"):rep((4 << 20) + 1)] = "larger than the limit",
    } do
      support.assert_raises(function()
        read(contents)
      end, "table.txt", cause)
    end
  end)
end)

describe("a volume's own labels", function()
  local XML = [=[<CaretExtension><LabelTable><Label Key="0" Red="1" Green="1" Blue="1">???</Label>
    <!-- <Label Key="3">gone</Label> -->
    <Label Key="1" Red="1" Green="0" Blue="0.2" Alpha="1"><![CDATA[a &amp; <b>]]></Label>
    <Label Blue='1' Green='0.4' Red='0' Key='7'> c &amp; &#233;&#xE9; </Label></LabelTable></CaretExtension>]=]

  local function scan(extensions, big_endian)
    local options =
      { dims = { 2, 2, 1 }, values = { 0, 1, 7, 1 }, extensions = extensions, big_endian = big_endian }
    return nifti.write(folder .. "/labels.nii", options)
  end

  it("come from a NIfTI extension, also when streamed or downsampled", function()
    for _, order in ipairs { "<", ">" } do
      local path = scan((order .. "i4i4c8 i4i4c504"):pack(16, 6, "comment", 512, 30, XML), order == ">")
      local stream = volume.stream(path)
      stream:each_slab(function() end)
      for _, found in ipairs { volume.load(path), stream, volume.load(path, { downsample = 2 }) } do
        assert.are.same({ "a &amp; <b>", [7] = "c & éé" }, found.label_names)
        assert.are.same(COLOURS, found.label_colours)
      end
    end
  end)

  it("are absent if the extension is damaged", function()
    for size, xml in pairs { [0] = XML, [-16] = XML, [1 << 30] = XML, [512] = XML:sub(1, 50) } do
      local found = volume.load(scan(("<i4i4c504"):pack(size, 30, xml)))
      assert.are.same({ { 0, 1, 7, 1 } }, { found.voxels:totable(), found.label_names, found.label_colours })
    end
  end)

  it("come from TotalSegmentator", function()
    local path = support.data "figures/organs.nii.gz"
    if not path then return pending(support.NO_DATA) end
    local found = volume.load(path)
    assert.are.same({ "liver", { 5, 0, 1, 1 } }, { found.label_names[5], found.label_colours[5] })
  end)

  it("come from each layer of 3D Slicer's segmentation", function()
    local path = support.write(
      folder .. "/layers.seg.nrrd",
      table.concat({
        "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 2 2 2 2\nspace: RAS\nencoding: ascii",
        "space directions: none (9,0,0) (0,9,0) (0,0,9)\nkinds: list domain domain domain",
        "Segment0_Name:=left lung\nSegment0_Color:=1 1 0\nSegment0_LabelValue:=2\nSegment0_Layer:=0",
        "Segment1_Name:=tumour\nSegment1_LabelValue:=1\nSegment1_Layer:=1\n",
        ("2 1\n"):rep(8),
      }, "\n")
    )
    assert.are.same({ [2] = "left lung" }, volume.load(path, { downsample = 2 }).label_names)
    assert.are.same({ "tumour" }, volume.load(path, { index = 2 }).label_names)
  end)
end)
