local support = require "support"

-- Gives one pointer a buffer of the type, and another bytes, twice over. Returns standard error.
local function pass(opening, pointee, type, options, command)
  local code = ([=[
    local ctx <close> = require("clengine").context()
    local program = ctx:program(%q, { options = %q })
    local kernel, out = program:kernel "touch", ctx:buffer("int", 1)
    for _ = 1, 2 do kernel:launch(1, out, ctx:buffer(%q, 64), ctx:buffer("uchar", 256)) end
    print(out:read()[1])]=]):format(
    ("%s\nkernel void touch(global int *out, global %s *a, constant %s *b) { ++*out; }"):format(
      opening,
      pointee,
      pointee
    ),
    options or "",
    type
  )
  local path = support.write(support.folder() .. "/s.lua", code)
  local words = command or { support.executable }
  words[#words + 1] = path
  local result = support.run(words, { env = { LUA_CPATH = support.build .. "/lib/lua/5.4/?.so;;" } })
  assert.are.same({ 0, "2\n" }, { result.status, result.output }, result.errors)
  return result.errors
end

local EITHER = "#ifdef WIDE\ntypedef long amount;\n#else\ntypedef short amount;\n#endif"

describe("a pointer to a typedef or to bool", function()
  for name, case in pairs {
    ["bool"] = { "", "bool", "ushort", "bool" },
    ["a typedef of bool"] = { "typedef bool flag;", "flag", "float", "bool" },
    ["another size"] = { "typedef unsigned short level;", "level", "uint", "ushort" },
    ["another kind"] = { "typedef float mass;", "mass", "int", "float" },
    ["a vector"] = { "typedef float4 point;", "point", "long2", "float4" },
    ["a chain of names"] = {
      "#define BASE int\ntypedef BASE inner; typedef inner outer;",
      "outer",
      "long",
      "int",
    },
    ["a flag"] = { "typedef BASE outer;", "outer", "long", "int", "-DBASE=int" },
    ["the branch that is taken"] = { EITHER, "amount", "short", "long", "-DWIDE" },
  } do
    it("warns once, with both types: " .. name, function()
      local errors = pass(case[1], case[2], case[3], case[5])
      assert.is_truthy(errors:find "^clengine: warning: [^\n]*s%.lua:%d+: [^\n]+\n$", errors)
      support.assert_contains(
        errors,
        "kernel 'touch', parameter 2 'a' (" .. case[2],
        ("expected %s elements, got %s;"):format(case[4], case[3])
      )
    end)
  end

  for name, case in pairs {
    ["its own type"] = { "typedef float mass;", "mass", "float" },
    ["the lanes of a vector"] = { "typedef float4 point;", "point", "float" },
    ["another sign"] = { "typedef uint id;", "id", "int" },
    ["a program that opts out"] = {
      "#define CLENGINE_UNCHECKED_POINTERS\ntypedef float mass;",
      "mass",
      "long",
    },
    ["bytes"] = { "", "bool", "char" },
    ["a struct's fields"] = { "typedef struct { float x; long n; } pair;", "pair", "int" },
    ["a type that a dead branch contradicts"] = { EITHER, "amount", "short" },
  } do
    it("is silent about " .. name, function()
      assert.are.equal("", pass(table.unpack(case)))
    end)
  end

  it("leaves the warning to Lua outside the executable", function()
    assert.are.equal("", pass("", "bool", "int", nil, { "lua5.4" }))
    support.assert_contains(
      pass("", "bool", "int", nil, { "lua5.4", "-W" }),
      "Lua warning: ",
      "expected bool elements"
    )
  end)
end)
