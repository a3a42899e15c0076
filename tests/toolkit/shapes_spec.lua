local cl = require "clengine"
local shapes = require "clengine.shapes"
local support = require "support"

local SOURCE = [=[
  kernel void sizes(global uint *seen) {
    atomic_inc(seen);
    seen[1] = get_local_size(0) * get_local_size(1);
  }
  kernel __attribute__((reqd_work_group_size(FIXED, 1, 1))) void fixed(global uint *seen) { seen[1] = FIXED; }]=]

-- Shapes come from the device's table and the kernel alone.
local function open(type)
  local context = cl.context()
  context.device.type, context.device.native_float_width = type, 8
  return context, context:program(SOURCE, { defines = { FIXED = 4 } })
end

-- The work-items of a launch, and those of a work-group.
local function launched(kernel, range)
  local seen <close> = kernel.context:buffer("uint", 2)
  kernel:launch(range, seen)
  local counts <close> = seen:read()
  return counts:totable()
end

describe("clengine.shapes", function()
  for type, expected in pairs {
    cpu = { width = 8, default = { 1000, 1 }, chosen = { 1000, 4 } },
    gpu = { width = 1, default = { 1024, 256 }, chosen = { 1008, 16 } },
  } do
    it("covers the work with whole work-groups on a " .. type, function()
      local context <close>, program = open(type)
      local kernel = program:kernel "sizes"
      assert.are.same(
        { expected.width, 4 },
        { shapes.width(context.device), shapes.width(context.device, 4) }
      )
      assert.are.same(expected.default, launched(kernel, shapes.padded(1000, shapes.group(kernel))))
      assert.are.same(
        expected.chosen,
        launched(kernel, shapes.padded(1000, shapes.group(kernel, { cpu = 4, gpu = 16 })))
      )
      assert.are.equal(4, shapes.group(program:kernel "fixed", { gpu = 64 }))
      assert.are.equal(2048, launched(kernel, shapes.padded(1031, 0))[1])
      assert.are.equal(35, launched(kernel, shapes.exact(context.device, { 7, 5 }))[1])
    end)

    it("cuts spans that cover a buffer, with none empty, on a " .. type, function()
      local context <close> = open(type)
      for _, count in ipairs { 1, 2048, 32769, 10000019, 1 << 33 } do
        local spans, length = shapes.spans(context.device, count)
        assert.is_true((spans - 1) * length < count and count <= spans * length and length < 1 << 31)
        assert.are.equal(0, length % 2048)
      end
      assert.are.equal(3, (shapes.spans(context.device, 1 << 24, 3)))
    end)
  end

  it("gives a CPU one work-item to a group, but a GPU's shape at one lane", function()
    local context <close>, program = open "cpu"
    local kernel = program:kernel "sizes"
    assert.are.same({ 35, 1 }, launched(kernel, shapes.exact(context.device, { 7, 5 })))
    assert.are.same({ true, false }, { shapes.is_cpu(context.device), shapes.is_cpu(context.device, 1) })
    assert.are.equal(32, shapes.group(kernel, { gpu = 32, width = 1 }))
    context.device.type = "gpu"
    assert.is_false(shapes.is_cpu(context.device, 8))
  end)

  it("keeps to a kernel's limit where that is below the device's", function()
    local script = [=[
      local cl, shapes = require "clengine", require "clengine.shapes"
      local context, tried = cl.context(), {}
      local source = "kernel void own(global int *x) { local int shared[GROUP]; shared[0] = GROUP; x[0] = shared[0]; }"
      local program, group = shapes.build(context.device, 128, function(group)
        tried[#tried + 1] = group
        return context:program(source, { defines = { GROUP = group } })
      end)
      local kernel, x = program:kernel "own", context:buffer("int", 1)
      kernel:launch(shapes.padded(1, group), x)
      print(context.device.max_group, table.concat(tried, " "), x:read()[1], shapes.group(kernel))]=]
    local result = support.clengine(
      { "-" },
      { input = script, env = support.acting_driver "gpu small registers" }
    )
    assert.are.equal("256\t128 16\t16\t16\n", result.output, result.errors)
  end)

  it("cuts a GPU's long launch into parts that cover it once, and leaves a CPU's whole", function()
    local range = { global = { 40, 1, 7 }, offset = { 8, 0, 0 }, group = { 8, 1, 1 } }
    local gpu <close> = open "gpu"
    for steps, most in pairs { [1] = 280, [shapes.LAUNCH_STEPS // 50] = 50, [shapes.LAUNCH_STEPS] = 8 } do
      local seen, count = {}, 0
      for part in shapes.parts(gpu, range, steps) do
        assert.is_true(part.global[1] % 8 == 0 and part.global[1] * part.global[3] <= most)
        for i = 0, part.global[1] * part.global[3] - 1 do
          local x, z = part.offset[1] + i % part.global[1], part.offset[3] + i // part.global[1]
          assert.is_true(x >= 8 and x < 48 and z < 7 and not seen[7 * x + z])
          seen[7 * x + z], count = true, count + 1
        end
      end
      assert.are.equal(280, count)
    end
    local cpu <close> = open "cpu"
    assert.are.equal(range, shapes.parts(cpu, range, shapes.LAUNCH_STEPS)())
  end)

  it("warms a kernel up once, and waits for it", function()
    local context <close>, program = open "cpu"
    local kernel, seen, event = program:kernel "sizes", context:buffer("uint", 2), nil
    local function launch()
      event = kernel:enqueue(1, seen)
    end
    assert.is_false(pcall(shapes.warm_up, kernel, error))
    assert.is_true(shapes.warm_up(kernel, launch) > 0)
    assert.is_true(event:wait(0))
    assert.are.equal(0, shapes.warm_up(kernel, launch))
    assert.are.equal(1, seen:read()[1])
  end)

  it("names a mistake", function()
    local context <close>, program = open "gpu"
    local kernel = program:kernel "sizes"
    for _, case in ipairs {
      { "shapes.group: expected a kernel, got a program", shapes.group, program },
      { "unknown option 'gpus'", shapes.group, kernel, { gpus = 4 } },
      { "a work-group size: expected a whole number from 1, got 0", shapes.group, kernel, { gpu = 0 } },
      { "shapes.exact: expected a list", shapes.exact, context.device, 4 },
      { "shapes.spans: expected a whole number from 1", shapes.spans, context.device, 0 },
    } do
      support.assert_raises(function()
        case[2](table.unpack(case, 3))
      end, "shapes_spec.lua", case[1])
    end
  end)
end)
