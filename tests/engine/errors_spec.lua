local errors = require "clengine.errors"
local support = require "support"

describe("clengine.errors", function()
  it("spells out every control character", function()
    assert.are.equal([["a\x0d\x0a\x00\x1b\x7fé"]], errors.describe "a\r\n\0\27\127é")
    for byte = 0, 255 do
      assert.is_nil(errors.describe(string.char(byte):rep(50)):find "%c")
    end
    support.assert_raises(function()
      errors.check_choice("call", "option", "a\nb", { "first" })
    end, [[a\x0ab]])
  end)

  it("shows the end and the length of long text", function()
    assert.are.equal(
      ([["%s...%s\x0d" (65 bytes)]]):format(("a"):rep(28), ("a"):rep(11)),
      errors.describe(("a"):rep(64) .. "\r")
    )
  end)

  it("tells a method's caller to use a colon", function()
    errors.check_receiver(true, "pen:draw", "a pen", {})
    assert.error_matches(function()
      errors.check_receiver(false, "pen:draw", "a pen", 3)
    end, "pen:draw: expected a pen before a colon, got 3")
  end)

  it("raises strings that can be asked for their option", function()
    local failure = support.assert_raises(function()
      errors.refuse("blur", "radius", "it is %d: too wide", 9)
    end)
    assert.is_truthy(failure:find "^[^:]+%.lua:%d+: blur: radius: it is 9: too wide$")
    pcall(errors.raise, "a later one: about nothing")
    assert.are.same(
      { "radius", "it is 9: too wide" },
      { errors.option(failure), errors.parts(failure).cause }
    )
    assert.is_nil(errors.option "blur: radius: forged")
    assert.is_nil(errors.option {})
  end)

  it("blames the caller of a user's library, through its helpers too", function()
    local folder = support.folder()
    support.write(
      folder .. "/blur.lua",
      [[local errors = require "clengine.errors"
      local function check(radius) errors.expect(radius > 0, "blur", "a radius", radius) end
      return function(radius) check(radius); return radius end]]
    )
    local script =
      support.write(folder .. "/main.lua", 'local blur = require "blur"\nblur(1)\nblur(-1)\nreturn 1')
    support.assert_contains(
      support.clengine({ script }).errors,
      "main.lua:3: blur: expected a radius, got -1"
    )
  end)

  it("finds a slip in the name of a function of every public module", function()
    for module, slip in pairs {
      chart = "lines",
      cli = "pares",
      csv = "encod",
      errors = "raises",
      json = "decod",
      npy = "laod",
      options = "declar",
      raycast = "rendr",
      shell = "qoute",
      testing = "diference",
      text = "line",
      tiles = "covers",
      tune = "sweeps",
      viewer = "runs",
      volume = "laod",
      cyk = "parse",
      miner = "news",
      knapsack = "reads",
      algorithms = "sorts",
    } do
      local loaded = require("clengine." .. module)
      support.assert_raises(function()
        return loaded[slip]
      end, "errors_spec.lua:", ("unknown function '%s'"):format(slip))
      assert.is_nil(loaded.feature_to_come)
    end
  end)

  it("words the misuse of a toolkit function as the engine's own", function()
    local options, shapes = require "clengine.options", require "clengine.shapes"
    local cli, declared = require "clengine.cli", options.declare {}
    for _, case in ipairs {
      { options.choice, "a", "b" },
      { options.list, options.integer },
      { options.number, "a" },
      { declared.check, declared, {} },
      { cli.add_options, {}, {} },
      { cli.split_path },
      { shapes.padded, 5 },
      { shapes.pieces, 5, 0 },
      { shapes.is_cpu, io.stdout },
      { require("clengine.json").decode },
      { require("clengine.text").spell, "x" },
      { require("clengine.shell").quote },
      { require("clengine.geometry").dot, 1, 2 },
    } do
      local message = support.assert_raises(function()
        case[1](table.unpack(case, 2))
      end, ": expected ")
      assert.is_nil(message:find "^clengine/")
    end
  end)

  it("cuts no character in two", function()
    for padding = 0, 3 do
      local pad = ("x"):rep(padding)
      assert.is_truthy(utf8.len(errors.describe(pad .. ("😀"):rep(20) .. pad)))
    end
  end)
end)
