--- The viewer's frame rate while the mouse drags, in a real window.
local Desktop = require "support.desktop"
local cl = require "clengine"
local harness = require "bench.harness"
local json = require "dkjson"
local scans = require "bench.raycast.scans"

local MOVES, SECONDS_PER_MOVE = 300, 0.008

--- The mouse goes back and forth faster than frames are drawn, so the viewer is never idle.
local function drag(button, reach)
  local commands = { ("mousemove 380 380 mousedown %d"):format(button) }
  for move = 1, MOVES do
    local x, y = 380 + reach * math.sin(move / 25), 380 + reach / 3 * math.sin(move / 40)
    commands[move + 1] = ("mousemove %.0f %.0f sleep %g"):format(x, y, SECONDS_PER_MOVE)
  end
  return ("%s mouseup %d"):format(table.concat(commands, " "), button)
end

local function case(name, label, scan, commands, ...)
  local flags = { ... }
  local function run()
    harness.need "Xvfb"
    harness.need "xdotool"
    local desktop <close> = Desktop.start(harness.build)
    desktop:open(
      { harness.clengine, "raycast", scans.path(scan), "--view", "--json", table.unpack(flags) },
      "samples"
    )
    local started = cl.clock()
    desktop:input(commands)
    local seconds = cl.clock() - started
    desktop:input "key q"
    local report = assert(json.decode((select(2, desktop:result()))))
    local side = 768 * harness.median(report.moving_share)
    harness.limit {
      label = ("%s, at %.0fx%.0f rays"):format(label, side, side),
      unit = "frames/s",
      figure = #report.moving_ms / seconds,
      at_least = name == "translucent" and 20 or 30,
    }
    if name == "clinical" or name == "translucent" then
      harness.limit {
        label = label .. ": the share of pixels traced while moving",
        unit = "%",
        figure = 100 * (side / 768) ^ 2,
        at_least = 100,
      }
    end
  end
  return { name = name, run = run }
end

harness.main {
  name = "viewer",
  cases = {
    case("orbit", "Orbit", scans.CH2, drag(1, 300)),
    case("clinical", "Orbit, the clinical CT's bone", scans.CLINICAL, drag(1, 300)),
    case("translucent", "Orbit, translucent", scans.CH2, drag(1, 300), "--preset", "translucent"),
    case("maximum", "Orbit, maximum intensity", scans.CH2, drag(1, 300), "--mode", "maximum"),
    case("window", "Window and level", scans.CH2, drag(3, 120)),
  },
}
