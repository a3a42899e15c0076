--- What the engine asks of a driver: transfers, mappings, queues, arguments and images.
local assert_close = require("clengine.testing").assert_close
local cl = require "clengine"
local lists = require "clengine.selftest.lists"

local WIDTH, HEIGHT = 320, 200
local COUNT = WIDTH * HEIGHT
local SKIPPED = 1 << 15 -- elements before a slice, which suits any alignment

local Line = cl.struct("selftest_line", { { "slope", "char" }, { "intercept", "long" } })

---@param context clengine.Context
---@param name string
---@return clengine.Kernel
local function build(context, name)
  return context:program_file("clengine/selftest/engine.cl", { structs = { Line } }):kernel(name)
end

---@type clengine.selftest.Check[]
return {
  {
    name = "transfers",
    run = function(context, measure)
      local values = lists.random(COUNT, 1, 1 << 30)
      local array, source, target =
        cl.array("int", values), context:buffer("int", COUNT), context:buffer("int", COUNT)
      local returned = measure(2 * array.bytes, "bytes", function()
        source:write(array)
        return (source:read())
      end)
      assert_close(returned, values)

      target:copy(source, { first = 101, from = 8, count = 5000 })
      target:fill(-1, { first = 6001, count = 333 })
      local shape = { WIDTH, HEIGHT }
      cl.copy_rect {
        size = { 30, 20 },
        source = source,
        source_shape = shape,
        target = target,
        target_shape = shape,
        target_offset = { 0, 100 },
      }
      local expected = lists.random(COUNT, 0, 0)
      table.move(values, 8, 5007, 101, expected)
      table.move(lists.random(333, -1, -1), 1, 333, 6001, expected)
      for row = 0, 19 do
        table.move(values, row * WIDTH + 1, row * WIDTH + 30, (100 + row) * WIDTH + 1, expected)
      end
      assert_close(target, expected)
    end,
  },
  {
    name = "maps, slices and queues",
    run = function(context, measure)
      local values, buffer = lists.random(COUNT, -9999, 9999), context:buffer("int", COUNT)
      local array, kernel, queue = cl.array("int", values), build(context, "apply_line"), context:queue()
      local part, line = buffer:slice(SKIPPED + 1, COUNT // 4), Line { slope = -3, intercept = 11 }
      local found = measure(2 * array.bytes, "bytes", function()
        buffer:map("discard"):copy(array)
        buffer:unmap()
        local launch = kernel:enqueue({ global = #part, queue = queue, after = context:marker() }, line, part)
        local mapping <close> = buffer:map("read", { after = launch })
        return mapping:copy()
      end)
      for position = SKIPPED + 1, SKIPPED + #part do
        values[position] = 11 - 3 * values[position]
      end
      assert_close(found, values)
    end,
  },
  {
    name = "images",
    run = function(context, measure)
      if not context.device.images then return "the device has no images" end
      local values, kernel = lists.random(4 * COUNT, 0, 255), build(context, "between_pixels")
      local source = context:image { size = { WIDTH, HEIGHT }, format = "unorm8", data = values }
      local target, sampler =
        context:image { size = { WIDTH, HEIGHT } }, context:sampler { filter = "linear" }
      measure(COUNT, "pixels", function()
        kernel:launch({ WIDTH, HEIGHT }, source, sampler, target)
      end)
      local expected = lists.tabulate(#values, function(position)
        local right = (position - 1) // 4 % WIDTH == WIDTH - 1 and position or position + 4
        return (values[position] + values[right]) / 2 / 255
      end)
      -- A GPU may filter with as few bits as the image has.
      assert_close(target:read():view "float", expected, { absolute = 1 / 255 })
    end,
  },
}
