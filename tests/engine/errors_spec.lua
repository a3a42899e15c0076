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

  it("cuts no character in two", function()
    for padding = 0, 3 do
      local pad = ("x"):rep(padding)
      assert.is_truthy(utf8.len(errors.describe(pad .. ("😀"):rep(20) .. pad)))
    end
  end)
end)
