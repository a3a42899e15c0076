local Desktop = require "support.desktop"
local support = require "support"

local SHOW_AND_LOG = [[
local cl = require "clengine"
local window <close> = require("clengine.window").open("starting", 120, 80)
local pictures = {
  r = { cl.array("uchar4", { 255, 128, 0, 0 }), 1, 1 },
  g = { cl.array("uchar", { 10, 10, 200, 200, 10, 10, 200, 200 }), 4, 2 },
  b = { cl.array("uchar", ("\1\2\3"):rep(120 * 80)), 120, 80, "Caption \u{e9}\n" .. ("W"):rep(500) },
}
window:set_title "ready"
repeat
  local event = window:poll(1) or { type = "redraw" }
  if event.type == "key" and pictures[event.key] then window:show(table.unpack(pictures[event.key])) end
  if event.type == "redraw" then window:set_title(("ready at %dx%d"):format(window:size())) end
  if event.type ~= "redraw" and (event.type ~= "motion" or event.button) then
    print(event.type, event.key or event.button or event.steps, event.x or event.shift, event.y)
  end
until event.key == "escape"
print(window:size())
]]

describe("clengine.window", function()
  it("shows grey, RGB and RGBA arrays, and reports real input", function()
    local desktop <close> = Desktop.start(support.folder())
    desktop:open({ support.executable, "-e", SHOW_AND_LOG }, "ready")
    local function await_colour(column, row, wanted)
      return Desktop.await(wanted, function()
        local shown = desktop:screenshot()
        return table.concat({ shown(column, row) }, ",") == wanted and shown
      end)
    end
    desktop:input "key r"
    await_colour(119, 79, "255,128,0")
    desktop:input "key g"
    assert.are.same({ 10, 10, 10 }, { await_colour(110, 40, "200,200,200")(10, 40) })
    desktop:input "key shift+b"
    local shown, ink = await_colour(60, 70, "1,2,3"), 0
    for pixel = 0, 120 * 20 - 1 do
      ink = ink + (shown(pixel % 120, pixel // 120) == 220 and 1 or 0)
    end
    assert.is_true(ink > 50)

    desktop:input "mousemove 20 30 mousedown 3 mousemove 25 37 mouseup 3 click 4 windowsize WINDOW 90 70"
    Desktop.await("the new size", function()
      return desktop:input("getwindowname WINDOW"):find "90x70"
    end)
    desktop:input "key Escape"
    local status, output = desktop:result()
    assert.are.equal(0, status, output)
    support.assert_contains(
      output,
      "key\tr\tfalse\tnil\nkey_up\tr",
      "key\tb\ttrue",
      "press\tright\t20\t30\nmotion\tright\t25\t37\nrelease\tright\t25\t37\nwheel\t1",
      "90\t70\n"
    )
  end)

  it("says why the process ends when its X client is killed", function()
    local desktop <close> = Desktop.start(support.folder())
    local reopened = 'require("clengine.window").open("earlier", 8, 8):close()\n' .. SHOW_AND_LOG
    desktop:open({ support.executable, "-e", reopened }, "ready")
    desktop:input "windowkill WINDOW"
    local status, output = desktop:result()
    assert.are.equal(1, status, output)
    assert.are.equal(1, select(2, output:gsub("clengine: lost the connection to display :%d+: ", "")), output)
  end)

  it("refuses misuse, and stays usable", function()
    local script = [[
      local cl, windows = require "clengine", require "clengine.window"
      local window, gone = windows.open("misuse", 20, 20), cl.array("uchar", 4)
      gone:close()
      local function try(...) print(select(2, pcall(...))) end
      try(windows.open, "second", 20, 20)
      try(window.show, window, cl.array("uchar", 5), 2, 2)
      try(window.show, window, cl.array("float", 4), 2, 2)
      try(window.show, window, cl.array("uchar", 0), 0, 2)
      try(window.show, window, gone, 2, 2)
      try(window.poll, window, 0 / 0)
      window:show(cl.array("uchar", 4), 2, 2)
      window:close()
      window:close()
      try(window.poll, window)
      windows.open("again", 20, 20)
      print "done"]]
    local desktop <close> = Desktop.start(support.folder())
    support.assert_contains(
      desktop:shell(("%s -e %s 2>&1"):format(support.quote(support.executable), support.quote(script))),
      "a second window",
      "5 elements of uchar are not 2x2",
      "4 elements of float are not",
      "1 to 16384 pixels, got 0",
      "0 or more seconds",
      "the window is closed",
      "done"
    )
  end)
end)
