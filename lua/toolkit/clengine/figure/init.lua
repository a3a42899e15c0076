--- Figures: pictures side by side at one scale, with a title, captions, colour bars and a legend.
local annotation = require "clengine.figure.annotation"
local cl = require "clengine"
local class = require "clengine.class"
local colour_field = require "clengine.figure.field"
local declarations = require "clengine.figure.declarations"
local errors = require "clengine.errors"
local layout = require "clengine.figure.layout"

local figure = {}

local FORMATS = { "png", "jpeg", "svg", "pdf" }
local ENDINGS = { png = "png", jpg = "jpeg", jpeg = "jpeg", svg = "svg", pdf = "pdf" }
local FIELD_SIDE = 640

---@class clengine.FigurePicture
---@field pixels clengine.Array of uchar4, with straight alpha and the top row first
---@field width integer
---@field height integer
---@field is_transparent boolean?

---@class clengine.FigureNotes
---@field unit string? of the scale bar, in place of the one that fits
---@field caption string?
---@field letters { left: string?, right: string?, top: string?, bottom: string? }?
---@field mm_per_pixel number? for a pixel of the box
---@field crosshair number[]? in the box; 0, 0 is the centre of its top left pixel

---@class clengine.FigureOptions
---@field panels { width: number, height: number, fills: boolean? }[]
---@field size integer[]?
---@field panel_size integer?
---@field columns integer?
---@field title string?
---@field background (number[]|"transparent")?
---@field annotation boolean?
---@field captions boolean?
---@field bars { knots: number[][], label: string? }[]?
---@field legend { colour: number[], label: string }[]?

---@class clengine.FieldOptions
---@field size integer[] columns and rows
---@field map string?
---@field range number[]?
---@field title string?
---@field label string?
---@field mm_per_pixel number? for one value
---@field background (number[]|"transparent")?
---@field panel_size integer?

---@class clengine.Page: clengine.Closable
---@field size integer[]
---@field scale number pixels for one of the panels' units
---@field boxes clengine.FigureBox[]
---@field package canvas clengine.Canvas
---@field package plan table
---@field package background number[]?
---@field package is_annotated boolean
---@field package is_blocky boolean? whether an enlarged picture shows its pixels as squares
---@field package drawn table<integer, true>
local Page = class.new "page"
class.closable(Page, function(page)
  page.canvas:close()
end)

--- Sentences to show the user, about what has been drawn so far.
---@return string[]
function Page:warnings()
  class.check(Page, self, "warnings")
  local lack =
    "no font has some of the figure's characters, so they are boxes; on Debian, install fonts-noto-core or fonts-noto-cjk"
  return { self.canvas:lacks_glyphs() and lack or nil }
end

---@return any
local function canvas_module()
  return errors.require_optional(
    "clengine.canvas",
    "figures",
    "libcairo2-dev libpango1.0-dev fonts-dejavu-core"
  )
end

---@param options clengine.FigureOptions
---@return clengine.Page
function figure.new(options)
  local spec = declarations.new:check("figure.new", options)
  local canvases = canvas_module()
  local ruler <close> = canvases.new(1, 1)
  local plan = layout.plan(spec, function(text, size)
    return ruler:measure(text, size)
  end)
  local background = spec.background ~= "transparent" and spec.background or nil
  local canvas = canvases.new(plan.size[1], plan.size[2], background)
  annotation.page(canvas, spec, plan, annotation.ink(background))
  return setmetatable({
    size = plan.size,
    scale = plan.scale,
    boxes = plan.boxes,
    canvas = canvas,
    plan = plan,
    background = background,
    is_annotated = spec.annotation,
    drawn = {},
  }, Page)
end

---@param picture any
local function check_picture(picture)
  errors.expect(type(picture) == "table", "page:draw", "a picture { pixels, width, height } or nil", picture)
  local pixels, size = picture.pixels, declarations.size.accept { picture.width, picture.height }
  errors.expect(cl.kind(pixels) == "array", "page:draw: pixels", "an array of uchar4", pixels)
  if not size then
    errors.refuse("page:draw", "width and height", "expected %s", declarations.size.expected)
  end
  if pixels.type ~= "uchar4" or #pixels ~= size[1] * size[2] then
    errors.refuse(
      "page:draw",
      "pixels",
      "expected %dx%d of uchar4, got %d of %s",
      size[1],
      size[2],
      #pixels,
      pixels.type
    )
  end
end

