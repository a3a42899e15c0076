local cl = require "clengine"
local native = require "clengine.native"
local support = require "support"
local tensor = require "clengine.tensor"
local assert_close = require("clengine.testing").assert_close

local DOUBLE = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }"

-- How many kernels, builds and new buffers an action takes.
local function count_work(action)
  local counts = { kernel = 0, build = 0, buffer = 0 }
  native.observe(function(report)
    local kind = report.category == "host" and (report.name:match "build" or report.name:match "buffer")
      or report.category
    counts[kind] = (counts[kind] or 0) + 1
  end)
  local has_passed, failure = pcall(action)
  native.observe(nil)
  assert(has_passed, failure)
  return counts
end

local function laplacian(a)
  return a:roll(1, 1) + a:roll(-1, 1) + a:roll(1, 2) + a:roll(-1, 2) - 4 * a
end

describe("fusion", function()
  it("makes one kernel and no temporary of steps, shifts, broadcasts and their reduction", function()
    local ctx <close> = cl.context()
    local x, row = tensor.new(ctx, "float", { 20, 30 }, 2), tensor.new(ctx, "float", 30, 3)
    local total
    local counts = count_work(function()
      total = ((x * row):roll(1, 2):pad(1):slice(1, 2, 21):transpose() + 1):sum(2)
    end)
    assert.are.same({ 1, 1 }, { counts.kernel, counts.buffer })
    assert.are.same({ 20, 140, 20 }, { total[1], total[2], total[32] })
    assert.are.equal(
      1,
      count_work(function()
        tensor.evaluate(x + laplacian(x), x * x)
      end).kernel
    )
  end)

  it("makes all passes over a row in one kernel on a CPU", function()
    local ctx <close> = cl.context()
    local x = tensor.range(ctx, 0, 3 * 301 - 1):cast("float"):reshape({ 3, 301 }):roll(7, 2) / 100
    local e = (x - x:max(2, { keep = true })):exp()
    local sums = e:sum(2, { keep = true })
    local softmax = e / sums
    local kernels = count_work(function()
      tensor.evaluate(softmax)
    end).kernel
    if require("clengine.shapes").is_cpu(ctx.device) then assert.are.equal(1, kernels) end
    local total = (1 - math.exp(-3.01)) / (1 - math.exp(-0.01))
    assert_close(
      { softmax[3][7], softmax[2][8], sums[1][1] },
      { 1 / total, math.exp(-3) / total, total },
      1e-5
    )
  end)

  it("takes a variance's mean from the mean before it, unless the elements have changed", function()
    local ctx <close> = cl.context()
    local x = tensor.new(ctx, { { 1, 2 }, { 3, 6 } })
    local centred, variance = x - x:mean(1), nil
    assert.are.equal(
      1,
      count_work(function()
        variance = x:var(1)
      end).kernel
    )
    assert.are.same({ { 1, 4 }, { 0.25, 2.25 } }, { variance:totable(), x:var(2):totable() })
    x[1] = 7
    assert.are.same({ { 4, 0.25 }, { 1, 2 } }, { x:var(1):totable(), centred[2]:totable() })
  end)

  it("stores a small expression that a large one would repeat in each row", function()
    local ctx <close> = cl.context()
    local x, row = tensor.new(ctx, "float", { 1 << 18, 4 }, 12), tensor.new(ctx, { 1, 4, 9, 16 })
    local scaled = x / row:sqrt()
    assert.are.equal(
      2,
      count_work(function()
        tensor.evaluate(scaled)
      end).kernel
    )
    assert.are.same({ 12, 6, 4, 3 }, scaled[-1]:totable())
  end)

  local LOOPS = {
    ["a recurrence"] = function(x, y, step)
      return x * 0.5 + (step % 7) * y, y
    end,
    ["two coupled ones"] = function(x, y)
      y = y - 0.01 * x
      return x + 0.01 * y, y
    end,
    ["a stencil"] = function(x, y)
      return x + 0.1 * laplacian(x) - 0.01 * x * y, y + 0.05 * laplacian(y)
    end,
    ["moving slices and shifts"] = function(x, y, step)
      x:slice(1, step % 6 + 1, step % 6 + 2):assign(y:roll(step, 2):slice(1, 1, 2))
      return x, y
    end,
    ["a descent"] = function(x, y)
      return x - 0.1 * (x - y):mean(), y
    end,
  }
  for name, step in pairs(LOOPS) do
    it("builds nothing more, and keeps memory flat, in " .. name, function()
      local ctx <close> = cl.context()
      local x, y = tensor.new(ctx, "float", { 8, 9 }, 1), tensor.new(ctx, "float", { 8, 9 }, 2)
      local function steps(count)
        for number = 1, count do
          x, y = step(x, y, number)
        end
        collectgarbage()
        collectgarbage()
        return collectgarbage "count"
      end
      local before
      assert.is_true(count_work(function()
        before = steps(300)
      end).build <= 8)
      assert.are.equal(
        0,
        count_work(function()
          assert.is_true(steps(support.full and 100000 or 2000) < before + 500)
        end).build
      )
    end)
  end

  it("agrees with single steps when a chain is cut, or has too many inputs for one kernel", function()
    local ctx <close> = cl.context()
    local x, total, expected = tensor.new(ctx, "int", { 3, 3, 70 }, 1), 0, 0
    for step = 1, 60 do
      total, expected = total + tensor.new(ctx, "int", { 3, 3, 70 }, step):slice(3, 2, 69), expected + step
    end
    assert.are.equal(expected * 9 * 68, total:sum():item())
    for _ = 1, 200 do
      x = x + x % 2 + 1
    end
    assert.are.equal(401, x:min():item())
  end)

  it("uses dropped tensors' memory again", function()
    local words = {
      "-e",
      [[
      local cl, tensor = require "clengine", require "clengine.tensor"
      local ctx <close> = cl.context()
      local x = tensor.new(ctx, "float", 1 << 22)
      local function peak() return tonumber(io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)") // 1024 end
      x = tensor.evaluate(x + 1)
      ctx:finish()
      local before = peak()
      for size = 1, 150 do x = tensor.evaluate(x:slice(1, 1, #x - size % 2) + 1) end
      local history, total = {}, 0
      for step = 1, 60 do
        x = tensor.evaluate(x * 1)
        history[step], total = x:slice(1, 1, 9) * 2, total + x
      end
      print(x[1], total[1], history[1][1], peak() - before < 500)]],
    }
    support.clengine(words) -- fills the driver's cache, since its compiler takes 300 MiB
    local result = support.clengine(words)
    assert.are.equal("151.0\t9060.0\t302.0\ttrue\n", result.output, result.errors)
  end)
end)

describe("a pending expression", function()
  local WRITES = {
    write = function(buffer)
      buffer:write { 7, 7, 7, 7 }
    end,
    fill = function(buffer)
      buffer:slice(1, 2):fill(7)
    end,
    copy = function(buffer)
      buffer:copy(buffer.context:buffer("float", 4))
    end,
    map = function(buffer)
      local mapped <close> = buffer:map "write"
      mapped[1] = 7
    end,
    rectangle = function(buffer)
      cl.copy_rect { target = buffer, source = cl.array("float", 4), size = { 4 } }
    end,
    close = function(buffer)
      buffer:close()
    end,
    ["another view"] = function(buffer)
      local other = tensor.view(buffer)
      other:assign(tensor.view(buffer):roll(1, 1))
      assert.are.same({ 4, 1, 2, 3 }, buffer:read():totable())
    end,
    ["a kernel on another queue"] = function(buffer)
      local queue <close> = buffer.context:queue()
      buffer.context:program(DOUBLE):kernel("twice"):enqueue({ global = 4, queue = queue }, buffer):wait()
    end,
  }
  for name, write in pairs(WRITES) do
    it("keeps its input's value after " .. name, function()
      local ctx <close> = cl.context()
      local buffer = ctx:buffer("float", { 1, 2, 3, 4 })
      local pending = tensor.view(buffer) + 1
      write(buffer)
      assert.are.same({ 2, 3, 4, 5 }, pending:totable())
    end)
  end

  it("keeps it when a kernel is launched again with the arguments that it has", function()
    local ctx <close> = cl.context()
    local x, twice = tensor.new(ctx, { 1, 2 }), ctx:program(DOUBLE):kernel "twice"
    twice:set("x", x):launch(2)
    local pending = x + 1
    twice:launch(2)
    assert.are.same({ { 3, 5 }, { 4, 8 } }, { pending:totable(), x:totable() })
    support.assert_raises(function()
      twice:set("x", x:slice(1, 2, 1, -1))
    end, "pass it to the launch")
  end)

  it("loses no write of a kernel whose arguments overlap", function()
    local ctx <close> = cl.context()
    local source =
      "kernel void add(global float *a, global float *b) { b[get_global_id(0)] = a[get_global_id(0)] + 10; }"
    local add, x = ctx:program(source):kernel "add", tensor.new(ctx, { { 1, 2 }, { 3, 4 } })
    add:launch(2, x[2], x[2])
    assert.are.same({ { 1, 2 }, { 13, 14 } }, x:totable())
    add:launch(2, x:transpose()[2], x)
    assert.are.same({ { 12, 24 }, { 13, 14 } }, x:totable())
  end)

  it("is not computed whole for a look at a part, if it is vast", function()
    local ctx <close> = cl.context()
    local p = tensor.range(ctx, 1000000)
    local differences = p:reshape { -1, 1 } - p
    assert.are.same({ -1, 999999 }, { differences[1][2], differences[-1][1] })
  end)

  it("outlives the buffer that its tensor gave out", function()
    local ctx <close> = cl.context()
    local x = tensor.new(ctx, { 1, 2 })
    x:buffer():fill(5)
    x:buffer():close()
    assert.are.same({ 5, 5 }, x:totable())
  end)
end)

describe("tensors", function()
  it("sum many floats as well as NumPy's pairwise sum does", function()
    local ctx <close> = cl.context()
    assert.is_near(1, tensor.new(ctx, "float", 5000000, 0.1):sum():item() / 500000, 5e-6)
  end)

  it("give ranges, random numbers and their order", function()
    local ctx <close> = cl.context()
    assert.are.same({ 9, 6, 3 }, tensor.range(ctx, 9, 1, -3):totable())
    assert.are.same({ 4, 0 }, { tensor.range(ctx, 0, 0.3, 0.1).count, tensor.range(ctx, 0).count })
    assert.are.same({ -1, 0.5, 2 }, tensor.linspace(ctx, -1, 2, 3):totable())
    local first, again =
      tensor.normal(ctx, 9000, { seed = 4, mean = 3 }), tensor.normal(ctx, 9000, { seed = 4, mean = 3 })
    assert.are.equal(first:read():tostring(), again:read():tostring())
    assert.is_near(3, first:mean():item(), 0.05)
    assert.are_not.equal(tensor.uniform(ctx, 1):item(), tensor.uniform(ctx, 1):item())
    assert.are.same({ 2, 4 }, tensor.new(ctx, { 0, 3, 0, -1 }):nonzero():totable())
    assert.are.same({ 3, 1, 0 }, tensor.new(ctx, { 0, 3, 1 }):sort({ descending = true }):totable())
  end)

  for _, type in ipairs(support.full and { "float", "double", "half", "char", "long" } or { "float" }) do
    it("sort rows of " .. type .. " stably, on both sides of the network's limit", function()
      local ctx <close> = cl.context()
      for _, shape in ipairs { { 1100, 2 }, { 70, 33 }, { 9, 512 }, { 9, 2048 }, { 2, 2049 } } do
        local x = tensor.uniform(ctx, shape, { type = "int", low = -99, high = 99 }):cast(type):slice(1, 2)
        for _, descending in ipairs { false, true } do
          local values, orders = x:totable(), {}
          for number, row in ipairs(values) do
            orders[number] = require("clengine.selftest.lists").tabulate(#row, math.tointeger)
            table.sort(orders[number], function(a, b)
              return row[a] == row[b] and a < b or row[a] ~= row[b] and row[a] > row[b] == descending
            end)
            values[number] = {}
            for place, position in ipairs(orders[number]) do
              values[number][place] = row[position]
            end
          end
          assert_close(x:argsort({ descending = descending }):totable(), orders, 0)
          assert_close(x:sort({ descending = descending }):totable(), values, 0)
        end
      end
    end)
  end

  it("sort NaNs last either way", function()
    local ctx <close> = cl.context()
    local x = tensor.new(ctx, { 0 / 0, 1, -math.huge, -(0 / 0), -2 })
    assert.are.equal("float {5} {-inf, -2, 1, nan, nan}", tostring(x:sort()))
    assert.are.equal("float {5} {1, -2, -inf, nan, nan}", tostring(x:sort { descending = true }))
    assert.are.same({ 2, 5, 3, 1, 4 }, x:argsort({ descending = true }):totable())
  end)

  it("compare a ulong with a long exactly, and round and clip as NumPy does", function()
    local ctx <close> = cl.context()
    local signed = tensor.new(ctx, "long", 3, { -1, (1 << 53) + 1, 5 })
    assert.are.same(
      { true, false, false },
      signed:lt(tensor.new(ctx, "ulong", 3, { -1, 1 << 53, 5 })):totable()
    )
    assert.are.same({ 1.25, 5.75 }, tensor.new(ctx, { 1.2504, 5.7496 }):round(2):totable())
    assert.are.equal(200, tensor.new(ctx, "uchar", 1, 200):clip(-5, 300):item())
    assert.are.same({ -10, -7, -4, 0 }, tensor.linspace(ctx, -10, 0, 4, { type = "int" }):totable())
  end)

  it("print in columns, and only the corners of a large one", function()
    local ctx <close> = cl.context()
    assert.are.equal(
      "float {2, 2}\n{{  1, 2.5},\n { -3,   4}}",
      tostring(tensor.new(ctx, { { 1, 2.5 }, { -3, 4 } }))
    )
    assert.are.equal("long {500} {1, 2, 3, ..., 498, 499, 500}", tostring(tensor.range(ctx, 500)))
    assert.are.equal("cfloat {1} {1-2i}", tostring(tensor.new(ctx, "cfloat", 1, { { 1, -2 } })))
    assert.are.equal("18446744073709551615", tostring(tensor.new(ctx, "ulong", {}, { -1 })))
    assert.are.equal('{"a":[1,2]}', require("clengine.json").encode { a = tensor.range(ctx, 2) })
    assert.are.equal("bool {0, 3}", tostring(tensor.new(ctx, "bool", { 0, 3 })))
  end)

  it("become scans and back", function()
    local ctx <close> = cl.context()
    local voxels = cl.array("short", { 1, 2, 3, 4, 5, 6 })
    local scan =
      require("clengine.volume").new { voxels = voxels, dims = { 3, 2, 1 }, spacing = { 1, 2, 3 }, slope = 2 }
    local values = tensor.new(ctx, scan)
    assert.are.same({ { { 2, 4, 6 }, { 8, 10, 12 } } }, values:totable())
    local back = values:volume { like = scan }
    assert.are.same({ scan.dims, scan.affine, 12 }, { back.dims, back.affine, back.voxels[6] })
  end)

  it("are MPI's values and arrays", function()
    local mpi = require "support.mpi"
    if not mpi.available then return pending(mpi.MISSING) end
    mpi.check(
      2,
      [[
      local mpi, tensor = require "clengine.mpi", require "clengine.tensor"
      local ctx <close> = require("clengine").context()
      local world, x = mpi.world, tensor.new(ctx, { { 1, 2 }, { 3, 4 } })
      local message = world:broadcast(mpi.rank == 0 and { field = x:transpose() } or nil)
      assert(tensor.new(ctx, message.field)[1][2] == 3)
      if mpi.rank == 0 then world:send_array(x[2], 1) else assert(world:receive_array(x[1]) == 2) end
      world:allreduce_array(x:slice(2, 1, 1), "sum")
      assert(x[1][1] == 4 and x[2][1] == 6 and x[1][2] == 2 + 2 * mpi.rank)]]
    )
  end)
end)

describe("tensors' algebra and files", function()
  local function with_numpy(folder, code)
    local result = support.run(
      { "/usr/bin/python3", "-c", "import numpy as np\n" .. code },
      { folder = folder }
    )
    assert.are.equal(0, result.status, result.errors)
  end

  it("agree with NumPy on vectors, batches, views and types", function()
    local ctx <close> = cl.context()
    local folder = support.folder()
    local function save(name, t)
      t:save(("%s/%s.npy"):format(folder, name))
      return t
    end
    local a = save("a", tensor.uniform(ctx, { 2, 3, 5, 7 }))
    local b = save("b", tensor.uniform(ctx, { 3, 4, 7 }, { type = "double" }))
    local whole = save("whole", tensor.range(ctx, 6):reshape { 2, 3 })
    local CASES = {
      ["a @ b.transpose(0, 2, 1)"] = a:matmul(b:transpose { 1, 3, 2 }),
      ["a[0, 0, :, 0] @ a"] = a[1][1]:transpose()[1]:matmul(a),
      ["a[1, 2, ::-2] @ a[0, 0, 0]"] = a[2][3]:slice(1, 5, 1, -2):matmul(a[1][1][1]),
      ["b[0, 0] @ b[1, 1]"] = b[1][1]:matmul(b[2][2]),
      ["whole @ whole.T"] = whole:matmul(whole:transpose()),
      ["whole[:, :0] @ whole[:0]"] = whole:slice(2, 1, 0):matmul(whole:slice(1, 1, 0)),
      ["np.fft.fftshift(np.fft.fftn(a, axes=(1, 3))).astype('c8')"] = a:fft({ 4, 2 }):fftshift(),
      ["np.fft.ifft(a[1].T).astype('c8')"] = a[2]:transpose():ifft(-1),
    }
    local checks = { "a, b, whole = (np.load(name + '.npy') for name in ('a', 'b', 'whole'))" }
    for code, result in pairs(CASES) do
      save(#checks, result)
      checks[#checks + 1] = ("got, wanted = np.load('%d.npy'), %s\n"):format(#checks, code)
        .. ("assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape) and np.allclose(got, wanted, atol=1e-5), %q"):format(
          code
        )
    end
    with_numpy(folder, table.concat(checks, "\n") .. "\nnp.save('f.npy', np.asfortranarray(whole))")
    assert.are.same(whole:totable(), tensor.load(ctx, folder .. "/f.npy"):totable())
  end)

  it("keep a sparse matrix through a file", function()
    local ctx <close> = cl.context()
    local rows, columns = tensor.new(ctx, "int", 4, { 3, 1, 3, 3 }), tensor.new(ctx, "int", 4, { 2, 1, 2, 1 })
    local path = support.folder() .. "/a.mtx"
    tensor.sparse(rows, columns, tensor.new(ctx, "double", 4, { 1, 2, 3, 5 }), { 4, 2 }):save(path)
    local matrix = tensor.load(ctx, path)
    assert.are.equal("sparse double {4, 2} with 3 entries", tostring(matrix))
    assert.are.same({ { 2, 0, 5, 0 }, { 0, 0, 4, 0 } }, matrix:transpose():dense():totable())
    assert.are.same({ 4, 0 }, (3 * matrix - matrix):diagonal():totable())
    assert_close(matrix:matmul(tensor.new(ctx, { 1, 10 })):read(), { 2, 0, 45, 0 }, 0)
  end)

  it("save a field through a colour map, and bytes as they are", function()
    local ctx <close> = cl.context()
    local folder, field = support.folder(), tensor.new(ctx, { { 0, 5, 10 } })
    field:save(folder .. "/field.png", { map = "grey" })
    field:save(folder .. "/field.svg", { label = "height" })
    field:cast("uchar"):save(folder .. "/bytes.png")
    assert.are.same(
      { { 0, 128, 255 } },
      tensor.load(ctx, folder .. "/field.png"):transpose({ 3, 1, 2 })[1]:totable()
    )
    assert.are.same({ { 0, 5, 10 } }, tensor.load(ctx, folder .. "/bytes.png"):totable())
    assert.are.same({ 5, 5, 5, 255 }, field:cast("uchar"):picture().pixels[2])
    support.assert_contains(support.read(folder .. "/field.svg"), "<svg")
  end)
end)

describe("a mistake with tensors", function()
  local MISTAKES = {
    ["x + tensor.new(ctx, { 1, 2 })"] = "{2, 3} and {2}",
    ["x:matmul(x)"] = "{2, 3} and {2, 3}",
    ["x:assign(x:transpose())"] = "{3, 2} does not broadcast to the shape {2, 3}",
    ["x & x:cast 'int'"] = "float and int",
    ["x:cast 'uchar' + 300"] = "300 does not fit the type uchar",
    ["x:assign(tensor.complex(x, x))"] = "cfloat does not fit the type float",
    ["x:sum(0)"] = "axes count from 1",
    ["x:sum(1, { keepdims = true })"] = "{ keep = true }",
    ["x:slice(2, 1, 4)"] = "axis 2 of the shape {2, 3} has no position 4",
    ["x:take({ 1, 0 }, 1)"] = "positions count from 1",
    ["x:reshape { 4, -1 }"] = "{2, 3} has 6 elements, which do not fill {4, -1}",
    ["x:slice(1, 1, 0):max()"] = "no elements",
    ["x:item()"] = "has 6 elements",
    ["x:fft(2, 1)"] = "one argument too many",
    ["x:median()"] = "t:sort()",
    ["x < 1"] = "a:lt(b)",
    ["x.sum()"] = "write ':' and not '.'",
    ["x:astype 'int'"] = "t:cast(type)",
    ["x:transposed()"] = "did you mean 'transpose'",
    ["x:cast 'float32'"] = "use 'float'",
    ["tensor.zeros(ctx, 3)"] = "tensor.new(ctx, type, shape)",
    ["tensor.exp(x)"] = "t:exp",
    ["tensor.new(ctx, { { 1, 2 }, { 3 } })"] = "at [2]: expected a list of 2, got a list of 1",
    ["tensor.new('float', { 2 })"] = "expected a context",
    ["tensor.concatenate { x, x:transpose() }"] = "{2, 3} and {3, 2}",
    ["x + tensor.new(other, 1)"] = "different contexts",
  }
  it("raises at its own line, and says what to do", function()
    local ctx <close> = cl.context()
    local other <close> = cl.context()
    local names = { tensor = tensor, ctx = ctx, other = other, x = tensor.new(ctx, "float", { 2, 3 }) }
    for code, words in pairs(MISTAKES) do
      support.assert_raises(assert(load("\nlocal _ = " .. code, "=script", "t", names)), "script:2: ", words)
    end
  end)
end)
