--- What a segmentation holds: its labels, with their names, colours and neighbours.
local colours = require "clengine.raycast.colours"
local errors = require "clengine.errors"
local mention = require("clengine.options").mention
local layout = require "clengine.raycast.layout"
local shapes = require "clengine.shapes"

--- On the device a label is its number folded into 1 to LAST_LABEL.
---@class clengine.raycast.Segmentation
---@field volume clengine.Volume
---@field numbers integer[] that occur, in order
---@field neighbours table<integer, integer[]> by number
---@field type string of the labels on the device
local Segmentation = {}
Segmentation.__index = Segmentation

--- A label as the options show it.
---@class clengine.raycast.Label
---@field number integer
---@field name string?
---@field colour number[]
---@field opacity number
---@field is_hidden boolean

--- It visits the device in so many slabs, to keep the peak of memory low.
local SLABS, HELD_BEFORE, HELD_AFTER = 8, 1, 3
local SEE_THROUGH = 0.18

---@param number integer
---@return integer
function Segmentation.fold(number)
  return (number - 1) % layout.LAST_LABEL + 1
end

--- The program for labels that are kept in some type, on a scan's grid.
---@param scan clengine.raycast.Layer
---@param label string
---@return clengine.Program
function Segmentation:program(scan, label)
  return scan.programs:get(
    scan.grid,
    "labels.cl",
    { SOURCE = tostring(self.volume.voxels.type), VOXEL = label }
  )
end

--- Visits the slabs on the device.
---@param context clengine.Context
---@param fields table of a Placement, but for those that describe the source
---@param visit fun(placement: clengine.Buffer, source: clengine.Buffer, depth: integer)
function Segmentation:each_slab(context, fields, visit)
  local volume = self.volume
  local dims, voxels = volume.dims, volume.voxels
  local area, slice_bytes = dims[1] * dims[2], voxels.bytes // dims[3]
  local most = math.min(
    shapes.pieces(dims[3], SLABS),
    context.device.max_allocation // slice_bytes - HELD_BEFORE - HELD_AFTER
  )
  fields.size, fields.slope, fields.intercept = dims, volume.slope, volume.intercept
  for first = 0, dims[3] - 1, math.max(most, 1) do
    local after = math.min(first + math.max(most, 1), dims[3])
    local held = { math.max(first - HELD_BEFORE, 0), math.min(after + HELD_AFTER, dims[3]) }
    fields.slab, fields.held = { first, after }, held
    local slab <close> = voxels:slice(held[1] * area + 1, (held[2] - held[1]) * area)
    local source <close> = context:buffer(slab)
    local placement <close> = context:buffer(layout.Placement, { fields })
    visit(placement, source, after - first)
    context:finish() -- so that the slab's memory is free for the next
  end
end

---@param numbers clengine.Array by label, from 0
---@param touches string a bit for each pair of labels
---@return table<integer, integer[]>
local function find_neighbours(numbers, touches)
  local neighbours = {}
  for position in touches:gmatch "()[^\0]" do
    for bit = 0, 7 do
      local pair = (position - 1) * 8 + bit
      local label, other = pair // (layout.LAST_LABEL + 1), pair % (layout.LAST_LABEL + 1)
      if
        other > 0 and touches:byte(position --[[@as integer]]) >> bit & 1 == 1
      then
        for one, beside in pairs {
          [numbers[label + 1]] = numbers[other + 1],
          [numbers[other + 1]] = numbers[label + 1],
        } do
          neighbours[one] = neighbours[one] or {}
          table.insert(neighbours[one], beside)
        end
      end
    end
  end
  return neighbours
end

