local support = require "support"

local function piped(input, ...)
  return support.clengine({ ... }, { input = input })
end

describe("the prompt", function()
  it("has cl, prints results, continues statements and keeps locals", function()
    local result =
      piped 'local a <close> = cl.array("int", { 1, 2 })\na, nil\nfor i = 1, 2 do\nprint(i)\nend\n1 +\n2\n{ 1, k = { "s" } }\n'
    assert.are.same(
      { status = 0, output = 'int[2] {1, 2}\tnil\n1\n2\n3\n{ 1, k = { "s" } }\n', errors = "" },
      result
    )
    assert.are.equal("{ { { {...} } } }\n", piped("t = {}; t[1] = t\nt").output)
  end)

  it("goes on after an error, which is one line", function()
    local result = piped "cl.array(3)\n1 +* 2\n7\nif x then"
    assert.are.same({ 1, "7\n" }, { result.status, result.output })
    assert.matches(
      "^prompt:1: cl.array: [^\n]*\nprompt:1: [^\n]* near '%*'\nprompt:1: 'end' expected[^\n]*\n$",
      result.errors
    )
  end)

  it("reads a file however it was saved", function()
    for _, input in ipairs { "\xEF\xBB\xBFx = 1\r\n\r\n#[[a\r\nb]]\t+ x\r\n", "x = 1\n#[[a\nb]] + x" } do
      assert.are.same({ status = 0, output = "4\n", errors = "" }, piped(input))
    end
  end)

  it("follows a script with -i", function()
    assert.are.equal("> 5\n> \n", piped("x\n", "-i", "-e", "x = 5").output)
  end)

  it("edits lines on a terminal, survives Ctrl-C, and remembers across runs", function()
    if not pcall(require, "clengine.editline") then return pending "built without libedit" end
    local env = { CLENGINE_HISTORY = support.folder() .. "/history", TERM = "xterm", LC_ALL = "C.UTF-8" }
    local function converse(...)
      local words =
        { "/usr/bin/python3", support.root .. "/tests/toolkit/terminal.py", support.executable, ... }
      local result = support.run(words, { env = env, timeout = 30 })
      assert.are.equal(0, result.status, result.output .. result.errors)
    end
    -- stylua: ignore
    converse(
      "> ", "abandoned", "abandoned", "\3",
      "interrupted\r\n> ", "print(6 * 7) while true do end\r", "42", "\3",
      "interrupted\r\n> ", '#"é" * 100\1' .. "1 + \r",
      "201\r\n> ", "\4"
    )
    converse("> ", "\27[A\r", "201\r\n> ", "\4")
    assert.are.equal("600\n", support.run({ "stat", "-c", "%a", env.CLENGINE_HISTORY }).output)
  end)
end)
