local support = require "support"

local folder = support.folder()
local built = support.run({
  "sh",
  "-ec",
  [[flags="-Wall -Wextra -Werror $CFLAGS -I$1/engine/include $(pkg-config --cflags lua5.4)"
  cc $flags -shared -fPIC "$1/examples/blas/blas.c" -lclblast -lOpenCL -o blas.so
  for library in clengine clengine-engine; do
    cc $flags "$1/tests/embed/runner.c" -L"$2/lib" -Wl,-rpath,"$2/lib" -l$library $(pkg-config --libs lua5.4) -o $library
  done]],
  "sh",
  support.root,
  support.build,
}, { folder = folder })
assert.are.equal(0, built.status, built.errors)

local options = { env = { LUA_CPATH = ("%s/?.so;%s/lib/lua/5.4/?.so;;"):format(folder, support.build) } }

local function run(code)
  local opening = 'local cl, blas = require "clengine", require "blas"; local ctx <close> = cl.context()\n'
  local result = support.clengine({ "--profile", "-e", opening .. code }, options)
  assert.are.equal(0, result.status, result.errors)
  return result
end

describe("examples/blas", function()
  -- Four steps of a walk give the binomial coefficients over 16, two places apart.
  local WALK = "0.375 0.0 0.25 0.0 0.0625 0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0625 0.0 0.25 0.0\n"
  for name, program in pairs {
    ["the executable"] = support.executable,
    ["a stock interpreter"] = not support.is_sanitized and "lua5.4" or nil,
    ["a host of the whole library"] = folder .. "/clengine",
    ["a host of the engine alone"] = folder .. "/clengine-engine",
  } do
    it("runs in " .. name, function()
      local result = support.run({ program, support.root .. "/examples/blas/walk.lua" }, options)
      assert.are.same({ 0, WALK }, { result.status, result.output }, result.errors)
    end)
  end

  it("multiplies slices of one buffer as Lua does, with an event that a profile lists", function()
    local result = run [[
      local ROWS, COLUMNS, values = 5, 7, {}
      for i = 1, 4096 do values[i] = math.random(-9, 9) end
      local all = ctx:buffer("float", values)
      local event = blas.gemv(all:slice(1025, ROWS * COLUMNS), all:slice(2049, COLUMNS), all:slice(3073, ROWS))
      for row = 1, ROWS do
        local sum = 0
        for column = 1, COLUMNS do sum = sum + values[1024 + (row - 1) * COLUMNS + column] * values[2048 + column] end
        values[3072 + row] = sum
      end
      local found = all:read { queue = ctx:queue(), after = event }
      for i, value in ipairs(values) do assert(found[i] == value, i) end
      assert(event:seconds() > 0)]]
    assert.is_truthy(result.errors:find "\ngemv +1 ", result.errors)
  end)

  it("is refused what a launch would be", function()
    local output = run([[
      local one, y = ctx:buffer("float", 1), ctx:buffer("float", 1)
      local function try(x, out) print(select(2, pcall(blas.gemv, one, x, out))) end
      try(cl.array("float", 1), y)
      try(ctx:buffer("float", 1, { access = "write" }), y)
      try(one, ctx:buffer("float", 1, { access = "read" }))
      y:map(); try(one, y); try(one, y:view "float")
      y:close(); try(one, y)]]).output
    local lines = output:gmatch "[^\n]+"
    for _, part in ipairs {
      "expected a buffer",
      "write-only",
      "read-only",
      "is mapped",
      "shares memory",
      "is closed",
    } do
      support.assert_contains(lines(), part)
    end
  end)
end)
