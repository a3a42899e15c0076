--- The ray caster's options.
local colours = require "clengine.colours"
local errors = require "clengine.errors"
local import = require "clengine.raycast.import"
local knots = require "clengine.raycast.knots"
local label_table = require "clengine.volume.label_table"
local layout = require "clengine.raycast.layout"
local lengths = require "clengine.lengths"
local limits = require "clengine.raycast.limits"
local options = require "clengine.options"
local presets = require "clengine.raycast.presets"
local text = require "clengine.text"
local volumes = require "clengine.volume"

--- False gives any option but a boolean its default again.
---@class clengine.raycast.Options
---@field size integer[]? width and height
---@field supersample integer? rays across a pixel
---@field background number[]|string|nil red, green and blue; a name; "#rrggbb"; or "transparent"
---@field marker boolean?
---@field tile integer?
---@field from string? a side of the patient, which sets the azimuth and the elevation
---@field azimuth number?
---@field elevation number?
---@field distance number|false|nil
---@field turn number? degrees by which the camera, however it was placed, goes on around its target
---@field eye clengine.Vector|false|nil
---@field look_at clengine.Vector|false|nil
---@field up clengine.Vector|false|nil
---@field fov number?
---@field projection "perspective"|"parallel"|nil
---@field step number|false|nil
---@field sampling "trilinear"|"nearest"|"cubic"|nil
---@field mode "composite"|"maximum"|"average"|"isosurface"|"minimum"|nil
---@field iso number|false|nil
---@field preset string|false|nil
---@field colour_map number[][]|string|false|nil a name, knots, or a file of them
---@field labels clengine.Volume|string|false|nil a segmentation, or its file
---@field label_opacity number?
---@field label_colours number[][]|false|nil each a label, red, green and blue
---@field label_table clengine.LabelTable|string|false|nil names and colours, or their file
---@field show_labels (integer|string)[]|false|nil
---@field hide_labels (integer|string)[]|false|nil
---@field see_through_labels (integer|string)[]|false|nil
---@field overlays clengine.raycast.OverlayOptions[]|false|nil
---@field channel_colours number[][]|false|nil for each channel in turn
---@field channel_windows number[][]|false|nil
---@field panels string[]|false|nil
---@field at clengine.Vector|false|nil where the three slices meet
---@field slice_window number[]|false|nil
---@field radiological boolean?
---@field title string|false|nil
---@field columns integer|false|nil
---@field annotation boolean?
---@field plane number[]|false|nil a point and a normal
---@field lighting "phong"|"soft"|false|nil
---@field transfer number[][]|string|false|nil knots, or a file of them
---@field window number[]|false|nil centre and width
---@field ranges number[][]|false|nil one or two of { low, high } or { low, high, red, green, blue }
---@field clip number[]|false|nil two opposite corners, which may also be given as two lists
---@field cut boolean?
---@field shading boolean?
---@field ambient number?
---@field diffuse number?
---@field specular number?
---@field exponent number?
---@field light clengine.Vector|false|nil
---@field attenuation number[]? constant, linear and quadratic
---@field skipping boolean?
---@field pack_budget number? has no effect
---@field width integer|false|nil lanes

---@class clengine.raycast.OverlayOptions
---@field volume clengine.Volume|string
---@field range number[]? the magnitudes at the ends of the colour map; lower ones are clear
---@field map string?
---@field opacity number?
---@field depth number? mm under a surface, down to which it shows
---@field index integer? of a 4-D file
---@field channel integer?
---@field name string? for its colour bar

local FARTHEST = 1e9

local choice, list, number = options.choice, options.list, options.number
local coordinate, level, strength = number(-FARTHEST, FARTHEST), number(-1e38, 1e38), number(0, 1000)
local colour = list(number(0, 1), 3)
local angle = options.like(coordinate, { expected = "degrees", form = "DEG" })
local place = options.like(list(coordinate, 3), { expected = "x, y and z in mm", form = "X,Y,Z" })

local ANATOMICAL = { anterior = "front", posterior = "back", superior = "top", inferior = "bottom" }
local sides = choice { "front", "back", "left", "right", "top", "bottom" }
local side = options.like(sides, {
  accept = function(name)
    return ANATOMICAL[name] or sides.accept(name)
  end,
})

local transfer = options.kind("a list of knots or a file's name", function(value)
  return type(value) == "string" and import.read(value)
    or type(value) == "table" and knots.check(value)
    or nil
end)

