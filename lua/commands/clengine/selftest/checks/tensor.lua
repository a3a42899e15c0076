--- The tensors' generated kernels against plain loops: one of each kind of loop, and of each kind of element.
local assert_close = require("clengine.testing").assert_close
local lists = require "clengine.selftest.lists"
local tensor = require "clengine.tensor"

local ROWS, COLUMNS = 23, 67

---@param context clengine.Context
---@param type string
---@return clengine.Tensor
---@return fun(row: integer, column: integer): integer element which wraps around
local function sample(context, type)
  local values = lists.random(ROWS * COLUMNS, -9, 9)
  return tensor.new(context, type, { ROWS, COLUMNS }, values),
    function(row, column)
      return values[(row - 1) % ROWS * COLUMNS + (column - 1) % COLUMNS + 1]
    end
end

---@param element fun(row: integer, column: integer): number
---@return number[]
local function grid(element)
  return lists.tabulate(ROWS * COLUMNS, function(position)
    return element((position - 1) // COLUMNS + 1, (position - 1) % COLUMNS + 1)
  end)
end

---@type clengine.selftest.Check[]
return {
  {
    name = "expressions",
    run = function(context, measure)
      local x, at = sample(context, "float")
      local whole, positions = x:cast "int", tensor.range(context, COLUMNS, 1, -1)
      local mirrored, small = whole:take(positions, 2), tensor.evaluate(x:cast "half")
      local result = measure(ROWS * COLUMNS, "elements", function()
        local stencil = x:roll(1, 1) - x:roll(-2, 2) * small + x:slice(2, 2, COLUMNS):pad { 0, { 0, 1 } }
        local wave = tensor.complex(x / 8, x):exp():imag()
        return tensor.evaluate(tensor.where(x:gt(0), stencil, wave) + (mirrored // 4):cast "float")
      end)
      local expected = grid(function(row, column)
        local own, right = at(row, column), column < COLUMNS and at(row, column + 1) or 0
        local stencil = at(row - 1, column) - at(row, column + 2) * own + right
        return (own > 0 and stencil or math.exp(own / 8) * math.sin(own)) + at(row, COLUMNS + 1 - column) // 4
      end)
      assert_close(result:read(), expected, 1e-5)
    end,
  },
  {
    name = "reductions",
    run = function(context, measure)
      local x, at = sample(context, "float")
      local squares, highest, running = 0, {}, {}
      local sums = grid(function(row, column)
        squares = squares + at(row, column) * at(row + 1, column)
        if column == 1 or at(row, column) > at(row, highest[row]) then highest[row] = column end
        running[column] = (running[column] or 0) + at(row, column)
        return running[column]
      end)
      local total = measure(ROWS * COLUMNS, "elements", function()
        return (x * x:roll(-1, 1)):sum()
      end)
      assert_close(total:item(), squares, 0)
      assert_close(x:argmax(2):read(), highest, 0)
      assert_close(x:cumsum(1):read(), sums, 0)
    end,
  },
  {
    name = "sorted rows",
    run = function(context, measure)
      local x, at = sample(context, "float")
      local orders = lists.tabulate(ROWS, function(row)
        local order = lists.tabulate(COLUMNS, math.tointeger)
        table.sort(order, function(a, b)
          return at(row, a) < at(row, b) or at(row, a) == at(row, b) and a < b
        end)
        return order
      end)
      local sorted = measure(ROWS * COLUMNS, "keys", function()
        return x:sort()
      end)
      local values = grid(function(row, column)
        return at(row, orders[row][column])
      end)
      assert_close(sorted:read(), values, 0)
      assert_close(x:argsort():totable(), orders, 0)
    end,
  },
}
