local assert_close = require("clengine.testing").assert_close
local blas = require "clengine.tensor.gemm"
local cl = require "clengine"
local support = require "support"

local GAP = 77 -- what lies between the results' rows

local function parts_of(type)
  return type:match "^%a+", type:find "2" and 2 or 1
end

-- Matrices with gaps, and the position in `numbers` of an element's first part. Small integers keep products exact.
local function matrices(ctx, type, rows, columns, batches, options)
  local real, parts = parts_of(type)
  local stored_rows, stored_columns = rows, columns
  if options.transposed then
    stored_rows, stored_columns = columns, rows
  end
  local leading = stored_columns + (options.gap or 2)
  local stride = options.repeats and 0 or stored_rows * leading + 1
  local numbers = {}
  for position = 1, (3 + (batches - 1) * stride + stored_rows * leading) * parts do
    numbers[position] = options.fill or math.random(-4, 4)
  end
  local made = {
    offset = 3,
    leading = leading,
    transposed = options.transposed,
    batch_stride = stride,
    numbers = numbers,
  }
  function made.at(batch, row, column)
    if options.transposed then
      row, column = column, row
    end
    return (3 + batch * stride + row * leading + column) * parts + 1
  end
  function made.upload()
    made.buffer = ctx:buffer(real, numbers):view(type)
    return made
  end
  return made
end

local function check(ctx, width, type, case)
  local real, parts = parts_of(type)
  local m, n, k, batches = case[1], case[2], case[3], case[4] or 1
  local a = matrices(ctx, type, m, k, batches, case.a or {}).upload()
  local b = matrices(ctx, type, k, n, batches, case.b or {}).upload()
  local c = matrices(ctx, type, m, n, batches, { fill = GAP, gap = case.gap })
  local expected = table.move(c.numbers, 1, #c.numbers, 1, {})
  for place = 0, batches * m * n - 1 do
    local batch, row, column, sum = place // (m * n), place // n % m, place % n, { 0, 0 }
    for term = 0, k - 1 do
      local p, q = a.at(batch, row, term), b.at(batch, term, column)
      local x, y, u, v =
        a.numbers[p], parts == 2 and a.numbers[p + 1] or 0, b.numbers[q], parts == 2 and b.numbers[q + 1] or 0
      sum[1], sum[2] = sum[1] + x * u - y * v, sum[2] + x * v + y * u
    end
    table.move(sum, 1, parts, c.at(batch, row, column), expected)
    table.move({ 0 / 0, 0 / 0 }, 1, parts, c.at(batch, row, column), c.numbers)
  end
  blas.multiply(c.upload(), a, b, m, n, k, batches, width)
  assert_close(c.buffer:view(real), expected, 0)
end

local T = { transposed = true }
local FEW = { { 5, 7, 3 }, { 9, 1, 6, gap = 0, b = T }, { 9, 1, 6 } }
local ALL = {
  { 5, 7, 3, a = T },
  { 5, 7, 3, b = T },
  { 33, 18, 41, a = T, b = T },
  { 9, 1, 6, gap = 0, a = T },
  { 1, 9, 6, a = T },
  { 1, 9, 6, b = T },
  { 1, 1, 40, gap = 0 },
  { 4, 5, 1 },
  { 4, 3, 5, 3 },
  { 4, 3, 5, 3, a = { repeats = true }, b = T },
  { 4, 1, 5, 3, b = { repeats = true } },
  table.unpack(FEW),
}
-- Each of CLBlast's routines takes up to a minute to build for each type. The layouts do not depend on the type, and the
-- routines choose by type with one macro, so the other types need only a case each.
local SHARED_OUT = { float = ALL, double = { FEW[3] }, float2 = { ALL[5] }, double2 = { FEW[2] } }

for name, width in pairs { clblast = 1, openblas = 4 } do
  describe("a matrix product by " .. name, function()
    local found, module = pcall(require, "clengine." .. name)
    if not found then return pending("this build has no " .. name) end
    local is_on_host = name == "openblas" and cl.select_devices()[1].type == "cpu"

    for type, cases in pairs((is_on_host or support.full) and SHARED_OUT or { float = FEW }) do
      it(("of %s replaces NaNs, and leaves the gaps alone"):format(type), function()
        local ctx <close> = cl.context()
        if type:find "double" and not ctx.device.double then return pending "no double precision" end
        for _, case in ipairs(is_on_host and ALL or cases) do
          check(ctx, width, type, case)
        end
      end)
    end

    it("takes both factors from one read-only buffer, after the queue's earlier work", function()
      local ctx <close> = cl.context()
      local both, c = ctx:buffer("float", 6, { access = "read" }), ctx:buffer("float", 4)
      both:write({ 1, 2, 3, 4, 5, 6 }, { wait = false })
      local a, b =
        { buffer = both, offset = 0, leading = 2 }, { buffer = both:view "float", offset = 2, leading = 2 }
      blas.multiply({ buffer = c, offset = 0, leading = 2 }, a, b, 2, 2, 2, 1, width)
      assert.are.same({ 13, 16, 29, 36 }, c:read():totable())
    end)

    it("refuses what would reach outside a buffer", function()
      local ctx <close> = cl.context()
      local function square(changes)
        local matrix = { buffer = ctx:buffer("float", 8), offset = 0, leading = 2, batch_stride = 4 }
        for key, value in pairs(changes or {}) do
          matrix[key] = value
        end
        return matrix
      end
      local function refused(message, c, a, m)
        support.assert_raises(function()
          module.multiply(c, a, square(), m or 2, 2, 2, 2)
        end, message)
      end
      local closed, shared = square(), square()
      closed.buffer:close()
      refused("beyond its buffer", square { offset = 1 }, square())
      refused("beyond its buffer", square(), square { offset = math.maxinteger })
      refused("beyond its buffer", square(), square { leading = 3 })
      refused("beyond its buffer", square(), square(), (1 << 31) - 1)
      refused("a size from 1", square(), square(), 0)
      refused("batch_stride", square(), square { batch_stride = math.maxinteger })
      refused("offset", square(), square { offset = -1 })
      refused("a row's length", square(), square { leading = 1 })
      refused("one type", square(), square { buffer = ctx:buffer("double", 8) })
      refused("one context", square(), square { buffer = cl.context():buffer("float", 8) })
      refused("float2 or double2", square { buffer = ctx:buffer("int", 8) }, square())
      refused("closed", square(), closed)
      refused("overlaps", shared, shared)
    end)
  end)
end

it("names the package of a missing module", function()
  local script = [[
    package.cpath = ""
    for _, name in ipairs { "clblast", "openblas" } do package.preload["clengine." .. name] = error end
    local matrix = { buffer = require("clengine").context():buffer("float", 1), offset = 0, leading = 1 }
    require("clengine.tensor.gemm").multiply(matrix, matrix, matrix, 1, 1, 1, 1, 1)]]
  support.assert_contains(support.clengine({ "-e", script }).errors, "install libclblast-dev")
end)
