--- TIFF stacks, and folders of slices. A dialect says which page holds each plane, and libtiff decodes it.
local affine = require "clengine.volume.affine"
local file = require "clengine.volume.file"
local folder = require "clengine.volume.tiff.folder"
local grid = require "clengine.volume.grid"
local pages = require "clengine.volume.tiff.pages"
local palette = require "clengine.volume.tiff.palette"
local series = require "clengine.volume.series"
local units = require "clengine.volume.tiff.units"

local tiff = {}

---@class clengine.TiffAxis
---@field name "Z"|"C"|"T" axes of one name are merged
---@field size integer

--- What a dialect makes of a file's pages.
---@class clengine.TiffStack
---@field planes clengine.TiffPage[]
---@field axes clengine.TiffAxis[]? of `planes`, fastest first; by default they are slices
---@field spacing number[]? in mm, with nil where it is unknown
---@field default_depth number? in mm, for slices whose spacing is unknown
---@field is_descending boolean? whether z falls from slice to slice
---@field origin number[]? the voxel that lies at 0, with nil for 0
---@field channels clengine.Channel[]? along the axis C
---@field slope number?
---@field intercept number?

---@type { recognises: (fun(description: string): boolean), stack: fun(list: clengine.TiffPage[], warnings: string[], is_slice: boolean?): clengine.TiffStack }[]
local DIALECTS = {
  (require "clengine.volume.tiff.imagej"),
  (require "clengine.volume.tiff.ome"),
  (require "clengine.volume.tiff.shaped"),
}

--- Vendors' tags, which hold axes and spacing.
local VENDORS = { [33629] = "MetaMorph STK", [34362] = "Olympus FluoView", [34412] = "Zeiss LSM" }

local MIN_IS_WHITE, RGB, PALETTE = 0, 2, 3
local COLOUR_SPACES = { [4] = "a mask", [5] = "CMYK", [6] = "YCbCr", [8] = "Lab", [9] = "Lab", [10] = "Lab" }

--- A resolution in inches is nearly always a printer's.
local CENTIMETRE = 3

--- Each unit that sizes are shown in, in mm, and the voxel size from which it serves.
---@type any[][]
local SHOWN_UNITS = { { "mm", 1, 0.1 }, { "µm", 1e-3, 1e-5 }, { "Å", 1e-7, 0 } }

--- Decoding cannot be interrupted, so it goes in batches of about this many voxels.
local BATCH_VOXELS = 1 << 26

local MOST_CHANNELS = 1 << 16

---@param path string
---@param warnings string[]
---@param is_slice boolean?
---@return clengine.TiffStack
---@return clengine.TiffPage head the page with the file's metadata
local function open_file(path, warnings, is_slice)
  local list = pages.list(path)
  local head = list[1]
  for _, dialect in ipairs(DIALECTS) do
    if dialect.recognises(head.description) then return dialect.stack(list, warnings, is_slice), head end
  end
  for tag, vendor in pairs(VENDORS) do
    local warning = "its %s metadata are not read, so planes may be missing or mixed; convert it to OME-TIFF"
    if head.tags[tag] then table.insert(warnings, warning:format(vendor)) end
  end
  return { planes = pages.primary(list) }, head
end