---@param scan clengine.raycast.Layer
---@param volume clengine.Volume
---@return clengine.raycast.Segmentation
function Segmentation.list(scan, volume)
  local self, context =
    setmetatable({ volume = volume, numbers = {}, type = "uchar" }, Segmentation), scan.grid.context
  local numbers <close> = context:buffer("int", layout.LAST_LABEL + 1)
  local touches <close> = context:buffer("uint", #numbers * #numbers // 32)
  local kernel <close> = self:program(scan, "uchar"):kernel "list_labels"
  self:each_slab(context, {}, function(placement, source, depth)
    shapes.by_rows(kernel, { volume.dims[1], volume.dims[2], depth }, placement, source, numbers, touches)
  end)
  local found <close> = numbers:read()
  if found[1] ~= 0 then
    errors.raise "labels: expected a segmentation, of whole numbers from 0, but some values are negative or fractions"
  end
  for label = 1, layout.LAST_LABEL do
    if found[label + 1] > 0 then
      table.insert(self.numbers, found[label + 1])
      self.type = label > 255 and "ushort" or "uchar"
    end
  end
  table.sort(self.numbers)
  local bits <close> = touches:read()
  self.neighbours = find_neighbours(found, bits:tostring())
  return self
end

--- Names match in any case, and with spaces for underscores or hyphens.
---@param name string
---@return string
local function plain(name)
  return (name:lower():gsub("[%s_-]+", " "))
end

---@param self clengine.raycast.Segmentation
---@param names table<integer, string>
---@param option string
---@param word integer|string
local function refuse_label(self, names, option, word)
  local number, nearest, known = math.tointeger(word), self.numbers[1], {}
  for _, other in ipairs(self.numbers) do
    if number and math.abs(other - number) < math.abs(nearest - number) then nearest = other end
    known[#known + 1] = names[other]
  end
  local advice = not nearest and "; it is empty"
    or number and ("; the nearest is %d"):format(nearest)
    or known[1] and errors.suggestion(word, known)
    or ("; its labels have only numbers, and %s names them"):format(mention("label_table", "FILE"))
  if advice == "" then advice = ("; its names are like %s"):format(errors.describe(known[1])) end
  errors.refuse(
    "raycast",
    option,
    "the segmentation has no label %s%s",
    errors.describe(number or word),
    advice
  )
end

--- The labels that an option lists. One that the table names but the voxels lack is no mistake.
---@param self clengine.raycast.Segmentation
---@param names table<integer, string>
---@param options clengine.raycast.Options
---@param option string
---@return table<integer, true> by folded label
local function listed_in(self, names, options, option)
  local listed, occurs, by_name = {}, {}, {}
  for number, name in pairs(options[option] and names or {}) do
    by_name[plain(name)] = by_name[plain(name)] or {}
    table.insert(by_name[plain(name)], number)
  end
  for _, number in ipairs(self.numbers) do
    occurs[Segmentation.fold(number)] = true
  end
  for _, word in ipairs(options[option] or {}) do
    local number = math.tointeger(word)
    local is_known = number and number > 0 and (occurs[Segmentation.fold(number)] or names[number])
    local matches = is_known and { number } or not number and by_name[plain(word)] or {}
    if #matches == 0 then refuse_label(self, names, option, word) end
    for _, match in ipairs(matches) do
      listed[Segmentation.fold(match)] = true
    end
  end
  return listed
end

--- Each label that occurs, in order. Hiding some changes no other's colour.
---@param options clengine.raycast.Options
---@return clengine.raycast.Label[]
function Segmentation:describe(options)
  local volume, given, names, fixed, own = self.volume, options.label_table or {}, {}, {}, {}
  for _, source in ipairs { volume.label_names or {}, given.names or {} } do
    for number, name in pairs(source) do
      names[number] = name
    end
  end
  for source, entries in ipairs { volume.label_colours or {}, given.colours or {}, options.label_colours or {} } do
    for _, entry in ipairs(entries) do
      (source == 1 and own or fixed)[math.floor(entry[1])] = { table.unpack(entry, 2, 4) }
    end
  end
  for _, number in ipairs(self.numbers) do
    fixed[number] = fixed[number] or not given.colours and fixed[Segmentation.fold(number)] or nil
  end
  local painted = colours.of_labels(self.numbers, self.neighbours, fixed, own)
  local shown, hidden =
    listed_in(self, names, options, "show_labels"), listed_in(self, names, options, "hide_labels")
  local clear, labels = listed_in(self, names, options, "see_through_labels"), {}
  for position, number in ipairs(self.numbers) do
    local label = Segmentation.fold(number)
    labels[position] = {
      number = number,
      name = names[number],
      colour = painted[number],
      opacity = clear[label] and math.min(SEE_THROUGH, options.label_opacity) or options.label_opacity,
      is_hidden = hidden[label] or options.show_labels ~= nil and not (shown[label] or clear[label]),
    }
  end
  return labels
end

return Segmentation
