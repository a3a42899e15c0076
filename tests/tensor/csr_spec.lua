local assert_close = require("clengine.testing").assert_close
local cl = require "clengine"
local csr = require "clengine.tensor.csr"
local lists = require "clengine.selftest.lists"
local support = require "support"

local function build(ctx, rows, columns, row_of, column_of, values, width)
  return csr.build(
    ctx,
    rows,
    columns,
    ctx:buffer("long", row_of),
    ctx:buffer("long", column_of),
    values,
    width
  )
end

-- Small integers keep the sums exact. The first and last rows are empty.
local function check(ctx, type, width, rows, columns, triplets)
  local real, parts = type:match "^%a+", type:find "2" and 2 or 1
  local row_of, column_of = lists.random(triplets, 2, rows - 1), lists.random(triplets, 1, columns)
  local values = lists.random(triplets * parts, -4, 4)
  local matrix = build(ctx, rows, columns, row_of, column_of, ctx:buffer(real, values):view(type), width)
  for _, n in ipairs { 1, 3, 19, 1 } do
    local dense, expected =
      lists.random((5 + columns * n) * parts, -4, 4), lists.random(rows * n * parts, 0, 0)
    for entry = 1, triplets do
      local x, y = values[(entry - 1) * parts + 1], parts == 2 and values[2 * entry] or 0
      for column = 0, n - 1 do
        local from = (5 + (column_of[entry] - 1) * n + column) * parts + 1
        local to, u, v = ((row_of[entry] - 1) * n + column) * parts + 1, dense[from], dense[from + parts - 1]
        expected[to] = expected[to] + x * u - y * v
        if parts == 2 then expected[to + 1] = expected[to + 1] + x * v + y * u end
      end
    end
    local output = ctx:buffer(type, rows * n)
    output:fill(0 / 0)
    csr.multiply(matrix, output, { buffer = ctx:buffer(real, dense):view(type), offset = 5 }, n)
    assert_close(output:view(real), expected, 0)
  end
end

describe("a sparse matrix", function()
  it("orders its triplets, sums those of one place, and leaves them unchanged", function()
    local ctx <close> = cl.context()
    local row_of, column_of = ctx:buffer("long", { 4, 1, 4, 1, 4 }), ctx:buffer("long", { 2, 3, 1, 3, 2 })
    local values = ctx:buffer("float", { 1, 2, 4, 8, 16 })
    local matrix = csr.build(ctx, 5, 3, row_of, column_of, values)
    assert.are.same({ 5, 3, 3, "float" }, { matrix.rows, matrix.columns, matrix.count, matrix.type })
    assert_close(matrix.starts, { 0, 1, 1, 1, 3, 3 }, 0)
    assert_close(matrix.indices, { 2, 0, 1 }, 0)
    assert_close(matrix.values, { 10, 4, 17 }, 0)
    assert_close(row_of, { 4, 1, 4, 1, 4 }, 0)
    assert_close(column_of, { 2, 3, 1, 3, 2 }, 0)
    assert_close(values, { 1, 2, 4, 8, 16 }, 0)
  end)

  it("may have more places than 32 bits count, but not more columns", function()
    local ctx <close> = cl.context()
    local matrix = build(ctx, 3, 4000000000, { 3, 2 }, { 4000000000, 1 }, ctx:buffer("float", { 1, 2 }))
    assert_close(matrix.starts, { 0, 0, 1, 2 }, 0)
    assert_close(matrix.indices, { 0, 3999999999 }, 0)
    support.assert_raises(function()
      build(ctx, 1, 1 << 32, { 1 }, { 1 }, ctx:buffer("float", 1))
    end, "at most 4294967294")
  end)

  it("with no entry gives zeros", function()
    local ctx <close> = cl.context()
    check(ctx, "float2", nil, 4, 3, 0)
  end)

  local quick = { float = { 1, cl.vector_width(cl.select_devices()[1]) }, float2 = { 8 } }
  for _, type in ipairs { "float", "double", "float2", "double2" } do
    for _, width in ipairs(support.full and support.widths or quick[type] or {}) do
      it(("of %s multiplies at width %d, with short rows and long"):format(type, width), function()
        local ctx <close> = cl.context()
        if type:find "double" and not ctx.device.double then return pending "no double precision" end
        check(ctx, type, width, 3001, 700, 5000)
        check(ctx, type, width, 13, 301, 2000)
      end)
    end
  end
end)
