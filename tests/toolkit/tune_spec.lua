local cl = require "clengine"
local json = require "dkjson"
local support = require "support"
local tune = require "clengine.tune"

local function column(rows, name)
  local values = {}
  for position, row in ipairs(rows) do
    values[position] = row[name]
  end
  return values
end

-- A plan that needs no build: a configuration takes size / group seconds, and `ran` lists those set up.
local function arithmetic(overrides)
  local ran = {}
  local plan = {
    sizes = { 8, 16 },
    groups = { 1, 4, 2 },
    setup = function(_, config)
      ran[#ran + 1] = config.index
      return {
        run = function()
          return config.size / config.group
        end,
      }
    end,
  }
  for name, value in pairs(overrides or {}) do
    plan[name] = value
  end
  return plan, ran
end

local function stop_after(index)
  return function(row)
    if row.index == index then error("interrupted", 0) end
  end
end

describe("tune.time", function()
  it("drops the warm-up, and gives the median and quartiles", function()
    local times = { 100, 100, 5, 1, 9, 2, 3 }
    local timing = tune.time(function()
      return table.remove(times, 1)
    end, { warmup = 2, repeats = 5 })
    assert.are.same({ seconds = 3, min = 1, max = 9, spread = 3, samples = { 5, 1, 9, 2, 3 } }, timing)
    assert.are.equal("3000 ms (spread 3e+03 ms, 5 runs)", tostring(timing))
  end)

  it("reads events from the first start to the last end", function()
    local ctx <close> = cl.context()
    local buffer, events = ctx:buffer("int", 1 << 16), nil
    local timing = tune.time(function()
      events = { buffer:fill(1), buffer:fill(2) }
      return events
    end, { repeats = 1 })
    assert.is_near((events[2]:times().ended - events[1]:times().started) * 1e-9, timing.seconds, 1e-12)
    support.assert_raises(function()
      tune.time(function() end)
    end, "to return events or seconds, got nil")
  end)
end)

describe("tune.sweep", function()
  it("checks each configuration, records why one fails, and goes on", function()
    local folder, references = support.folder(), 0
    local sweep = tune.sweep {
      source = "kernel void add(global int *x) { x[get_global_id(0)] += STEP; }",
      kernel = "add",
      sizes = { 4, 8 },
      defines = { STEP = { "=oops", 2, 1 } },
      groups = { 3, { 4 } },
      setup = function(ctx, config)
        local x = ctx:buffer("int", config.size)
        return { global = config.size, arguments = { x }, output = x, fields = { bytes = x.bytes } }
      end,
      reference = function(config)
        references = references + 1
        return cl.array("int", config.size):fill(1)
      end,
      output = { folder .. "/r.csv", folder .. "/r.json" },
    }
    assert.are.equal(
      ("failed failed failed wrong failed ok"):rep(2, " "),
      table.concat(column(sweep.rows, "status"), " ")
    )
    assert.matches("^context:program: the build failed", sweep.rows[1].reason)
    support.assert_contains(sweep.rows[3].reason, "not a multiple of work-group size 3")
    support.assert_contains(sweep.rows[4].reason, "[1]: expected 1, got 2")
    assert.are.same({ 2, 12, 32 }, { references, sweep.best.index, sweep.best.bytes })
    assert.is_true(sweep.best.min > 0 and sweep.best.min <= sweep.best.seconds)

    local written = json.decode(support.read(folder .. "/r.json"))
    assert.are.same({ 1, column(sweep.rows, "status") }, { written.version, column(written.rows, "status") })
    local code =
      "import csv; r = list(csv.DictReader(open('r.csv'))); print(len(r), r[0]['STEP'], r[11]['bytes'])"
    assert.are.equal(
      "12 '=oops 32\n",
      support.run({ "/usr/bin/python3", "-c", code }, { folder = folder }).output
    )
  end)

  it("ranks within a size, and leaves out what `where` refuses", function()
    local sweep = tune.sweep(arithmetic {
      where = function(config)
        return config.size > 8 or config.group < 4
      end,
    })
    assert.are.same({ 8, 4, 16, 4, 8 }, column(sweep.rows, "seconds"))
    assert.are.same({ 2, 4 }, column(tune.fastest(sweep.rows, { "size" }), "group"))
    assert.are.equal(4, sweep.best.index)
  end)

  it("runs on every device", function()
    if not support.is_pocl() then return pending(support.ONE_DEVICE) end
    local code = [[for _, row in ipairs(require("clengine.tune").sweep { devices = "*", setup = function(ctx)
      return { run = function() return ctx:buffer("int", 1):fill(1) end, fields = { on = ctx.device.index } }
    end }.rows) do print(row.device_index, row.on) end]]
    assert.matches(
      "^1\t1\n2\t2\n",
      support.clengine({ "-e", code }, { env = { POCL_DEVICES = "pthread pthread" } }).output
    )
  end)

  it("merges shares into the whole sweep", function()
    local shares = {}
    for rank = 0, 1 do
      local sweep = tune.sweep(arithmetic {
        share = function(config)
          return config.index % 2 == rank
        end,
      })
      assert.are.equal(3, #sweep.rows)
      shares[rank + 1] = json.decode(json.encode(sweep))
    end
    assert.are.same(tune.sweep((arithmetic())), tune.merge(shares))
  end)

  it("keeps finished rows when interrupted, and resumes past a line cut short", function()
    local folder = support.folder()
    local journal, output = folder .. "/journal", folder .. "/r.json"
    local interrupted = arithmetic { journal = journal, output = output, on_row = stop_after(4) }
    support.assert_raises(function()
      tune.sweep(interrupted)
    end, "interrupted")
    assert.are.equal(4, #json.decode(support.read(output)).rows)
    support.write(journal, "\xEF\xBB\xBF" .. support.read(journal):sub(1, -9):gsub("\n", "\r\n"))

    local plan, ran = arithmetic { journal = journal }
    assert.are.same(tune.sweep((arithmetic())), tune.sweep(plan))
    assert.are.same({ 4, 5, 6 }, ran)
    assert.is_nil(support.read(journal))
  end)

  it("resumes after a real Ctrl-C or a kill, and gets past a configuration that keeps dying", function()
    local folder = support.folder()
    support.write(
      folder .. "/s.lua",
      [[
      require("clengine.tune").sweep { sizes = { 1, 2, 3, 4, 5 }, journal = "j", setup = function(_, config)
        if config.size == tonumber(arg[1]) then io.popen("kill -" .. arg[2] .. " $PPID"):close() while true do end end
        io.write(config.size):flush()
        return { run = function() return 1 end }
      end }]]
    )
    for _, run in ipairs {
      { 2, "INT", 130, "1" },
      { 2, "INT", 130, "" },
      { 4, "KILL", 137, "23" },
      { 4, "KILL", 137, "" },
      { 4, "KILL", 0, "5" },
    } do
      local result = support.clengine({ "s.lua", run[1], run[2] }, { folder = folder })
      assert.are.same({ run[3], run[4] }, { result.status, result.output })
    end
  end)

  it("refuses a journal of something else, and leaves it alone", function()
    local path = support.write(support.folder() .. "/notes", "my notes\n")
    support.assert_raises(function()
      tune.sweep((arithmetic { journal = path }))
    end, "not a sweep's journal")
    assert.are.equal("my notes\n", support.read(path))
    os.remove(path)
    pcall(tune.sweep, (arithmetic { journal = path, label = "seed 1", on_row = stop_after(1) }))
    support.assert_raises(function()
      tune.sweep((arithmetic { journal = path, label = "seed 2" }))
    end, "delete it")
  end)

  it("tells apart values that are tables, in references, journals and CSV", function()
    local folder = support.folder()
    local shapes = { { w = 1, h = 2 }, { w = 3, h = 2 }, { { 1, 2 }, 3 }, { 1, { 2, 3 } } }
    local function area(config)
      return config.shape.w or type(config.shape[1])
    end
    local plan = {
      parameters = { shape = shapes },
      setup = function(_, config)
        return {
          run = function()
            return config.index
          end,
          output = area(config),
        }
      end,
      reference = area,
      journal = folder .. "/journal",
      output = folder .. "/r.csv",
      on_row = stop_after(1),
    }
    assert.is_false(pcall(tune.sweep, plan))
    plan.on_row = nil
    assert.are.same({ 1, 2, 3, 4 }, column(tune.sweep(plan).rows, "seconds"))
    support.assert_contains(support.read(plan.output), ",h=2 w=1,", ",h=2 w=3,")
  end)

  it("ranks by one column or several, and refuses one that no row has", function()
    local sweep = tune.sweep((arithmetic()))
    assert.are.same({ 8, 16 }, column(tune.fastest(sweep.rows, "size"), "size"))
    support.assert_raises(function()
      tune.fastest(sweep.rows, { "sise" })
    end, "unknown column 'sise'")
    support.assert_raises(function()
      tune.fastest(sweep)
    end, "a sweep's rows")
  end)

  it("ranks no time that is negative or not finite", function()
    local sweep = tune.sweep {
      sizes = { 0 / 0, -1, math.huge },
      setup = function(_, config)
        return {
          run = function()
            return config.size
          end,
        }
      end,
    }
    assert.are.same({ "failed", "failed", "failed" }, column(sweep.rows, "status"))
  end)

  it("refuses a wrong plan before it runs anything", function()
    local hundred, folder = cl.array("int", 100):totable(), support.folder()
    for cause, overrides in pairs {
      ["did you mean 'groups'"] = { group = { 1 } },
      ["size has no values"] = { sizes = {} },
      ["already a column named 'status'"] = { parameters = { status = 1 } },
      ["either source or file"] = { kernel = "k" },
      ["/nowhere/r.csv"] = { output = "/nowhere/r.csv" },
      ["journal: cannot write /nowhere/j"] = { journal = "/nowhere/j" },
      ["no output could have"] = { journal = folder .. "/./r.csv", output = folder .. "/r.csv" },
      ["f: expected numbers, text, booleans or tables of them"] = { parameters = { f = { math.sin } } },
      [".csv or .json"] = { output = "r.txt" },
      ["repeats: expected a whole number"] = { repeats = 0 },
      ["over the limit"] = { parameters = { a = hundred, b = hundred, c = hundred } },
      ["cannot read nowhere.cl"] = { file = "nowhere.cl", kernel = "k" },
    } do
      local plan, ran = arithmetic(overrides)
      support.assert_raises(function()
        tune.sweep(plan)
      end, cause)
      assert.are.same({}, ran)
    end
  end)
end)
