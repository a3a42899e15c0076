--- A window in which to turn a volume. It draws coarsely while things move, and in full once they rest.
--- docs/viewer.md is the reference.
local cl = require "clengine"
local controls = require "clengine.raycast.viewer.controls"
local errors = require "clengine.errors"
local pace = require "clengine.raycast.viewer.pace"
local panels = require "clengine.raycast.panels"
local pointing = require "clengine.raycast.viewer.pointing"
local settings = require "clengine.raycast.settings"
local volumes = require "clengine.volume"

local viewer = {}

---@class clengine.viewer.Options
---@field title string?
---@field save (fun(picture: clengine.raycast.Picture): string)? called for S; returns a line to show
---@field series { count: integer, index: integer, read: fun(index: integer): clengine.Volume }? volumes to step through

---@class clengine.viewer.Frame
---@field is_coarse boolean
---@field share number of the window's side
---@field seconds number from the start of drawing until it was on the screen

---@class clengine.viewer.State
---@field renderer clengine.raycast.Renderer
---@field window clengine.Window
---@field options clengine.viewer.Options
---@field initial clengine.raycast.Options
---@field frames clengine.viewer.Frame[]
---@field picture clengine.raycast.Picture? the last one
---@field caption string? the lines over it
---@field index integer? in the series
---@field is_reshaping boolean? whether the last change outdated soft lighting's preparation
---@field events clengine.WindowEvent[] that came during a frame
---@field held table<string, boolean> keys
---@field pointer { x: integer, y: integer }?
---@field is_on_slice boolean? whether the drag began on one
---@field share number for the next coarse frame
---@field wants "coarse"|"fine"|nil the frame that is due
---@field refines_at number? when a coarse picture gives way to a fine one
---@field shows_help boolean?
---@field message string?
---@field is_over boolean?

local REST_SECONDS = 0.15
local COARSE_STEP = 1
local MAX_FRAMES_KEPT = 100000
local DRAGS = { left = controls.orbit, middle = controls.pan, right = controls.window }
local OF_THE_CAMERA =
  { azimuth = true, elevation = true, distance = true, look_at = true, from = true, at = true }

---@param state clengine.viewer.State
---@param is_coarse boolean
---@return clengine.raycast.Options
local function quality(state, is_coarse)
  local initial, share = state.initial, is_coarse and state.share or 1
  local width, height = state.window:size()
  return {
    size = { math.ceil(width * share), math.ceil(height * share) },
    step = is_coarse and math.max(initial.step, COARSE_STEP) or settings.given(initial, "step"),
    lighting = is_coarse and state.is_reshaping and "phong" or initial.lighting,
    supersample = is_coarse and 1 or initial.supersample,
    background = initial.background == "transparent" and "black" or initial.background,
  }
end

---@param state clengine.viewer.State
---@param picture clengine.raycast.Picture
---@return string
local function status(state, picture)
  local renderer = state.renderer
  local look = renderer.preset and (", %s %.4g,%.4g"):format(renderer.preset, table.unpack(renderer.window))
  local series = state.options.series
  return ("%.0f ms, %.1f M samples, %s%s%s"):format(
    picture.seconds * 1000,
    picture.samples / 1e6,
    renderer.options.mode,
    look or "",
    series and (", volume %d of %d"):format(state.index, series.count) or ""
  )
end

--- Keeps the events that are waiting, and says whether none of them calls for another frame.
---@param state clengine.viewer.State
---@return boolean
local function is_undisturbed(state)
  while true do
    local event = state.window:poll()
    if not event then return true end
    local is_idle = event.type == "key_up"
      or event.type == "release"
      or event.type == "motion" and not event.button
    table.insert(state.events, event)
    if not is_idle then return false end
  end
end

--- The window answers nothing during a build, so it says why beforehand, over the last picture.
---@param renderer clengine.raycast.Renderer
---@param window clengine.Window
---@param last clengine.raycast.Picture?
local function warn_of_build(renderer, window, last)
  if not renderer:needs_build() then return end
  local shown = last and not last.pixels.closed and last
    or { pixels = cl.array("uchar", 1), width = 1, height = 1 }
  window:show(shown.pixels, shown.width, shown.height, "Building a program...")
end

