--- Valid kernels that some driver is known to get wrong. The shipped kernels avoid these forms, and a user's may not.
local cl = require "clengine"
local errors = require "clengine.errors"
local testing = require "clengine.testing"

local ITEMS = 256

---@class clengine.selftest.Probe: clengine.selftest.Check
---@field run fun(context: clengine.Context, measure: function?, follows_advice: boolean?)

--- A kernel of kernels/selftest/ runs as one work-group, from 4 uints for each work-item to one.
---@param file string
---@param expect fun(input: integer[], item: integer): integer
---@return function
local function probe(file, expect)
  return function(context, _, follows_advice)
    local input, expected = {}, {}
    for position = 1, 4 * ITEMS do
      input[position] = math.random(1000, 99999)
    end
    for item = 1, ITEMS do
      expected[item] = expect(input, item)
    end
    local program =
      context:program_file("clengine/selftest/" .. file, { defines = { ADVICE = follows_advice } })
    local kernel, output = program:kernel "probe", context:buffer("uint", ITEMS)
    if kernel.max_group < ITEMS then return ("needs work-groups of %d"):format(ITEMS) end
    local range = { global = ITEMS, group = ITEMS }
    kernel:launch(range, context:buffer("uint", input), cl.value("uint", #input), output)
    local difference = testing.difference(output, expected)
    if difference then errors.raise_with({ is_fault = true }, "%s", difference) end
  end
end

---@type clengine.selftest.Probe[]
return {
  {
    name = "barriers in a reduction tree",
    advice = "Halve the stride and test only `item < stride`, or build with -cl-opt-disable.",
    run = probe("barriers.cl", function(input, item)
      return item == 1 and math.min(table.unpack(input)) or item == 2 and math.max(table.unpack(input)) or 0
    end),
  },
  {
    name = "struct assignment in a loop",
    advice = "Instead of `s = f(s)`, update the fields in place. If `s` is copied later, use plain variables.",
    run = probe("struct_stores.cl", function(input, item)
      local a, b, c = 1, 2, 3
      for turn = 0, 11 do
        a, b, c = c + turn + (turn < 8 and #input or (item - 1) % 4), a, 5 * b
      end
      return a
    end),
  },
  {
    name = "as_type of a constant",
    advice = "Instead of `as_uint2` of a constant `long`, write the vector's components.",
    run = probe("constant_cast.cl", function(input, item)
      return input[item] + 7
    end),
  },
}