--- Copies a picture into a panel's box, or marks the panel as failed.
---@param index integer
---@param picture clengine.FigurePicture?
---@param notes clengine.FigureNotes?
function Page:draw(index, picture, notes)
  class.check(Page, self, "draw")
  local canvas, spacing, box, cell = self.canvas, self.plan.spacing, self.boxes[index], self.plan.cells[index]
  errors.expect(box, "page:draw", "a panel's number from 1 to " .. #self.boxes, index)
  notes = declarations.notes:check("page:draw", notes)
  if picture ~= nil then check_picture(picture) end
  if self.drawn[index] then errors.raise("page:draw: panel %d is drawn already; make a new page", index) end
  if not picture then
    annotation.failure(canvas, box, spacing.em)
    annotation.caption(canvas, notes.caption or "failed", cell, spacing)
  else
    local zoom = math.min(box.width / picture.width, box.height / picture.height)
    local width = math.max(1, math.floor(picture.width * zoom + 0.5))
    local height = math.max(1, math.floor(picture.height * zoom + 0.5))
    -- A box is rounded to whole pixels, so a picture of its panel's shape may miss it by one.
    if zoom ~= 1 and box.width - width <= 1 and box.height - height <= 1 then
      width, height = box.width, box.height
    end
    local x, y = box.x + (box.width - width) // 2, box.y + (box.height - height) // 2
    canvas:image(picture.pixels, picture.width, picture.height, x, y, width, height, self.is_blocky)
    if self.is_annotated then annotation.panel(canvas, box, notes, self.plan, picture, self.background) end
    if notes.caption then
      annotation.caption(canvas, notes.caption, cell, spacing, annotation.ink(self.background))
    end
  end
  self.drawn[index] = true
end

--- The figure as it is now, in a new array.
---@return clengine.FigurePicture
function Page:picture()
  class.check(Page, self, "picture")
  local width, height = table.unpack(self.size)
  return {
    pixels = self.canvas:pixels(),
    width = width,
    height = height,
    is_transparent = not self.background,
  }
end

--- Cairo numbers its surfaces across the process, so their names would depend on what was drawn before.
---@param svg string
---@return string
local function renumber(svg)
  local names, count = {}, 0
  return (
    svg:gsub('([#"])(%l+%-?)(%d+)%f[")]', function(mark, kind, number)
      if kind ~= "surface" and kind ~= "image" and kind ~= "source-" then return nil end
      if not names[number] then count = count + 1 end
      names[number] = names[number] or count
      return mark .. kind .. names[number]
    end)
  )
end

---@param page clengine.Page
---@param call string
---@param format string
---@param options table?
---@return string
local function encode(page, call, format, options)
  local quality = declarations.encoding:check(call, options).quality
  if format == "pdf" then return page.canvas:document "pdf" end
  if format == "svg" then
    local svg = renumber(page.canvas:document "svg")
    return page.is_blocky
        and svg:gsub("<image ", '%0image-rendering="optimizeSpeed" style="image-rendering:pixelated" ')
      or svg
  end
  local pixels <close> = page.canvas:pixels(format == "jpeg")
  if format == "jpeg" then return cl.encode_jpeg(pixels, page.size[1], page.size[2], quality) end
  return cl.encode_png(pixels, page.size[1], page.size[2])
end

---@param format "png"|"jpeg"|"svg"|"pdf"
---@param options { quality: integer? }?
---@return string
function Page:encode(format, options)
  class.check(Page, self, "encode")
  errors.check_choice("page:encode", "format", format, FORMATS)
  return encode(self, "page:encode", format, options)
end

--- Writes the format that the name's ending stands for, whole or not at all.
---@param path string
---@param options { quality: integer? }?
function Page:save(path, options)
  class.check(Page, self, "save")
  local format = type(path) == "string" and figure.format_of(path)
  errors.expect(format, "page:save", "a name that ends with .png, .jpg, .jpeg, .svg or .pdf", path)
  cl.write_file(path, encode(self, "page:save", format --[[@as string]], options))
end

--- The format for a file's name, if there is one. A name with no ending is a PNG.
---@param path string
---@return ("png"|"jpeg"|"svg"|"pdf")?
function figure.format_of(path)
  errors.expect_types("figure.format_of", "string", path)
  return ENDINGS[(path:match "%.([^./]+)$" or "png"):lower()]
end

--- A grid of numbers through a colour map, with a pixel for each.
---@param values clengine.Array|clengine.Buffer the top row first
---@param options clengine.FieldOptions of which `size`, `map` and `range` count
---@return { pixels: clengine.Array, width: integer, height: integer }
function figure.colour(values, options)
  return (colour_field("figure.colour", canvas_module(), values, options))
end

--- A finished page that shows such a grid with its colour bar.
---@param values clengine.Array|clengine.Buffer the top row first
---@param options clengine.FieldOptions
---@return clengine.Page
function figure.field(values, options)
  local picture, spec, knots = colour_field("figure.field", canvas_module(), values, options)
  local _ <close> = picture.pixels
  local columns, rows = picture.width, picture.height

  -- A whole number of pixels for each value keeps the squares even.
  local longest = math.max(columns, rows)
  local page = figure.new {
    panels = { { width = columns, height = rows } },
    panel_size = spec.panel_size or longest * math.max(1, (FIELD_SIDE + longest // 2) // longest),
    title = spec.title,
    background = spec.background,
    captions = false,
    bars = { { knots = knots, label = spec.label } },
  }
  page.is_blocky = page.scale >= 1
  local notes = { mm_per_pixel = spec.mm_per_pixel and spec.mm_per_pixel / page.scale }
  page:draw(1, picture, notes)
  return page
end

return errors.strict("figure", figure)
