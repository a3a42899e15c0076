--- Where a figure's parts go. From the top they are the title, a grid of panels with their captions, the colour
--- bars and the legend, as one block in the middle of the page. On a low page the bars stand beside the grid.
--- Distances are multiples of the text's size, the em.
local errors = require "clengine.errors"

local layout = {}

local LEAST_EM, LEAST_CAPTION_EM, MAX_EM = 10, 9, 400
local MAX_CHOSEN_SIDE, CHOSEN_ASPECT, MAX_LONE_ROW = 2400, 1.5, 5
local LEAST_PANEL_SHARE, LEAST_CAPTIONED_CELL = 0.35, 24
local BAR_EMS, GAIN_FOR_BARS_BESIDE = 15, 1.2
local MAX_LEGEND_ENTRIES = 600
local DROPPED_IN_TURN = { "legend", "bars", "captions", "title", "margins" }

---@class clengine.FigureBox
---@field x integer
---@field y integer
---@field width integer
---@field height integer

---@alias clengine.FigureMeasure fun(text: string, size: number): number

local floor, ceil, min, max = math.floor, math.ceil, math.min, math.max

---@param width number
---@param height number
---@return integer
local function em_for(width, height)
  local em = min(max(math.sqrt(width * height) / 46, width / 76), height / 14, width / 20)
  return floor(min(max(em, LEAST_EM), MAX_EM))
end

--- Whole pixels. The slack keeps a length that fits exactly from losing one to rounding.
---@param length number
---@param scale number
---@return integer
local function pixels(length, scale)
  return max(1, floor(length * scale + 1e-6))
end

--- The widest panel of each column and the tallest of each row, with their sums: in pixels if there is a scale.
---@param panels table[]
---@param columns integer
---@param scale number?
---@return table
local function grid_of(panels, columns, scale)
  local grid = { widths = {}, heights = {}, width = 0, height = 0, scale = scale }
  for index, panel in ipairs(panels) do
    local column, row = (index - 1) % columns + 1, (index - 1) // columns + 1
    grid.widths[column] = max(grid.widths[column] or 0, panel.width)
    grid.heights[row] = max(grid.heights[row] or 0, panel.height)
  end
  for sum, lengths in pairs { width = grid.widths, height = grid.heights } do
    for position, length in ipairs(lengths) do
      lengths[position] = scale and pixels(length, scale) or length + 0.0
      grid[sum] = grid[sum] + lengths[position]
    end
  end
  return grid
end

