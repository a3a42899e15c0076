--- The sparse product and the Fourier transform against their defining sums.
local assert_close = require("clengine.testing").assert_close
local backend = require "clengine.tensor.backend"
local csr = require "clengine.tensor.csr"
local fourier = require "clengine.tensor.fourier"
local lists = require "clengine.selftest.lists"

local ROWS, COLUMNS, TRIPLETS = 37, 53, 1500 -- so that rows are long, and places repeat
local LINES, LENGTH = 3, 32

---@type clengine.selftest.Check[]
return {
  {
    name = "sparse product",
    run = function(context, measure)
      local row_of, column_of = lists.random(TRIPLETS, 2, ROWS), lists.random(TRIPLETS, 1, COLUMNS)
      local values = lists.random(TRIPLETS, -9, 9)
      local matrix = csr.build(
        context,
        ROWS,
        COLUMNS,
        context:buffer("long", row_of),
        context:buffer("long", column_of),
        context:buffer("float", values)
      )
      for _, n in ipairs { 1, 19 } do
        local dense, expected = lists.random(COLUMNS * n, -9, 9), lists.random(ROWS * n, 0, 0)
        local input = { buffer = context:buffer("float", dense), offset = 0 }
        local output = context:buffer("float", ROWS * n)
        measure(TRIPLETS * n, "terms", function()
          csr.multiply(matrix, output, input, n)
        end)
        for entry, value in ipairs(values) do
          for column = 1, n do
            local place = (row_of[entry] - 1) * n + column
            expected[place] = expected[place] + value * dense[(column_of[entry] - 1) * n + column]
          end
        end
        assert_close(output, expected, 0)
      end
    end,
  },
  {
    name = "Fourier transform",
    run = function(context, measure)
      if not backend.find "vkfft" then return "this build has no VkFFT module" end
      local values, expected = lists.random(LINES * LENGTH, -9, 9), lists.random(2 * LINES * LENGTH, 0, 0)
      for place = 0, #values - 1 do
        for term = 0, LENGTH - 1 do
          local value, angle = values[place - place % LENGTH + term + 1], -2 * math.pi * place * term / LENGTH
          expected[2 * place + 1] = expected[2 * place + 1] + value * math.cos(angle)
          expected[2 * place + 2] = expected[2 * place + 2] + value * math.sin(angle)
        end
      end
      local input = { buffer = context:buffer("float", values), offset = 0 }
      -- A CPU has two paths.
      for _, width in ipairs { 1, 4 } do
        local output = context:buffer("float2", #values)
        measure(#values, "elements", function()
          fourier.transform(output, input, { LINES, LENGTH }, { 2 }, false, width)
        end)
        assert_close(output:view "float", expected, 1e-4)
      end
    end,
  },
}
