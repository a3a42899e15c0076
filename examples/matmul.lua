-- Tunes a matrix product, checks every variant, and charts them. Run it with: clengine examples/matmul.lua [SIDE]
local chart = require "clengine.chart"
local cl = require "clengine"
local tune = require "clengine.tune"

local source = [=[
  #define JOIN(a, b) a##b
  #define VECTOR(width) JOIN(float, width)
  // A work-item keeps a block of ROWS x COLUMNS sums in registers.
  kernel void multiply(int n, global const float *a, global const VECTOR(COLUMNS) *b, global VECTOR(COLUMNS) *c) {
    int x = get_global_id(0), top = get_global_id(1) * ROWS, stride = n / COLUMNS;
    VECTOR(COLUMNS) sums[ROWS] = {0};
    for (int k = 0; k < n; k++)
      #pragma unroll
      for (int y = 0; y < ROWS; y++) sums[y] += a[(top + y) * n + k] * b[k * stride + x];
    for (int y = 0; y < ROWS; y++) c[(top + y) * stride + x] = sums[y];
  }]=]

-- With a[i][k] = u[i] v[k] and b[k][j] = w[k] u[j], the product is u[i] u[j] (v . w): a quick, exact reference.
local n = tonumber(arg[1]) or 512
local u, v, w, dot = {}, {}, {}, 0
for i = 1, n do
  u[i], v[i], w[i] = math.random(9), math.random(9), math.random(9)
  dot = dot + v[i] * w[i]
end
local a, b, product = cl.array("float", n * n), cl.array("float", n * n), cl.array("float", n * n)
for at = 1, n * n do
  local i, j = (at - 1) // n + 1, (at - 1) % n + 1
  a[at], b[at], product[at] = u[i] * v[j], w[i] * u[j], u[i] * u[j] * dot
end

local sweep = tune.sweep {
  source = source,
  kernel = "multiply",
  defines = { ROWS = { 1, 4, 8 }, COLUMNS = { 4, 8, 16 } },
  reference = product,
  output = "matmul.csv",
  setup = function(ctx, config)
    local c = ctx:buffer("float", n * n)
    return {
      global = { n // config.COLUMNS, n // config.ROWS },
      arguments = { n, ctx:buffer(a), ctx:buffer(b), c },
      output = c,
      fields = function(_, seconds)
        return { gflops = 2 * n ^ 3 / seconds / 1e9 }
      end,
    }
  end,
}

local best = sweep.best or error(sweep.rows[1].reason)
print(("Best: %d rows by %d columns, at %.1f GFLOP/s"):format(best.ROWS, best.COLUMNS, best.gflops))
chart.heatmap("matmul.png", sweep.rows, { x = "COLUMNS", y = "ROWS", value = "gflops" })
print "Wrote matmul.csv and matmul.png"