--- The first file speaks for all.
---@param paths string[]
---@param warnings string[]
---@param on_progress fun(done: integer, total: integer, noun: string)?
---@return clengine.TiffStack
---@return clengine.TiffPage head
local function open_slices(paths, warnings, on_progress)
  local stack, head = open_file(paths[1], warnings, #paths > 1)
  if #paths == 1 then return stack, head end
  local slices = {}
  for index, path in ipairs(paths) do
    local planes = index == 1 and stack.planes or pages.primary(pages.list(path))
    if #planes > 1 then
      file.refuse(
        path,
        "it has %d pages, but each file of a folder must be one slice; name one file",
        #planes
      )
    end
    -- Every file may repeat the XML of the whole set.
    slices[index], planes[1].description = planes[1], nil
    if on_progress then on_progress(index, #paths, "file") end
  end
  stack.planes, stack.axes = slices, nil
  return stack, head
end

--- Sets the affine and the unit.
---@param layout clengine.VoxelLayout
---@param stack clengine.TiffStack
---@param head clengine.TiffPage
local function place(layout, stack, head)
  local given = stack.spacing or {}
  if not next(given) and head.resolution_unit == CENTIMETRE then
    given = units.pixel_size(head, "cm", "cm", {})
  end
  local x = given[1] or given[2] or given[3]
  local spacing = { x or 1, given[2] or x or 1, given[3] or x and (stack.default_depth or x) or 1 }
  local assumed = "1 mm"
  layout.unit = "px"
  for _, shown in ipairs(x and SHOWN_UNITS or {}) do
    local name, size, least = table.unpack(shown)
    if x >= least then
      layout.unit = name
      assumed = ("%g x %g x %g %s"):format(spacing[1] / size, spacing[2] / size, spacing[3] / size, name)
      break
    end
  end
  if not (given[1] and given[2] and (given[3] or layout.dims[3] == 1)) then
    layout.assumed.spacing = assumed
  end
  if stack.is_descending then spacing[3] = -spacing[3] end
  layout.affine = affine.diagonal(spacing)
  for axis, origin in pairs(stack.origin or {}) do
    layout.affine[axis][4] = 0 - origin * spacing[axis]
  end
end

--- A palette that is a ramp is the channel's colour. Any other can colour labels.
---@param layout clengine.VoxelLayout
---@param head clengine.TiffPage
---@return number[]? colour
local function read_palette(layout, head)
  local colours = head.red and palette.unpack(head.red .. head.green .. head.blue, 2) or {}
  local ramp = colours[1] and palette.ramp(colours)
  if ramp then return ramp end
  table.insert(layout.warnings, "its values are indices into a palette, whose colours serve only for labels")
  function layout.labels()
    local listed = {}
    for label = 1, #colours - 1 do
      listed[label] = { label, table.unpack(colours[label + 1]) }
    end
    return { names = {}, colours = listed }
  end
  return nil
end

--- Sets the channels: each sample of a pixel, for each plane along the axis C.
---@param layout clengine.VoxelLayout
---@param stack clengine.TiffStack
---@param head clengine.TiffPage
---@param count integer along the axis C
---@return integer samples that are kept of each pixel
local function colour(layout, stack, head, count)
  local page = stack.planes[1]
  local kind, samples = page.photometric, page.samples
  if kind > PALETTE then
    local space = COLOUR_SPACES[kind] or ("of photometric interpretation " .. kind)
    file.refuse(page.path, "its pixels are %s; expected grey, RGB or a palette", space)
  elseif kind == MIN_IS_WHITE then
    table.insert(layout.warnings, "it is stored with 0 as white; the values are not inverted")
  end
  if page.has_alpha and samples > 1 then
    samples = samples - 1
    table.insert(layout.warnings, "its alpha channel is left out")
  end
  if count * samples > MOST_CHANNELS then
    file.refuse(layout.path, "it has more than %d channels", MOST_CHANNELS)
  end
  local tint, channels = kind == PALETTE and read_palette(layout, head) or nil, {}
  for index = 1, count * samples do
    channels[index] = samples == 1 and stack.channels and stack.channels[index] or {}
  end
  if #channels == 1 then channels[1].colour = channels[1].colour or tint end
  layout.channels = (channels[2] or next(channels[1])) and channels or nil
  layout.is_rgb = kind == RGB and samples == 3 and count == 1 or nil
  return samples
end

---@param stack clengine.TiffStack
---@param at table<string, integer> an index from 0 by axis, which is used up
---@return clengine.TiffPage
local function plane_at(stack, at)
  local index, stride = 0, 1
  for _, axis in ipairs(stack.axes) do
    index, stride = index + at[axis.name] % axis.size * stride, stride * axis.size
    at[axis.name] = at[axis.name] // axis.size
  end
  return stack.planes[index + 1]
end

---@param layout clengine.VoxelLayout
---@param stack clengine.TiffStack
---@param channels integer along the axis C
---@param samples integer
---@return clengine.VolumeSeries
local function new_series(layout, stack, channels, samples)
  local made, area, depth = series.new(layout), layout.dims[1] * layout.dims[2], layout.dims[3]
  local batch = math.max(1, BATCH_VOXELS // area)

  local function fill(voxels, index, first_slice)
    local plane, count = (index - 1) // samples, #voxels // area
    for done = 0, count - 1, batch do
      local list = {}
      for slice = done, math.min(done + batch, count) - 1 do
        list[#list + 1] =
          plane_at(stack, { Z = first_slice + slice, C = plane % channels, T = plane // channels })
      end
      local part <close> = voxels:slice(done * area + 1, #list * area)
      pages.read(list, (index - 1) % samples, part)
    end
  end

  function made.each(first, last, visit, layers)
    for index = first, last do
      for slice, count in series.slabs(depth, layers) do
        local voxels = file.allocate(layout.path, layout.element, count * area)
        local is_filled, failure = pcall(fill, voxels, index, slice)
        if not is_filled then
          voxels:close()
          error(failure, 0)
        end
        visit(series.volume(layout, voxels, index))
      end
    end
  end
  made.has_slabs = grid.TYPES[layout.element]
  return made
end

---@param path string a file, or a folder of slices
---@param _ string?
---@param options clengine.LoadOptions?
---@return clengine.VolumeSeries
function tiff.open(path, _, options)
  local warnings, entries = {}, grid.native().list(path)
  local paths = entries and folder.files(path, entries, warnings) or { path }
  local stack, head = open_slices(paths, warnings, options and options.on_progress)
  local page, sizes = stack.planes[1], { Z = 1, C = 1, T = 1 }
  stack.axes = stack.axes or { { name = "Z", size = #stack.planes } }
  for _, axis in ipairs(stack.axes) do
    sizes[axis.name] = sizes[axis.name] * axis.size
  end
  local layout = {
    path = path,
    element = pages.check(stack.planes, warnings),
    dims = series.check_dims(path, { page.width, page.height, sizes.Z }),
    slope = stack.slope,
    intercept = stack.intercept,
    warnings = warnings,
    assumed = {},
  }
  local samples = colour(layout, stack, head, sizes.C)
  if sizes.C * samples > 1 then table.insert(layout.dims, sizes.C * samples) end
  if sizes.T > 1 then table.insert(layout.dims, sizes.T) end
  place(layout, stack, head)
  return new_series(layout, stack, sizes.C, samples)
end

return tiff
