local json = require "dkjson"
local support = require "support"

local START = [[
local cl = require "clengine"
local ctx <close> = cl.context()
local bump = ctx:program("kernel void bump(global int *x) { x[get_global_id(0)]++; }"):kernel "bump"
local x = ctx:buffer("int", 256)
]]

-- Returns the result, and the trace's spans by name.
local function trace(code)
  local folder = support.folder()
  support.write(folder .. "/s.lua", START .. code)
  local result, spans = support.clengine({ "--trace", "t.json", "s.lua" }, { folder = folder }), {}
  for _, entry in ipairs(json.decode(support.read(folder .. "/t.json")).traceEvents) do
    spans[entry.name] = spans[entry.name] or {}
    table.insert(spans[entry.name], entry)
  end
  return result, spans
end

describe("clengine --profile", function()
  it("reports the events' own times, however events and contexts end", function()
    local result, spans = trace [[
      local seconds, events = 0, {}
      for i = 1, 1100 do events[i] = bump:enqueue(256, x) end
      for _, event in ipairs(events) do seconds = seconds + event:seconds() end
      for _ = 1, 100 do local event <close> = bump:enqueue(256); seconds = seconds + event:seconds() end
      print(x:read()[1], seconds * 1e3)
      x:fill(1, { queue = ctx:queue() })]]
    local count, milliseconds = result.output:match "(%S+)\t(%S+)"
    local calls, total = result.errors:match "\nbump +(%d+) +(%S+)"
    assert.are.same({ 0, "1200", "1200", 1200 }, { result.status, count, calls, #spans.bump })
    assert.is_near(tonumber(milliseconds), tonumber(total), 1e-3)
    assert.is_true(spans.bump[1].ts >= spans.build[1].ts + spans.build[1].dur)
    assert.is_true(spans["buffer:read"][1].ts >= spans.bump[1200].ts)
    assert.are_not.equal(spans.bump[1].tid, spans["buffer:fill"][1].tid)
  end)

  it("times launches without an event, on contexts that are closed or dropped", function()
    local result, spans = trace [[
      for _ = 1, 700 do bump:launch(256, x) end
      ctx:marker()
      for i = 1, 4 do
        local other = cl.context()
        other:buffer("char", 5):fill(1)
        if i % 2 == 0 then other:close() end
      end
      collectgarbage()
      print(x:read()[1])]]
    assert.are.same({ "700\n", 700, 4 }, { result.output, #spans.bump, #spans["buffer:fill"] })
    assert.is_nil(result.errors:find "left out" or result.errors:find "marker", result.errors)
  end)

  it("counts the bytes of every kind of transfer, and changes no result", function()
    local result, spans = trace [[
      x:view("int4"):write { 1, 2, 3, 4, 5, 6, 7, 8 }
      x:fill(9, { first = 250 })
      x:copy(x, { first = 101, count = 5 })
      print(select("#", x:read { count = 3 }), select("#", x:read { wait = false }))
      do local mapped <close> = x:map { first = 102, count = 2 }; print(mapped) end
      cl.copy_rect { source = x, source_shape = { 16, 16 }, target = cl.array("int", 6), size = { 2, 3 } }
      local image, other = ctx:image { size = { 4, 4 } }, ctx:image { size = { 4, 4 } }
      image:fill(1, { offset = { 1, 1 } })
      image:write(cl.array("float4", 16))
      other:copy(image, { size = { 2, 1 } })
      other:read()]]
    assert.are.equal("1\t2\nint[2] {2, 3}\n", result.output, result.errors)
    -- stylua: ignore
    for name, bytes in pairs {
      ["buffer:write"] = 32, ["buffer:fill"] = 28, ["buffer:copy"] = 20, ["buffer:read"] = 12, ["buffer:map"] = 8,
      copy_rect = 24, ["image:fill"] = 144, ["image:write"] = 256, ["image:copy"] = 32, ["image:read"] = 256,
      ["create buffer"] = 1024, ["create image"] = 256,
    } do
      assert.are.equal(bytes, spans[name][1].args.bytes, name)
      support.assert_contains(result.errors, "\n" .. name)
    end
  end)

  it("reports after an error or an exit, and keeps the status and the message", function()
    for code, status in pairs {
      ["x:read { count = 999 }"] = 1,
      ["os.exit(3)"] = 3,
      ["error('interrupted', 0)"] = 130,
    } do
      local result, spans = trace("bump:enqueue(256, x):wait() " .. code)
      assert.are.same({ status, 1 }, { result.status, #spans.bump })
      assert.is_true(
        status ~= 1 or result.errors:find "^clengine: s.lua:5: buffer:read" ~= nil,
        result.errors
      )
    end
  end)

  it("refuses a trace that it could not or should not write", function()
    support.assert_refused(
      support.clengine { "--trace", "/nowhere/t.json", "-e", "print(1)" },
      1,
      "/nowhere/t.json"
    )
    support.assert_refused(support.clengine { "--trace", "script.lua" }, 2, "such as trace.json")
  end)
end)
