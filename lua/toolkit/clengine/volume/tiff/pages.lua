--- The pages of a TIFF file: their list, the checks that they can be read, and their pixels.
local file = require "clengine.volume.file"
local errors = require "clengine.errors"
local grid = require "clengine.volume.grid"

local pages = {}

--- engine/modules/tiff/pages.c makes these.
---@class clengine.TiffPage
---@field path string
---@field number integer from 1
---@field directory integer its offset
---@field shift integer? how far its pixels lie after those that the directory points to
---@field width integer
---@field height integer
---@field samples integer in a pixel
---@field bits integer in a sample
---@field format integer the tag SampleFormat
---@field photometric integer
---@field bytes number once decoded
---@field start integer? the offset of its pixels, if they are uncompressed and in one piece
---@field [string] any the first page also has the file's description, resolution and palette

local MOST_PAGES = 1000000
--- From here the pages are counted before more are listed, which takes many times as long.
local MANY_PAGES = 10000
local MOST_DESCRIPTION_BYTES = 64 << 20

--- How many times smaller the data can be, by the tag Compression. Zstandard's ratio serves for the rest.
local BEST_RATIOS = { [1] = 1, [8] = file.BEST_DEFLATE_RATIO, [32946] = file.BEST_DEFLATE_RATIO }
local BEST_RATIO = 1 << 15

local FORMATS = { "uint", "int", "float", "uint", "complex int", "complex float" }
local JPEG_2000, JPEG_XR, JPEG_XL = "JPEG 2000", "JPEG XR", "JPEG XL"
-- stylua: ignore
local CODECS = {
  [22610] = JPEG_XR, [33003] = JPEG_2000, [33004] = JPEG_2000, [33005] = JPEG_2000, [34712] = JPEG_2000,
  [34933] = "PNG", [34934] = JPEG_XR, [50002] = JPEG_XL, [52546] = JPEG_XL,
}

---@return any
local function native()
  return errors.require_optional("clengine.tiff", "TIFF reader", "libtiff-dev")
end

---@param page clengine.TiffPage
---@param fault string
local function refuse_as_damaged(page, fault)
  file.refuse(page.path, "page %d is damaged: %s", page.number, fault)
end

--- All of a file's pages, each of which lies within it.
---@param path string
---@return clengine.TiffPage[]
function pages.list(path)
  local list, least_size = {}, 0
  for page in native().pages(path) do
    page.path, page.number = path, #list + 1
    list[page.number] = page
    if page.fault then refuse_as_damaged(page, page.fault) end
    if page.is_truncated then file.refuse(path, "the file is truncated: page %d is cut short", #list) end
    if #list == MANY_PAGES and native().count(path) > MOST_PAGES then
      file.refuse(path, "it has more than %d pages", MOST_PAGES)
    end
    least_size = least_size
      + page.bytes / (not page.is_sparse and BEST_RATIOS[page.compression] or BEST_RATIO)
  end
  if least_size > list[1].file_size then
    file.refuse(path, "its pages promise more pixels than its %d bytes can hold", list[1].file_size)
  end
  if #list[1].description > MOST_DESCRIPTION_BYTES then
    file.refuse(path, "its description is longer than %d MiB", MOST_DESCRIPTION_BYTES >> 20)
  end
  return list
end

--- The pages that are no thumbnails, lower resolutions or masks, unless there are only such.
---@param list clengine.TiffPage[]
---@return clengine.TiffPage[]
function pages.primary(list)
  local primary = {}
  for _, page in ipairs(list) do
    if not page.is_auxiliary then primary[#primary + 1] = page end
  end
  return primary[1] and primary or list
end

--- So many images. Past 4 GB, ImageJ gives only the first a directory, and the rest follow its pixels.
---@param list clengine.TiffPage[]
---@param count number
---@param warnings string[]
---@return clengine.TiffPage[]
function pages.take(list, count, warnings)
  local first = list[1]
  if count < #list then
    table.insert(
      warnings,
      ("its description covers %d of its %d pages; leaving out the rest"):format(count, #list)
    )
  end
  if count <= #list then return table.move(list, 1, math.floor(count), 1, {}) end
  local is_contiguous = #list == 1 and first.start and first.bytes > 0
  local held = is_contiguous and (first.file_size - first.start) // first.bytes or #list
  if count > held then
    file.refuse(first.path, "its description promises %.15g images, but it holds %d", count, held)
  end
  if count > MOST_PAGES then file.refuse(first.path, "it has more than %d pages", MOST_PAGES) end
  local taken, like_first = { first }, { __index = first }
  for index = 1, math.floor(count) - 1 do
    taken[index + 1] = setmetatable({ shift = index * math.floor(first.bytes) }, like_first)
  end
  return taken
end

---@param page clengine.TiffPage
---@return string such as "uint12"
local function type_name(page)
  return (FORMATS[page.format] or "unknown") .. page.bits
end

---@param page clengine.TiffPage
---@return string
local function summarise(page)
  local samples = page.samples > 1 and page.samples .. " x " or ""
  return ("%dx%d of %s%s"):format(page.width, page.height, samples, type_name(page))
end

--- Refuses pages that cannot be decoded, or that make no stack.
---@param list clengine.TiffPage[]
---@param warnings string[]
---@return string element
function pages.check(list, warnings)
  local first, is_sparse, turned = list[1], false, nil
  local expected = summarise(first)
  for _, page in ipairs(list) do
    if page.lacks_codec then
      local codec = CODECS[page.compression] or ("the unknown codec " .. page.compression)
      file.refuse(page.path, "page %d is compressed with %s, which libtiff cannot decode", page.number, codec)
    end
    if page.has_depth then file.refuse(page.path, "its pages have an ImageDepth, which is not supported") end
    local found = summarise(page)
    if found ~= expected or page.photometric ~= first.photometric then
      local other = page.path == first.path and "page " .. first.number or first.path
      local cause = found == expected and "has another photometric interpretation than " .. other
        or ("is %s, but %s is %s"):format(found, other, expected)
      file.refuse(page.path, "page %d %s", page.number, cause)
    end
    is_sparse, turned = is_sparse or page.is_sparse, turned or page.orientation > 1 and page.orientation
  end
  if is_sparse then table.insert(warnings, "some strips or tiles were never written; taking them as 0") end
  if turned then
    table.insert(
      warnings,
      ("its Orientation of %d is not applied, so it may be mirrored or turned"):format(turned)
    )
  end
  local is_packed = FORMATS[first.format] == "uint" and first.bits < 16
  return is_packed and (first.bits <= 8 and "uchar" or "ushort")
    or grid.ELEMENTS[type_name(first)]
    or file.refuse(first.path, "its samples are %s, which is not supported", type_name(first))
end

--- Fills a zeroed array with one sample of each page.
---@param list clengine.TiffPage[] alike
---@param sample integer from 0
---@param voxels clengine.Array
function pages.read(list, sample, voxels)
  local failed, fault = native().read(voxels, list[1].width, list[1].height, sample, list)
  if failed then refuse_as_damaged(list[failed], fault) end
end

return pages