local maps = table.concat(colours.MAP_NAMES, ", ")
local colour_map = options.kind(maps .. " or a transfer function's file", function(value)
  if colours.map(value) then return value end
  if type(value) ~= "string" or value:find "[./]" then return transfer.accept(value) end
end)
colour_map.names = colours.MAP_NAMES

local volume = options.kind("a volume from clengine.volume or a file's name", function(value)
  if type(value) == "string" then return volumes.load(value) end
  return type(value) == "table" and value.affine and value.voxels and value or nil
end)

local background = options.kind(
  'red, green and blue from 0 to 1, "#rrggbb", black, grey, white or transparent',
  function(value)
    return value == "transparent" and value
      or colour.accept(type(value) == "string" and colours.parse(value) or value)
  end
)
background.is_numeric = true

local range = options.like(list(level, 2, 5), {
  expected = "a low and a high value and perhaps red, green and blue from 0 to 1",
  where = function(values)
    return values[1] <= values[2] and (#values == 2 or colour.accept { table.unpack(values, 3) })
  end,
})

local label_colour = options.like(list(level, 4), {
  expected = ("a label from 1 to %d, and red, green and blue from 0 to 1"):format(layout.LAST_LABEL),
  where = function(values)
    return options.integer(1, layout.LAST_LABEL).accept(values[1])
      and colour.accept { table.unpack(values, 2) }
  end,
})

local size = options.like(list(options.integer(1, limits.SIDE), 2), {
  expected = ("a width and height of 1 to %d pixels, and at most %d in all"):format(
    limits.SIDE,
    limits.PIXELS
  ),
  where = function(sides_of_picture)
    return sides_of_picture[1] * sides_of_picture[2] <= limits.PIXELS
  end,
})

---@param vector number[]
---@return boolean
local function is_not_zero(vector)
  return vector[1] ^ 2 + vector[2] ^ 2 + vector[3] ^ 2 > 0
end

local window = options.like(list(level, 2), {
  form = "CENTRE,WIDTH",
  expected = "a centre and a width above 0",
  where = function(values)
    return values[2] > 0
  end,
})

local six, two_places = list(coordinate, 6), list(place, 2)
local box = options.like(six, {
  accept = function(value)
    local corners = two_places.accept(value)
    return corners and table.move(corners[2], 1, 3, 4, corners[1]) or six.accept(value)
  end,
})

local plane = options.like(list(coordinate, 6), {
  form = "X,Y,Z,NX,NY,NZ",
  expected = "a point in mm and a normal that is not zero",
  where = function(values)
    return is_not_zero { table.unpack(values, 4) }
  end,
})

local table_colour = options.like(list(level, 4), {
  where = function(values)
    return options.integer(1).accept(values[1]) and colour.accept { table.unpack(values, 2) }
  end,
})

local table_of_labels = options.kind("a table with names or colours, or a file's name", function(value)
  if type(value) == "string" then return (label_table.read(value)) end
  if type(value) ~= "table" or type(value.names or value.colours) ~= "table" then return nil end
  if
    type(value.names or {}) ~= "table" or not list(table_colour, 0, math.huge).accept(value.colours or {})
  then
    return nil
  end
  for label, name in pairs(value.names or {}) do
    if math.type(label) ~= "integer" or type(name) ~= "string" then return nil end
  end
  return value
end)

local some_labels =
  options.like(list(options.either(options.integer(1), options.of_type "string"), 1, limits.PICKED_LABELS), {
    expected = ("up to %d labels' numbers or names"):format(limits.PICKED_LABELS),
    is_numeric = false,
  })

local PANELS =
  { "3d", "ortho", "mosaic", "mosaic=x", "mosaic=y", "mosaic=z", "plane", table.unpack(sides.choices) }
local panel = options.kind("a panel", function(word)
  if type(word) ~= "string" then return nil end
  local mm = lengths.parse(word:gsub("%s", ""):match "^[xyzXYZ]=(.*)" or "")
  word = word:lower():gsub("%s", "")
  if mm and #mm == 1 and coordinate.accept(mm[1]) then
    return ("%s=%s"):format(word:sub(1, 1), text.spell(mm[1]))
  end
  return side.accept(word)
    or choice(PANELS).accept(word)
    or errors.refuse(
      "raycast",
      "panels",
      "expected 3d, a side such as left, x=MM, y=MM, z=MM, ortho, mosaic or plane, got %s%s",
      errors.describe(word),
      errors.suggestion(word, PANELS)
    )
end)

--- Its flags apply to the overlay before them.
-- stylua: ignore
local OVERLAY = options.declare({
  { "volume", options.either(options.of_type "string", volume), required = true, expected = volume.expected },
  { "range", list(number(0, 1e38), 2), form = "LOW,HIGH", expected = "two magnitudes from 0, the lower first",
    where = function(ends) return ends[1] < ends[2] end,
    help = "The magnitudes across its colour map. Those under LOW are clear." },
  { "map", options.like(options.kind(maps, function(name) return colours.map(name) and name end),
    { names = colours.MAP_NAMES }), form = "NAME", help = "Its colours above zero. By default, warm there and cool below." },
  { "opacity", number(0, 1), default = 0.85, form = "A", help = "From 0 to 1." },
  { "depth", options.positive(FARTHEST), form = "MM", help = "How far under a surface it shows. By default, about 30 in a brain and 60 through a scalp." },
  { "index", options.integer(1), help = "Which volume of a 4-D file, from 1." },
  { "channel", options.integer(1), help = "Which channel of a stack, from 1." },
  { "name", options.of_type "string", form = "TEXT", help = "For its colour bar. By default, its modality or its file's name." },
}, "overlay")

local overlay = options.kind("a table with a volume", function(value)
  if type(value) == "string" or type(value) == "table" and value.voxels then value = { volume = value } end
  if type(value) ~= "table" then return nil end
  local checked = OVERLAY:check("raycast", value)
  if type(checked.volume) == "string" then
    checked.volume =
      volumes.load(tostring(checked.volume), { index = checked.index, channel = checked.channel or 1 })
  end
  return checked
end)

local function cells(word)
  return text.cells(word, ",")
end

-- stylua: ignore
local declared = options.declare {
  "Output",
  { "size", size, default = { 1024, 1024 }, form = "WxH", help = "In pixels. With panels, it fits them by default." },
  { "background", background, default = "black", form = "COLOUR",
    help = "R,G,B from 0 to 1, #rrggbb, black, grey, white or transparent.", about = "Behind the volume and the figure." },
  { "supersample", options.integer(1, 4), default = 1, help = "N x N rays for each pixel, up to 4." },
  { "marker", options.boolean, default = false, help = "Draw the patient's axes: R, L, A, P, S and I." },

  "Camera",
  { "from", side, form = "SIDE", help = "A side of the patient, in place of an azimuth and an elevation." },
  { "azimuth", angle, default = 30, help = "0 is from the front, 90 from the patient's right." },
  { "elevation", angle, default = 10, help = "90 is from above." },
  { "turn", angle, default = 0, about = "How far the camera goes on around the up axis, however it was placed." },
  { "distance", number(0, FARTHEST), form = "MM", expected = "mm, from 0 to 1e9",
    help = "From the target. By default, what is visible fills the picture." },
  { "eye", place, help = "A place for the camera, instead of an azimuth, an elevation and a distance." },
  { "look_at", place, help = "The target. By default, the centre of what is visible." },
  { "up", place, where = is_not_zero, expected = "a direction", help = "What is up in the picture. By default, +z." },
  { "fov", number(1e-6, 179), default = 30, form = "DEG", expected = "more than 0 and at most 179 degrees",
    help = "The vertical field of view." },
  { "projection", choice { "perspective", "parallel" }, default = "perspective",
    help = "A parallel view has the scale that perspective has at the target." },

  "What is shown",
  { "mode", choice { "composite", "maximum", "average", "isosurface", "minimum" }, default = "composite",
    hides_default = true, help = "The average looks like an X-ray. By default, chosen for the scan." },
  { "iso", level, form = "VALUE", help = "The isosurface at this value. By default, the window's centre." },
  { "preset", choice(presets.NAMES), help = "By default, chosen for the scan." },
  { "colour_map", colour_map, form = "NAME", aliases = { "colormap" },
    help = "Other colours across the window: " .. maps .. " or a transfer function's file.",
    about = "Other colours across the window." },
  { "transfer", transfer, form = "FILE", help = "A transfer function: 3D Slicer's .vp or .vp.json, ParaView's .json, "
    .. "or lines of value red green blue opacity-per-mm." },
  { "window", window,
    help = "The values that the preset spans, and a slice's greys. By default, chosen." },
  { "ranges", list(range, 1, 2), each = "range", form = "LOW,HIGH[,R,G,B]",
    help = "Show only these values, in this colour (0 to 1). Up to twice." },
  { "clip", box, form = "X,Y,Z,X,Y,Z", expected = "two corners in mm",
    help = "Keep only the box between two corners." },
  { "cut", options.boolean, default = false, help = "Remove the clip box instead." },
  { "plane", plane, help = "Cut away the side that the normal points to." },
  { "overlays", list(overlay, 1, limits.OVERLAYS), expected = ("a list of up to %d overlays"):format(limits.OVERLAYS),
    about = "Each is a table of `volume`, or its file's name, and what the `--overlay-` flags set." },
  { "channel_colours", list(colour, 1, 4), each = "channel_colour", form = "R,G,B", expected = "up to 4 colours of red, green and blue from 0 to 1",
    help = "For the first channel, from 0 to 1. Repeat it for the next." },
  { "channel_windows", list(window, 1, 4), each = "channel_window", form = "CENTRE,WIDTH", help = "The first channel's window. Repeat it for the next." },

  "Figure",
  { "panels", list(panel, 1, limits.PANELS), expected = ("a list of 1 to %d panels"):format(limits.PANELS), read = cells,
    help = "Side by side: 3d, a side such as left, a slice x=MM, y=MM or z=MM, ortho, mosaic or plane." },
  { "at", place, read = function(word) return lengths.parse(word), "X,Y,Z in mm, or with a unit as in 5,5,4um" end,
    help = "Where ortho's slices meet. By default, at the overlay's peak, or amid the shown labels or the subject." },
  { "slice_window", window, help = "The slices' greys, apart from the 3-D views' window." },
  { "radiological", options.boolean, default = false, help = "Put the patient's right on a slice's left." },
  { "title", options.of_type "string", form = "TEXT", help = "Over the figure." },
  { "columns", options.integer(1, limits.PANELS), help = "Panels in a row." },
  { "annotation", options.boolean, default = true, help = "No text, bar or crosshair.",
    about = "Text, bars and crosshairs." },

  "Labels",
  { "labels", volume, form = "FILE", help = "A segmentation on any grid, with a colour for each label." },
  { "label_opacity", number(0, 1), default = 0.8, form = "K", help = "Of a label's surface, from 0 to 1." },
  { "label_colours", list(label_colour), each = "label_colour", form = "LABEL,R,G,B",
    help = "One label's colour, from 0 to 1. Repeat it for others." },
  { "label_table", table_of_labels, form = "FILE", help = "Labels' names and colours, such as FreeSurfer's." },
  { "show_labels", some_labels, read = cells, help = "Only these, by number or name." },
  { "hide_labels", some_labels, read = cells, help = "All but these." },
  { "see_through_labels", some_labels, read = cells, help = "Draw these like glass." },

  "Shading",
  { "shading", options.boolean, default = true, help = "Colours as the transfer function gives them.",
    about = "Lights each surface on the side that the ray meets." },
  { "lighting", choice { "phong", "soft" },
    help = "Soft has ambient occlusion and shadows, and is the default until you set a preset, window, mode, colours or any flag of the light." },
  { "ambient", strength, default = 0.2, form = "K", help = "The light from all around." },
  { "diffuse", strength, default = 0.7, form = "K", help = "The light that a surface scatters." },
  { "specular", strength, default = 0.3, form = "K", help = "The white highlight." },
  { "exponent", number(0, 10000), default = 20, help = "A higher one makes the highlight smaller." },
  { "light", place, help = "The light's place. By default, at the eye." },
  { "attenuation", list(number(0, FARTHEST), 3), default = { 1, 0, 0 }, form = "C,L,Q", where = is_not_zero,
    expected = "three terms of 0 or more, not all 0", help = "Light falls as 1 / (C + L d + Q d^2), d in mm." },

  "Sampling",
  { "step", number(1e-3, 1e4), default = 0.5, form = "VOXELS", expected = "from 0.001 to 10000 voxels",
    hides_default = true, help = "Between samples, in units of the smallest spacing. Without it, the longest that looks converged." },
  { "sampling", choice { "trilinear", "nearest", "cubic" }, default = "trilinear", help = "Nearest suits labels, and cubic thick slices." },
  { "tile", options.integer(1), default = 512, help = "Pixels across one launch. It changes no pixel." },
  { "skipping", options.boolean, default = true, help = "Sample empty space too.",
    about = "Leaps over empty space, which changes no pixel by more than 1/255." },
  { "pack_budget", number(0), default = 512, form = "MIB", expected = "MiB, 0 or more",
    help = "Has no effect, and is accepted so that older scripts still run." },
  { "width", options.width, about = "Lanes for each work-item. The command reads `CLENGINE_WIDTH`." },
}
declared.by_name.overlays[2].fields = OVERLAY

return declared
