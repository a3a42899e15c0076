--- The time and memory of the readers and of figures at a usual size and at ten times that, by what is counted.
local cl = require "clengine"
local dicom = require "support.dicom"
local growth = require "bench.growth"
local harness = require "bench.harness"
local json = require "clengine.json"

local SIDE = 32
local SLICE = ("\1"):rep(SIDE * SIDE)
--- Start-up is a small part of these runs, so what grows in proportion comes close to ten.
local MOST_GROWTH = { time = 15, memory = 10 }
local LOAD = "require('clengine.volume').load(%q)"

---@param path string
---@param contents string
---@return string path
local function write(path, contents)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(contents))
  return path
end

--- A plain stack, with each page's pixels before its directory.
---@param pages integer
---@return string
local function tiff(pages)
  local pieces, start = { ("<c4I4"):pack("II*\0", 8 + #SLICE) }, 8
  for page = 1, pages do
    local tags = { 256, SIDE, 257, SIDE, 258, 8, 262, 1, 273, start, 279, #SLICE }
    local directory = ("<I2"):pack(#tags // 2)
    for position = 1, #tags, 2 do
      directory = directory .. ("<I2I2I4I4"):pack(tags[position], 4, 1, tags[position + 1])
    end
    start = start + #SLICE + #directory + 4
    pieces[page + 1] = SLICE .. directory .. ("<I4"):pack(page < pages and start + #SLICE or 0)
  end
  return table.concat(pieces)
end

---@param count integer
---@param name string with %d for the number, from 0
---@param contents string
---@return string folder
local function numbered_files(count, name, contents)
  local folder = harness.folder()
  for number = 0, count - 1 do
    write(folder .. "/" .. name:format(number), contents)
  end
  return folder
end

--- For each thing that is counted, the Lua code that handles so many.
---@type table<string, fun(count: integer): string>
local code_for = {}

function code_for.pages(count)
  return LOAD:format(write(harness.folder() .. "/stack.tif", tiff(count)))
end

function code_for.files(count)
  return LOAD:format(numbered_files(count, "z%d.tif", tiff(1)))
end

function code_for.chunks(count)
  local folder = numbered_files(count, "%d.0.0", SLICE)
  local array =
    { shape = { count, SIDE, SIDE }, chunks = { 1, SIDE, SIDE }, zarr_format = 2, dtype = "|u1", order = "C" }
  write(folder .. "/.zarray", json.encode(array))
  return LOAD:format(folder)
end

function code_for.segments(count)
  local frames, values = {}, cl.array("uchar", SLICE):totable()
  for number = 1, count do
    frames[number] = { position = { 0, 0, number // 10 }, segment = number % 10 + 1, values = values }
  end
  local file = { columns = SIDE, rows = SIDE, bits = 8, unsigned = true, frames = frames }
  file.extra = { { 0x00620001, "CS", "FRACTIONAL" } }
  return LOAD:format(dicom.write(harness.folder() .. "/seg.dcm", file))
end

function code_for.labels(count)
  local lines = {}
  for label = 1, count do
    lines[label] = ("%d region_%d 221 130 %d 0\n"):format(label, label, label % 256)
  end
  local path = write(harness.folder() .. "/labels.txt", table.concat(lines))
  return ("require('clengine.volume.label_table').read(%q)"):format(path)
end

function code_for.panels(count)
  return ([[
    local panels, pixels = {}, require("clengine").array("uchar4", 64 * 64)
    for index = 1, %d do panels[index] = { width = 1, height = 1 } end
    local page = require("clengine.figure").new { panels = panels }
    for index in ipairs(panels) do page:draw(index, { pixels = pixels, width = 64, height = 64 }, { caption = "a" }) end
    page:encode "png"]]):format(count)
end

function code_for.field(millions)
  return ([[
    local side = math.floor(1000 * %d ^ 0.5)
    local values = require("clengine").array("float", side * side)
    require("clengine.figure").field(values, { size = { side, side } }):encode "png"]]):format(millions)
end

function code_for.movie(count)
  return ([[
    local film = require("clengine.movie").open %q
    for frame = 1, %d do film:add { pixels = string.char(frame %% 256):rep(1 << 18), width = 256, height = 256 } end
    film:finish()]]):format(harness.folder() .. "/film.mp4", count)
end

return function()
  for _, row in ipairs {
    { "%s pages of a TIFF", 2000, code_for.pages },
    { "%s TIFF files in a folder", 500, code_for.files },
    { "%s chunks of a Zarr", 2000, code_for.chunks },
    { "%s frames of a DICOM segmentation", 300, code_for.segments },
    { "%s lines of a label table", 1500, code_for.labels },
    { "%s panels of a figure", 50, code_for.panels },
    { "%s million values of a field", 1, code_for.field },
    { "%s frames of a movie", 36, code_for.movie },
  } do
    growth.measure(row[1], row[2], function(count)
      return { harness.clengine, "-e", row[3](count) }
    end, MOST_GROWTH)
  end
end