---@param entries table[]
---@param em integer
---@param width integer
---@param height number
---@param measure clengine.FigureMeasure
---@return table?
local function plan_legend(entries, em, width, height, measure)
  local line, widest = ceil(1.45 * em), 0
  for index = 1, min(#entries, MAX_LEGEND_ENTRIES) do
    widest = max(widest, measure(entries[index].label, em))
  end
  local function arrange(label_width)
    local pitch = min(ceil(min(label_width, 20 * em) + 2.6 * em), width)
    local most = width // pitch
    return pitch, most, min(ceil(min(#entries, MAX_LEGEND_ENTRIES) / most), floor(height / line))
  end
  local pitch, columns, rows = arrange(widest)
  local count = min(#entries, MAX_LEGEND_ENTRIES)
  if columns * rows < #entries or count < #entries then
    pitch, columns, rows = arrange(max(widest, measure(("and %d more"):format(#entries), em)))
  end
  if rows < 1 or pitch < 3 * em then return nil end
  count = min(count, columns * rows)
  return { em = em, line = line, pitch = pitch, rows = rows, count = count, height = rows * line }
end

--- The sizes of everything but the panels, for a page's width.
---@param spec table
---@param shown table<string, any> which parts there are
---@param em integer
---@param width integer
---@param legend_height number the most that the legend may take
---@param measure clengine.FigureMeasure
---@return table
local function plan_frame(spec, shown, em, width, legend_height, measure)
  local margin = shown.margins and floor(0.8 * em) or 0
  local frame = { em = em, margin = margin, room = width - 2 * margin, above = 0, below = 0, beside = 0 }
  if frame.room < 6 * em then return frame end
  if shown.title then frame.above = ceil(2.1 * em) end
  local small = max(LEAST_CAPTION_EM, floor(0.9 * em))
  if shown.bars then
    local rows, label = ceil(#spec.bars / max(1, frame.room // (BAR_EMS * small))), 0
    for _, bar in ipairs(spec.bars) do
      if bar.label and bar.label ~= "" then label = ceil(1.45 * small) end
    end
    local columns, line = ceil(#spec.bars / rows), label + ceil(3.1 * small)
    local pitch = min(frame.room // columns, 30 * small)
    frame.bars = { em = small, columns = columns, pitch = pitch, label = label, line = line }
    if shown.bars_beside then
      frame.bars.columns, frame.bars.pitch, frame.beside = 1, BAR_EMS * small, BAR_EMS * small
    else
      frame.below = rows * line
    end
  end
  frame.legend = shown.legend and plan_legend(spec.legend, small, frame.room, legend_height, measure)
  if frame.legend then
    frame.legend.y = frame.below + floor(0.6 * em)
    frame.below = frame.legend.y + frame.legend.height
  end
  return frame
end

--- The pixels across a grid's cell. A low one counts as narrower.
---@param grid table
---@return number
local function cell_of(grid)
  return min(grid.width / #grid.widths, 1.5 * grid.height / #grid.heights)
end

--- The spaces of a grid whose cells are about `cell` pixels across.
---@param shown table<string, any>
---@param em integer
---@param cell number
---@return { em: integer, gap: integer, caption: integer }
local function plan_spacing(shown, em, cell)
  em = floor(min(em, max(LEAST_CAPTION_EM, cell / 17)))
  return {
    em = em,
    gap = shown.margins and floor(0.6 * em) or 0,
    caption = shown.captions and ceil(1.6 * em) or 0,
  }
end

--- The largest grid within a size, or nil if the panels cannot each have a pixel.
---@return table?
local function fit_grid(spec, spacing, width, height)
  local panels, best = spec.panels, nil
  for columns = spec.columns or 1, spec.columns or #panels do
    local rows = ceil(#panels / columns)
    local across = width - (columns - 1) * spacing.gap
    local down = height - (rows - 1) * spacing.gap - rows * spacing.caption
    if across >= columns and down >= rows then
      local grid = grid_of(panels, columns)
      local scale, empty = min(across / grid.width, down / grid.height), columns * rows - #panels
      if not best or scale > best.scale or scale == best.scale and empty < best.empty then
        best = { scale = scale, columns = columns, across = across, down = down, empty = empty }
      end
    end
  end
  if not best then return nil end
  -- Panels that were raised to one pixel can make it too large.
  local grid = grid_of(panels, best.columns, best.scale)
  while grid.width > best.across or grid.height > best.down do
    grid = grid_of(panels, best.columns, grid.scale * 0.95)
  end
  grid.across, grid.down = best.across, best.down
  return grid
end

---@return integer width
---@return integer height
local function extent(grid, spacing)
  local rows = #grid.heights
  return grid.width + (#grid.widths - 1) * spacing.gap,
    grid.height + (rows - 1) * spacing.gap + rows * spacing.caption
end

--- Gives each part its place.
---@return table plan
local function place(spec, size, frame, spacing, grid)
  local is_filled = #spec.panels == 1 and spec.panels[1].fills
  if is_filled then
    grid.width, grid.height = grid.across, grid.down
    grid.widths[1], grid.heights[1] = grid.across, grid.down
  end
  local columns, grid_width, height = #grid.widths, extent(grid, spacing)
  local top = (size[2] - frame.above - height - frame.below) // 2
  local plan = { size = size, scale = grid.scale, boxes = {}, cells = {}, frame = frame, spacing = spacing }
  plan.top, plan.bottom = top, top + frame.above + height
  plan.narrowest = size[1]
  plan.right = (size[1] - frame.beside + grid_width) // 2
  local y = top + frame.above
  for row, row_height in ipairs(grid.heights) do
    local first = (row - 1) * columns
    local count, width = min(columns, #spec.panels - first), -spacing.gap
    for column = 1, count do
      width = width + grid.widths[column] + spacing.gap
    end
    local x = (size[1] - frame.beside - width) // 2
    for column = 1, count do
      local panel, cell =
        spec.panels[first + column], { x = x, y = y, width = grid.widths[column], height = row_height }
      local across = is_filled and cell.width or pixels(panel.width, grid.scale)
      local down = is_filled and cell.height or pixels(panel.height, grid.scale)
      plan.boxes[first + column] = {
        x = x + (cell.width - across) // 2,
        y = y + (cell.height - down) // 2,
        width = across,
        height = down,
      }
      plan.narrowest = min(plan.narrowest, across)
      if count == 1 and frame.beside == 0 then
        cell.x, cell.width = frame.margin, frame.room
      end
      plan.cells[first + column], x = cell, x + cell.width + spacing.gap
    end
    y = y + row_height + spacing.caption + spacing.gap
  end
  return plan
end

--- Drops one part after another until the panels have their share of the page.
---@return table? plan nil if they cannot each have a pixel
local function squeeze(spec, shown, size, measure)
  local em = em_for(size[1], size[2])
  for turn = 1, #DROPPED_IN_TURN + 1 do
    local frame = plan_frame(spec, shown, em, size[1], size[2] / 3, measure)
    local height = size[2] - 2 * frame.margin - frame.above - frame.below
    local rough = fit_grid(spec, plan_spacing({}, em, 0), frame.room - frame.beside, height)
    local spacing = rough and plan_spacing(shown, em, cell_of(rough))
    local grid = spacing and fit_grid(spec, spacing, frame.room - frame.beside, height)
    if
      grid and (not shown.margins or grid.down >= LEAST_PANEL_SHARE * size[2] and grid.across >= size[1] / 2)
    then
      local cell = min(grid.across / #grid.widths, grid.down / #grid.heights)
      if shown.captions and cell < LEAST_CAPTIONED_CELL then
        shown.captions = false
        return squeeze(spec, shown, size, measure)
      end
      return place(spec, size, frame, spacing, grid)
    end
    shown[DROPPED_IN_TURN[turn] or "margins"] = false
  end
end

---@return table plan
local function for_size(spec, shown, size, measure)
  local beside = { bars_beside = true }
  for part, is_shown in pairs(shown) do
    beside[part] = is_shown
  end
  local plan, other =
    squeeze(spec, shown, size, measure), beside.bars and squeeze(spec, beside, size, measure)
  if plan and other and other.frame.bars then
    local fits = #spec.bars * other.frame.bars.line <= other.bottom - other.top - other.frame.above
    if fits and (not plan.frame.bars or other.scale > GAIN_FOR_BARS_BESIDE * plan.scale) then return other end
  end
  if not plan then
    errors.refuse(
      "figure.new",
      "size",
      "%dx%d pixels cannot hold %d panels%s",
      size[1],
      size[2],
      #spec.panels,
      spec.columns and (" in %d columns"):format(spec.columns) or ""
    )
  end
  return plan --[[@as table]]
end

--- One row for a few panels; else a landscape grid with few empty cells.
---@param panels table[]
---@return integer
local function choose_columns(panels)
  local best, least = 1, math.huge
  for columns = #panels, 1, -1 do
    local grid = grid_of(panels, columns)
    local aspect = grid.width / grid.height
    if columns == #panels and columns <= MAX_LONE_ROW and aspect <= 1.3 * MAX_LONE_ROW then return columns end
    local cost = math.abs(math.log(aspect / CHOSEN_ASPECT)) + 3 * (columns * #grid.heights / #panels - 1)
    if cost < least then
      best, least = columns, cost
    end
  end
  return best
end

--- A page around the panels.
---@return table plan
local function for_panels(spec, shown, measure)
  local columns, longest = spec.columns or choose_columns(spec.panels), 0
  for _, panel in ipairs(spec.panels) do
    longest = max(longest, panel.width, panel.height)
  end
  local scale, size = min(spec.panel_size, MAX_CHOSEN_SIDE) / longest, {}
  for _ = 1, 8 do
    local grid = grid_of(spec.panels, columns, scale)
    local em = max(em_for(grid.width, grid.height), floor(min(max(grid.width, grid.height), 600) / 36))
    local spacing = plan_spacing(shown, em, #spec.panels == 1 and math.huge or cell_of(grid))
    local across, down = extent(grid, spacing)
    local has_text = shown.title or shown.bars or shown.legend
    local width = max(across, has_text and 16 * em or 0) + (shown.margins and 2 * floor(0.8 * em) or 0)
    width = width + width % 2
    local frame = plan_frame(spec, shown, em, width, max(down, 3 * em), measure)
    local height = down + frame.above + frame.below + 2 * frame.margin
    size = { width, height + height % 2 }
    local excess = max(width, height) / MAX_CHOSEN_SIDE
    if excess <= 1 then
      grid.across, grid.down = frame.room, grid.height + height % 2
      return place(spec, size, frame, spacing, grid)
    end
    scale = scale / excess * 0.995
  end
  return for_size(spec, shown, { min(size[1], MAX_CHOSEN_SIDE), min(size[2], MAX_CHOSEN_SIDE) }, measure)
end

---@param spec table figure.new's checked options
---@param measure clengine.FigureMeasure
---@return table plan
function layout.plan(spec, measure)
  local shown = spec.annotation
      and {
        margins = true,
        captions = spec.captions,
        title = spec.title and spec.title ~= "",
        bars = #spec.bars > 0,
        legend = #spec.legend > 0,
      }
    or {}
  spec.columns = spec.columns and min(spec.columns, #spec.panels)
  if spec.size then return for_size(spec, shown, spec.size, measure) end
  return for_panels(spec, shown, measure)
end

return layout
