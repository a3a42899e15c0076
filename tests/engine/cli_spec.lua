local cli = require "clengine.cli"
local support = require "support"

-- Runs a command named demo, whose body finds `cli` and `flags`.
local function demo(body, ...)
  local script = support.write(
    support.folder() .. "/demo.lua",
    ([[
    local cli = require "clengine.cli"
    local parser = cli.parser("demo", "Shows the flags.")
    cli.number_option(parser, "--size", "WxH", "")
    parser:option("-a --angle"):convert(cli.numbers("--angle", "DEG"))
    cli.whole_option(parser, "--count", { 1, 9 }, ""); parser:option "--text"
    cli.run("demo", function()
      local flags = cli.parse(parser, arg, { ["--text"] = true })
      %s
    end)]]):format(body)
  )
  return support.clengine { script, ... }
end

describe("clengine.cli", function()
  it("parses the shared flags, sizes and negative numbers", function()
    local result = demo(
      'cli.progress "unseen"; cli.print("%s", cli.json(flags))',
      "--size",
      "8x6",
      "-a",
      "-1.5",
      "--json",
      "--device",
      "cpu"
    )
    assert.are.same(
      { status = 0, output = '{"angle":-1.5,"device":"cpu","json":true,"size":[8,6]}\n', errors = "" },
      result
    )
    support.assert_contains(demo("", "--help").output, "Shows the flags.", "--device", "--json")
  end)

  it("opens --help with examples and the common flags, and keeps the rest for --help-all", function()
    local function help(flag, common)
      local code = [[local cli = require "clengine.cli"
        local parser = cli.parser("demo", "", { examples = { { "demo -s", "Short." } }, common = { arg[2] } })
        parser:group("Pace", parser:flag "-s --swift", parser:flag "--rare")
        cli.run("demo", function() cli.parse(parser, { arg[1] }) end)]]
      return support.clengine({ "-", flag, common or "--swift" }, { input = code })
    end
    local short, all = help("--help").output, help("--help-all").output
    support.assert_contains(
      short,
      "Examples:\n   demo -s\n      Short.\n",
      "--swift",
      "--help-all has 3 more flags"
    )
    assert.is_nil(short:find "%-%-rare")
    support.assert_contains(all, "demo -s", "Pace:", "--swift", "--rare", "--device")
    local misspelt = help("--help", "--swfit")
    assert.are.equal(1, misspelt.status)
    support.assert_contains(misspelt.errors, "did you mean '--swift'")
  end)

  it("gives wrong usage one line and status 2", function()
    support.assert_refused(demo("", "--sise", "1x1"), 2, "demo: ", "--size")
    support.assert_refused(demo("", "--size", "8"), 2, "--size: expected WxH, got '8'")
    support.assert_refused(demo("", "--angle", "1e999"), 2, "--angle: expected a number")
    support.assert_refused(demo 'cli.usage_error("%d%%", 5)', 2, "demo: 5%")
    support.assert_refused(
      demo 'cli.check_usage(require("clengine").context, "abacus")',
      2,
      "demo: no device matches"
    )
  end)

  it("takes a whole number within its limits, and text with a dash where told to", function()
    local result = demo("cli.print_json(flags)", "--count", "9", "--text", "--json")
    assert.are.equal('{"count":9,"text":"--json"}\n', result.output)
    for _, word in ipairs { "0", "10", "1.5", "two" } do
      support.assert_refused(
        demo("", "--count", word),
        2,
        "--count: expected a whole number from 1 to 9",
        word
      )
    end
  end)

  it("splits a path at an extension, and not at a dot in a folder or a number", function()
    assert.are.same({ "a.b/out.tar", ".gz" }, { cli.split_path "a.b/out.tar.gz" })
    for _, path in ipairs { "a.b/out", "a/.hidden", "run_0.5" } do
      assert.are.same({ path, "" }, { cli.split_path(path) })
    end
  end)

  it("spells out control characters in wrong usage", function()
    support.assert_refused(demo("", "--angle", "1\nD"), 2, [[got '1\x0aD']])
    support.assert_refused(demo("", "--json\r"), 2, [['--json\x0d']], "; did you mean")
    support.assert_refused(demo 'require("clengine").context "a\\nb"', 1, [[no device matches "a\x0ab"]])
  end)

  it("keeps progress from wrapping on a narrow terminal, and restores wrapping", function()
    local code = 'require("clengine.cli").progress "wide"'
    local line = support.quote(support.executable) .. " -e " .. support.quote(code)
    assert.are.equal("\27[?7l\rwide\27[K\27[?7h", support.run({ "script", "-qc", line, "/dev/null" }).output)
  end)

  it("gives a failure one line, and a bug its traceback", function()
    assert.are.same({ status = 1, output = "", errors = "demo: no luck\n" }, demo 'error "no luck"')
    support.assert_refused(demo 'require("clengine").array("int", -1)', 1, "demo: cl.array: count")
    support.assert_refused(demo 'cli.require("absent", "lua-absent")', 1, "sudo apt install lua-absent")
    assert.are.same({ status = 7, output = "", errors = "" }, demo "cli.stop(7)")
    support.assert_contains(demo("return flags.a.b").errors, "demo.lua:8:", "stack traceback")
  end)

  it("fails if standard output cannot be written", function()
    local code = 'local cli = require "clengine.cli"; cli.run("demo", function() cli.print "x" end)'
    local result = support.run { "sh", "-c", '"$@" >/dev/full', "sh", support.executable, "-e", code }
    support.assert_refused(result, 1, "cannot write to standard output")
  end)

  it("writes JSON that is valid for any text, with whole numbers exact", function()
    assert.are.equal(
      '{"a":"caf\\u00e9 é \\"\\n","b":9007199254740993}',
      cli.json { b = (1 << 53) + 1, a = 'caf\xE9 é "\n' }
    )
  end)
end)
