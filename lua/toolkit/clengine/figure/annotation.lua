--- Draws what explains the pictures: the page's title, colour bars and legend, and each panel's notes.
local lengths = require "clengine.lengths"
local ticks = require "clengine.figure.ticks"

local annotation = {}

local floor, min, max = math.floor, math.min, math.max

local WHITE, NEAR_BLACK, MID_GREY = { 1, 1, 1 }, { 0.1, 0.1, 0.1 }, { 0.5, 0.5, 0.5 }
local RED, CROSSHAIR = { 0.92, 0.26, 0.24 }, { 0.25, 0.9, 0.75, 0.85 }
local DARK_HALO, LIGHT_HALO = { 0, 0, 0, 0.7 }, { 1, 1, 1, 0.8 }
local CAPITAL = 0.73 -- a capital letter's height, in ems
local UNITS = { "m", "cm", "mm", "µm", "nm" }

---@param colour number[]
---@return number
local function luminance(colour)
  return 0.2126 * colour[1] + 0.7152 * colour[2] + 0.0722 * colour[3]
end

---@param colour number[]
---@param alpha number
---@return number[]
local function faded(colour, alpha)
  return { colour[1], colour[2], colour[3], alpha }
end

---@param background number[]? nil if it is transparent
---@return number[]
function annotation.ink(background)
  if not background then return MID_GREY end
  return luminance(background) > 0.5 and NEAR_BLACK or WHITE
end

---@param em number
---@return integer
local function hairline(em)
  return max(1, floor(em / 16 + 0.25))
end

--- A border inside a rectangle.
local function outline(canvas, x, y, width, height, thickness, colour)
  if min(width, height) <= 2 * thickness then return canvas:rectangle(x, y, width, height, colour) end
  canvas:rectangle(x, y, width, thickness, colour)
  canvas:rectangle(x, y + height - thickness, width, thickness, colour)
  canvas:rectangle(x, y + thickness, thickness, height - 2 * thickness, colour)
  canvas:rectangle(x + width - thickness, y + thickness, thickness, height - 2 * thickness, colour)
end