---@param state clengine.viewer.State
---@param changes clengine.raycast.Options
---@param may_give_way boolean? to the user's input
---@return clengine.raycast.Picture? picture nil if it did
local function render(state, changes, may_give_way)
  state.renderer:set(changes)
  warn_of_build(state.renderer, state.window, state.picture)
  if state.picture and state.picture.panels then state.picture.pixels:close() end
  if state.renderer.options.panels then
    state.picture = panels.picture(state.renderer)
  elseif may_give_way then
    state.picture = state.renderer:render_while(function()
      return is_undisturbed(state)
    end)
  else
    state.picture = state.renderer:render()
  end
  return state.picture
end

---@param state clengine.viewer.State
local function draw(state)
  local is_coarse, started = state.wants == "coarse", cl.clock()
  local picture = render(state, quality(state, is_coarse), not is_coarse and #state.frames > 0)
  if not picture then return end
  local line = status(state, picture)
  local below = state.shows_help and controls.HELP or state.message or state.renderer.warnings[1] or ""
  state.caption = line
  state.window:show(picture.pixels, picture.width, picture.height, line .. "\n" .. below)
  if not is_coarse then state.window:set_title(("%s: %s"):format(state.options.title or "clengine", line)) end

  local share = is_coarse and state.share or 1
  if #state.frames < MAX_FRAMES_KEPT then
    table.insert(state.frames, { is_coarse = is_coarse, share = share, seconds = cl.clock() - started })
  end
  local initial = state.initial
  local saving = is_coarse and 1
    or math.max(1, COARSE_STEP / state.renderer.options.step) ^ 0.5 * initial.supersample ^ 2
  state.share = pace.next_share(share, picture.seconds / saving)
  state.wants, state.refines_at = nil, is_coarse and cl.clock() + REST_SECONDS or nil
end

---@param state clengine.viewer.State
---@param changes clengine.raycast.Options
local function change(state, changes)
  local accepted, reason = pcall(state.renderer.set, state.renderer, changes)
  if not accepted and cl.is_interruption(reason) then error(reason, 0) end
  state.wants, state.message, state.is_reshaping = "coarse", not accepted and reason or nil, false
  for name in pairs(changes) do
    state.is_reshaping = state.is_reshaping or not OF_THE_CAMERA[name]
  end
end

--- The picture is drawn with our choices spelt out, as a command that gives it again will be. A file that cannot be
--- written must not cost the user the view.
---@param state clengine.viewer.State
local function save(state)
  if not state.options.save then return end
  local renderer = state.renderer
  renderer:set(settings.with(quality(state, false), { background = state.initial.background }))
  local free = renderer.options
  local saved, message = pcall(state.options.save, render(state, renderer:choices()))
  renderer.options = free
  if not saved and cl.is_interruption(message) then error(message, 0) end
  state.wants, state.message = "fine", tostring(message)
end

---@param state clengine.viewer.State
local function reset(state)
  state.renderer.options = state.initial
  change(state, {})
end

--- All volumes keep the window of the one that the user started from.
---@param state clengine.viewer.State
---@param direction 1|-1
local function step_in_time(state, direction)
  local series, renderer = state.options.series, state.renderer
  if not series then return end
  local choices, index = renderer:choices(), (state.index - 1 + direction) % series.count + 1
  local is_read, reason = pcall(function()
    local volume = series.read(index)
    renderer:replace(volume)
    volumes.close(volume)
  end)
  if not is_read and cl.is_interruption(reason) then error(reason, 0) end
  change(state, {
    preset = choices.preset,
    window = choices.window,
    slice_window = choices.slice_window,
    channel_windows = choices.channel_windows,
  })
  state.index, state.message = is_read and index or state.index, not is_read and reason or nil
end

--- A press or a drag on a slice moves the crosshair there.
---@param state clengine.viewer.State
---@param event clengine.WindowEvent
---@return boolean whether it was on one
local function move_crosshair(state, event)
  local place = pointing.place(state.picture, state.window, event)
  if not place then return false end
  change(state, controls.cross_at(state.renderer, place))
  state.message = pointing.describe(state.renderer, place)
  return true
end

--- Shows what lies under the pointer, over the last picture.
---@param state clengine.viewer.State
---@param event clengine.WindowEvent
local function hover(state, event)
  local place, picture = pointing.place(state.picture, state.window, event), state.picture
  if not (place and picture) or state.shows_help then return end
  state.message = pointing.describe(state.renderer, place)
  state.window:set_title(("%s: %s"):format(state.options.title or "clengine", state.message))
  state.window:show(picture.pixels, picture.width, picture.height, state.caption .. "\n" .. state.message)
end

---@param state clengine.viewer.State
local function toggle_help(state)
  state.wants, state.shows_help, state.message = "fine", not state.shows_help, nil
end

---@param state clengine.viewer.State
local function quit(state)
  state.is_over = true
end

local ACTIONS = {
  s = save,
  r = reset,
  h = toggle_help,
  f1 = toggle_help,
  ["?"] = toggle_help,
  ["/"] = toggle_help,
  q = quit,
  escape = quit,
}

---@type table<string, fun(state: clengine.viewer.State, event: clengine.WindowEvent)>
local HANDLERS = { close = quit }

function HANDLERS.key(state, event)
  state.held[event.key] = true
  local action, control = ACTIONS[event.key], controls.KEYS[event.key]
  if action then action(state) end
  if event.key == "t" then step_in_time(state, event.shift and -1 or 1) end
  if control then change(state, control(state.renderer, event.shift and -1 or 1)) end
end

function HANDLERS.key_up(state, event)
  state.held[event.key] = nil
end

function HANDLERS.press(state, event)
  state.is_on_slice = event.button == "left" and move_crosshair(state, event)
  state.pointer = event --[[@as table]]
end

function HANDLERS.release(state)
  state.pointer = nil
end

function HANDLERS.motion(state, event)
  local last, held, control = state.pointer, state.held, DRAGS[event.button]
  if not (last and control) then return hover(state, event) end
  if state.is_on_slice then
    move_crosshair(state, event)
    return
  end
  if control == controls.window and pointing.place(state.picture, state.window, last) then
    control = controls.slice_window
  end
  if held["left shift"] or held["right shift"] then control = controls.pan end
  if held["left ctrl"] or held["right ctrl"] then control = controls.move_box end
  local _, height = state.window:size()
  state.pointer = event --[[@as table]]
  change(state, control(state.renderer, (event.x - last.x) / height, (event.y - last.y) / height))
end

function HANDLERS.wheel(state, event)
  change(state, controls.zoom(state.renderer, event.steps))
end

function HANDLERS.redraw(state)
  state.wants = "coarse"
end

--- Takes every event that is waiting, so that a slow frame never makes the picture lag behind the mouse.
--- A key gets a frame of its own, since the next control may need the window that the frame chooses.
---@param state clengine.viewer.State
local function take_events(state)
  local event = table.remove(state.events, 1)
    or state.window:poll(math.max(0, (state.refines_at or math.huge) - cl.clock()))
  while event and not state.is_over do
    HANDLERS[event.type](state, event)
    event = event.type ~= "key" and (table.remove(state.events, 1) or state.window:poll()) or nil
  end
  if not state.wants and state.refines_at and cl.clock() >= state.refines_at then state.wants = "fine" end
end

--- Shows a renderer in a window of its size, until the user closes that. The renderer keeps the user's changes.
---@param renderer clengine.raycast.Renderer
---@param options clengine.viewer.Options?
---@return clengine.viewer.Frame[] frames
function viewer.run(renderer, options)
  errors.expect(type(renderer) == "table" and renderer.sphere, "viewer.run", "a renderer", renderer)
  options = errors.check_options("viewer.run", options, { "title", "save", "series" })
  renderer:set(controls.as_orbit(renderer))
  local window <close> = errors
    .require_optional("clengine.window", "window", "libsdl2-dev")
    .open(options.title or "clengine", table.unpack(renderer.options.size))
  warn_of_build(renderer, window)
  renderer:set(controls.as_chosen(renderer))
  local initial = renderer.options
  ---@type clengine.viewer.State
  local state = {
    renderer = renderer,
    window = window,
    options = options,
    initial = initial,
    frames = {},
    held = {},
    events = {},
    share = 1,
    index = options.series and options.series.index,
    wants = "fine",
    message = "H lists the keys",
  }
  repeat
    if state.wants then draw(state) end
    take_events(state)
  until state.is_over
  renderer:set {
    size = initial.size,
    step = settings.given(initial, "step"),
    lighting = initial.lighting,
    supersample = initial.supersample,
    background = initial.background,
  }
  return state.frames
end

return errors.strict("viewer", viewer)
