local errors = require "clengine.errors"
local options = require "clengine.options"
local support = require "support"

local DECLARATION = [[
  local options = require "clengine.options"
  return options.declare {
    "Look",
    { "radius", options.number(-5, 100), default = 0.1, help = "In pixels." },
    { "passes", options.integer(1), default = 3, aliases = { "p" }, help = "" },
    { "size", options.list(options.integer(1), 2), default = { 640, 480 }, form = "WxH", help = "" },
    { "edge_rule", options.choice { "clamp", "wrap" }, default = "clamp", help = "" },
    { "dither", options.boolean, default = true, help = "Keep the bands." },
    { "title", options.of_type "string", help = "" },
    { "spots", options.list(options.list(options.number(), 2)), each = "spot", form = "X,Y", help = "" },
    { "width", options.width },
  }]]
local declared = assert(load(DECLARATION))()

local script = support.write(
  support.folder() .. "/blur.lua",
  ([=[
    local cli, declared = require "clengine.cli", load([[%s]])()
    cli.run("blur", function()
      local parser = cli.parser("blur", "Blurs.")
      cli.add_options(parser, declared)
      local chosen = cli.options(declared, cli.parse(parser, arg))
      cli.print_json { chosen = chosen, line = cli.command_line(declared, chosen) }
    end)]=]):format(DECLARATION)
)

local function run(line)
  return support.run { "sh", "-c", '"$0" "$1" ' .. line, support.executable, script }
end

describe("a declaration", function()
  it("fills in defaults, which no caller can then alter", function()
    local defaults = { radius = 0.1, passes = 3, size = { 640, 480 }, edge_rule = "clamp", dither = true }
    declared:check("blur").size[1] = 1
    assert.are.same(defaults, declared:check "blur")
  end)

  it("takes 4.0 as 4", function()
    local checked = declared:check("blur", { passes = 4.0, width = 4.0, size = { 2.0, 3 } })
    assert.are.equal("4 4 2", table.concat({ checked.passes, checked.width, checked.size[1] }, " "))
  end)

  it("keeps an earlier result but for what is given, and takes false for the default", function()
    local base = declared:check("blur", { radius = 7, passes = 9, title = "a" })
    local changed = declared:check("blur", { passes = false, title = false, dither = false }, base)
    assert.are.same({ 7, 3, false }, { changed.radius, changed.passes, changed.dither, changed.title })
  end)

  it("refuses with the call, the option, and what it expected and got", function()
    for _, case in ipairs {
      { "radius", 0 / 0, "a number from -5 to 100" },
      { "radius", "3", 'got "3"' },
      { "passes", 1.5, "a whole number from 1, got 1.5" },
      { "size", { 1, 0 }, "got {1, 0}" },
      { "edge_rule", "warp", "did you mean 'wrap'?" },
      { "dither", 1, "true or false" },
    } do
      local failure = support.assert_raises(function()
        declared:check("blur", { [case[1]] = case[2] })
      end, "blur: " .. case[1] .. ": expected ", case[3])
      assert.are.equal(case[1], errors.option(failure))
    end
    support.assert_raises(function()
      declared:check("blur", { raduis = 1 })
    end, "did you mean 'radius'?")
  end)

  it("takes what the release's workloads took", function()
    assert.are.equal("*", require("clengine.knapsack").sweep_options({ devices = false }).devices)
    assert.is_true(require("clengine.pingpong.options"):check("pingpong", { integrity = 1 }).integrity)
  end)

  it("is itself checked", function()
    for expected, entry in pairs {
      ["a kind"] = { "a", options.number },
      ["did you mean 'default'?"] = { "a", options.any, defualt = 1 },
      ["default: expected a whole number"] = { "a", options.integer(), default = 0.5 },
    } do
      support.assert_raises(function()
        options.declare { entry }
      end, expected)
    end
  end)
end)

describe("a declaration's flags", function()
  local json = require "clengine.json"

  it("show choices and defaults in help, under their heading", function()
    local help = run("--help").output:gsub("%s+", " ")
    support.assert_contains(
      help,
      "Look: --radius N In pixels. Default: 0.1.",
      "Default: 640x480.",
      "--no-dither"
    )
    support.assert_contains(help, "--edge-rule NAME One of clamp or wrap. Default: clamp.")
    assert.is_nil(help:find "width")
  end)

  it("give a command line that reads back as the same options, whatever the text", function()
    local typed = [[--radius -0.30000000000000004 -p 3 --size 8x6 --no-dither --spot -1,2 --spot 3,4e-9 ]]
    local first = json.decode(run(typed .. [[--title='-$(x) "y" `z`']]).output)
    assert.are.same({ { -1, 2 }, { 3, 4e-9 } }, first.chosen.spots)
    assert.are.equal('-$(x) "y" `z`', first.chosen.title)
    support.assert_contains(first.line, "--radius=-0.30000000000000004 --size 8x6 --no-dither")
    assert.are.same(first, (json.decode(run(first.line).output)))
    assert.are.equal("", json.decode(run("").output).line)
  end)

  it("read a word by whichever kind they have", function()
    local cli, parser = require "clengine.cli", require("clengine.cli").parser("kinds", "")
    local kinds = options.declare {
      { "modes", options.list(options.choice { "a", "b" }), help = "" },
      { "tags", options.list(options.of_type "string"), help = "" },
      { "points", options.list(options.integer()), each = "point", help = "" },
      { "jobs", options.either(options.integer(1), options.choice { "auto" }), help = "" },
      { "depth", options.either(options.integer(1), options.choice { "auto" }), help = "" },
    }
    cli.add_options(parser, kinds, (require "clengine.raycast.options"))
    local words = "--modes b,a --tags 1,x --point 1 --point 2 --jobs 4 --depth auto --background 003399"
    local parsed = cli.parse(parser, require("clengine.text").cells(words, " "))
    local expected =
      { modes = { "b", "a" }, tags = { "1", "x" }, points = { 1, 2 }, jobs = 4, depth = "auto" }
    assert.are.same(expected, cli.options(kinds, parsed))
    assert.are.equal("003399", parsed.background)
  end)

  it("are named in a refusal, which is wrong usage", function()
    support.assert_refused(run "--edge-rule warp", 2, "blur: --edge-rule: expected clamp or wrap")
    support.assert_refused(run "--size 8", 2, "--size: expected WxH")
    support.assert_refused(run "-p 0", 2, "--passes: expected a whole number from 1, got 0")
  end)
end)

describe("options.mention", function()
  it("names an option, and not a flag, to a library's caller", function()
    assert.are.equal("downsample = 2", options.mention("downsample", 2))
  end)
end)