--- The runs of knots between the stretches that have no alpha.
---@param knots number[][]
---@return number[][][]
local function visible_runs(knots)
  local runs, run = {}, nil
  for index = 2, #knots do
    local from, to = knots[index - 1], knots[index]
    local is_visible = from[5] ~= 0 or to[5] ~= 0
    if to[1] > from[1] and not is_visible then
      run = nil
    elseif to[1] > from[1] then
      if not run then
        run = {}
        runs[#runs + 1] = run
      end
      if run[#run] ~= from then run[#run + 1] = from end
      run[#run + 1] = to
    end
  end
  return runs
end

local function draw_bar(canvas, bar, style, left, top, ink)
  local em, knots, edges = style.em, bar.knots, {}
  local low, high = knots[1][1] + 0.0, knots[#knots][1] + 0.0
  local inset, line = min(floor(2.2 * em), style.pitch // 6), hairline(em)
  local x, length = left + inset, style.pitch - 2 * inset
  local y, height = top + floor(0.7 * em) + style.label, floor(0.8 * em)
  if bar.label then
    canvas:text(bar.label, em, x + length / 2, y - floor(0.55 * em), 0.5, style.pitch - em, ink)
  end
  canvas:rectangle(
    x,
    y,
    length,
    height,
    low < high and faded(ink, 0.14) or { table.unpack(knots[#knots], 2, 4) }
  )
  for _, run in ipairs(visible_runs(knots)) do
    local from, to, stops = run[1][1] + 0.0, run[#run][1] + 0.0, {}
    for index, knot in ipairs(run) do
      stops[index] = { to > from and (knot[1] - from) / (to - from) or 0, knot[2], knot[3], knot[4] }
    end
    local start = min(floor((from - low) / (high - low) * length + 0.5), length - 1)
    canvas:gradient(
      x + start,
      y,
      max(1, floor((to - low) / (high - low) * length + 0.5) - start),
      height,
      stops
    )
    table.move({ from, to }, 1, 2, #edges + 1, edges)
  end
  outline(canvas, x - line, y - line, length + 2 * line, height + 2 * line, line, faded(ink, 0.35))
  local function measure(text, size)
    return canvas:measure(text, size)
  end
  for _, tick in
    ipairs(ticks.choose(low, high, edges, { length = length, overhang = inset - em / 3, em = em }, measure))
  do
    local at = floor(tick.at / length * (length + line) + 0.5) - line
    canvas:rectangle(x + at, y + height + line, line, floor(0.28 * em), faded(ink, 0.7))
    canvas:text(tick.label, em, x + tick.left, y + height + floor(1.35 * em), 0, tick.width + 1, ink)
  end
end

local function draw_legend(canvas, entries, style, page_width, top, ink)
  local em, swatch = style.em, floor(0.85 * style.em)
  local left = (page_width - math.ceil(style.count / style.rows) * style.pitch + em) // 2
  for index = 1, style.count do
    local x = left + (index - 1) // style.rows * style.pitch
    local y = top + (index - 1) % style.rows * style.line + (style.line - swatch) // 2
    local baseline = floor(y + (swatch + CAPITAL * em) / 2 + 0.5)
    if index == style.count and index < #entries then
      canvas:text(
        ("and %d more"):format(#entries - index + 1),
        em,
        x,
        baseline,
        0,
        style.pitch - em,
        faded(ink, 0.7)
      )
    else
      canvas:rectangle(x, y, swatch, swatch, entries[index].colour)
      outline(canvas, x, y, swatch, swatch, hairline(em), faded(ink, 0.25))
      canvas:text(entries[index].label, em, x + 1.3 * em, baseline, 0, style.pitch - 2.3 * em, ink)
    end
  end
end

--- The title, bars and legend that the plan has room for.
---@param canvas clengine.Canvas
---@param spec table
---@param plan table
---@param ink number[]
function annotation.page(canvas, spec, plan, ink)
  local frame, width = plan.frame, plan.size[1]
  if frame.above > 0 then
    local size = 1.25 * frame.em
    size =
      max(0.85 * frame.em, min(size, 0.99 * size * frame.room / max(1, canvas:measure(spec.title, size))))
    canvas:text(spec.title, size, width / 2, plan.top + floor(1.25 * frame.em), 0.5, frame.room, ink)
  end
  for index, bar in ipairs(frame.bars and spec.bars or {}) do
    local style = frame.bars
    local row, column = (index - 1) // style.columns, (index - 1) % style.columns
    local left = (width - min(style.columns, #spec.bars - row * style.columns) * style.pitch) // 2
    local top = plan.bottom
    if frame.beside > 0 then
      left, top = plan.right, (plan.top + frame.above + plan.bottom - #spec.bars * style.line) // 2
    end
    draw_bar(canvas, bar, style, left + column * style.pitch, top + row * style.line, ink)
  end
  if frame.legend then
    draw_legend(canvas, spec.legend, frame.legend, width, plan.bottom + frame.legend.y, ink)
  end
end

---@param canvas clengine.Canvas
---@param text string
---@param cell clengine.FigureBox
---@param spacing table
---@param ink number[]? nil for a failed panel
function annotation.caption(canvas, text, cell, spacing, ink)
  if spacing.caption == 0 then return end
  local baseline = cell.y + cell.height + floor(1.25 * spacing.em)
  canvas:text(text, spacing.em, cell.x + cell.width / 2, baseline, 0.5, cell.width, ink or RED)
end

---@param canvas clengine.Canvas
---@param box clengine.FigureBox
---@param em number
function annotation.failure(canvas, box, em)
  local x, y, arm = box.x + box.width / 2, box.y + box.height / 2, min(box.width, box.height) / 8
  canvas:rectangle(box.x, box.y, box.width, box.height, faded(RED, 0.08))
  outline(canvas, box.x, box.y, box.width, box.height, hairline(em), RED)
  canvas:line(x - arm, y - arm, x + arm, y + arm, arm / 6, RED)
  canvas:line(x - arm, y + arm, x + arm, y - arm, arm / 6, RED)
end

--- Whether a picture is light near its edges, where the notes go.
---@param picture clengine.FigurePicture
---@param background number[]?
---@return boolean
local function is_light(picture, background)
  local sum, behind = 0, background and luminance(background) or 0
  for _, place in ipairs { { 0.03, 0.5 }, { 0.97, 0.5 }, { 0.5, 0.03 }, { 0.5, 0.97 }, { 0.9, 0.95 } } do
    local pixel =
      picture.pixels[floor(place[2] * picture.height) * picture.width + floor(place[1] * picture.width) + 1]
    sum = sum + behind + (luminance(pixel) / 255 - behind) * pixel[4] / 255
  end
  return sum / 5 > 0.55
end

local function draw_crosshair(canvas, box, point, em)
  local line, gap = hairline(0.7 * em), floor(0.5 * em)
  local x, y = floor(point[1] + 0.5), floor(point[2] + 0.5)
  local function arm(left, top, right, bottom)
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, box.width), min(bottom, box.height)
    if left >= right or top >= bottom then return end
    canvas:rectangle(box.x + left, box.y + top, right - left, bottom - top, CROSSHAIR)
  end
  local left, top = x - line // 2, y - line // 2
  arm(0, top, left - gap, top + line)
  arm(left + line + gap, top, box.width, top + line)
  arm(left, 0, left + line, top - gap)
  arm(left, top + line + gap, left + line, box.height)
end

local function draw_letters(canvas, box, letters, em, ink, halo)
  local pad, x = floor(0.45 * em), box.x + box.width / 2
  local middle = floor(box.y + (box.height + CAPITAL * em) / 2 + 0.5)
  for _, place in ipairs {
    { letters.left, box.x + pad, middle, 0 },
    { letters.right, box.x + box.width - pad, middle, 1 },
    { letters.top, x, box.y + pad + math.ceil(CAPITAL * em), 0.5 },
    { letters.bottom, x, box.y + box.height - pad, 0.5 },
  } do
    if place[1] then canvas:text(place[1], em, place[2], place[3], place[4], box.width / 3, ink, halo) end
  end
end

local function draw_scale_bar(canvas, box, narrowest, notes, em, ink, halo)
  local mm_per_pixel = notes.mm_per_pixel
  -- Panels of like widths get bars of one length.
  local mm, label = ticks.round_below(0.3 * max(narrowest, 0.6 * box.width) * mm_per_pixel), ""
  for _, unit in ipairs(notes.unit and { notes.unit } or UNITS) do
    label = ("%g %s"):format(mm / lengths.unit(unit), unit)
    if mm >= 0.999 * lengths.unit(unit) then break end
  end
  local length, thickness, pad = floor(mm / mm_per_pixel + 0.5), max(2, floor(em / 6)), floor(0.6 * em)
  local width = max(length, canvas:measure(label, em))
  if width + 2 * pad > box.width then return end
  local x, y = floor(box.x + box.width - pad - (width + length) / 2), box.y + box.height - pad - thickness
  canvas:rectangle(x - 1, y - 1, length + 2, thickness + 2, halo)
  canvas:rectangle(x, y, length, thickness, ink)
  canvas:text(label, em, x + length / 2, y - floor(0.4 * em), 0.5, width + 1, ink, halo)
end

--- The notes that go inside a panel's box. A small box gets no text.
---@param canvas clengine.Canvas
---@param box clengine.FigureBox
---@param notes clengine.FigureNotes
---@param plan table
---@param picture clengine.FigurePicture
---@param background number[]?
function annotation.panel(canvas, box, notes, plan, picture, background)
  local em = plan.spacing.em
  if notes.crosshair then draw_crosshair(canvas, box, notes.crosshair, em) end
  em = min(em, max(9, min(box.width // 12, box.height // 3)))
  local needs_height = notes.letters and (notes.letters.top or notes.letters.bottom)
  if box.width < 4 * em or box.height < (needs_height and 4 or 1.2) * em then return end
  if not (notes.letters or notes.mm_per_pixel) then return end
  local ink, halo = WHITE, DARK_HALO
  if is_light(picture, background) then
    ink, halo = NEAR_BLACK, LIGHT_HALO
  end
  if notes.letters then draw_letters(canvas, box, notes.letters, em, ink, halo) end
  local has_room = not (notes.letters and notes.letters.bottom) or box.width >= 10 * em
  if notes.mm_per_pixel and has_room and box.height >= 3 * em then
    draw_scale_bar(canvas, box, plan.narrowest, notes, max(8, floor(0.8 * em)), ink, halo)
  end
end

return annotation
