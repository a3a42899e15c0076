local cl = require "clengine"
local fixture = require "engine.fixture"
local support = require "support"
local holds, raises, refuses, sequence = fixture.holds, fixture.raises, fixture.refuses, fixture.sequence

local ctx, program = fixture.open()
local ALIGNED_INTS = ctx.device.alignment_bits // 32

describe("a buffer", function()
  it("is made zeroed, or from a table, a string or an array", function()
    holds({ 0, 0 }, ctx:buffer("double", 2))
    holds({ 1, 2 }, ctx:buffer("uchar", "\1\2"))
    holds({ 5 }, ctx:buffer(cl.array("short", { 5 })))
    holds({ { 1, 2 } }, ctx:buffer("int2", cl.array("int", { 1, 2 })))
    local buffer = ctx:buffer("float3", { { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } }, { access = "read" })
    assert.are.same({ 3, 48, "float3", "read" }, { #buffer, buffer.bytes, buffer.type, buffer.access })
    assert.are.equal(ctx, buffer.context)
    assert.are.equal("buffer of 3 float3, read-only", tostring(buffer))
  end)

  it("reads, writes, fills and copies parts", function()
    local buffer = ctx:buffer("int", 6)
    buffer:write({ 1, 2, 3 }, { first = 2 })
    buffer:fill(9, { first = 5 })
    holds({ 0, 1, 2, 3, 9, 9 }, buffer)
    holds({ 2, 3 }, buffer:read { first = 3, count = 2 })
    local into = cl.array("int", 2)
    assert.are.equal(into, buffer:read { first = 4, into = into })
    holds({ 3, 9 }, into)
    buffer:copy(buffer, { first = 1, from = 4, count = 2 })
    buffer:copy(ctx:buffer("int", { 7 }), { first = 6 })
    holds({ 3, 9, 2, 3, 9, 7 }, buffer)
  end)

  it("fills with elements of any size", function()
    for _, length in ipairs { 1, 3, 32, 33, 64 } do
      local buffer = ctx:buffer(cl.struct("Row", { { "cells", "int", length } }), 7)
      local zero, row = buffer:read()[1], { cells = sequence(length) }
      buffer:fill(row, { first = 2, count = 5 })
      holds({ zero, row, row, row, row, row, zero }, buffer)
    end
  end)

  it("refuses parts out of range, other types and overlapping copies", function()
    local buffer = ctx:buffer("int", sequence(4))
    refuses(
      "buffer:read: 2 elements from position 4 are out of range: the buffer has 4",
      buffer,
      "read",
      { first = 4, count = 2 }
    )
    refuses("5 elements from position 1 are out of range", buffer, "write", sequence(5))
    refuses("out of range", buffer, "fill", 0, { first = math.maxinteger, count = math.maxinteger })
    refuses("out of range", buffer, "copy", ctx:buffer("int", 5))
    refuses({ "expected int elements, got float", 'view("int")' }, buffer, "write", cl.array("float", 1))
    refuses("expected float elements, got int", ctx, "buffer", "float", cl.array("int", 1))
    refuses("give 'count' or 'into', not both", buffer, "read", { count = 1, into = cl.array("int", 1) })
    refuses("CL_MEM_COPY_OVERLAP", buffer, "copy", buffer, { first = 2, count = 2 })
    refuses("source: expected a buffer, got a table of 1", buffer, "copy", { 1 })
    refuses("belongs to another context", buffer, "copy", cl.context():buffer("int", 1))
    refuses("did you mean 'first'?", buffer, "read", { frist = 1 })
    refuses("expected a table of options", buffer, "read", 2)
    refuses("unknown access 'r'", ctx, "buffer", "int", 1, { access = "r" })
    raises("device memory cannot be indexed", function()
      return buffer[1]
    end)
    raises("device memory cannot be assigned to", function()
      buffer[1] = 0
    end)
    holds(sequence(4), buffer)
  end)

  it("reports both sizes one byte over the limit, and does not wrap", function()
    local limit = ctx.device.max_allocation
    refuses({ limit + 1 .. " bytes", "limit of " .. limit }, ctx, "buffer", "char", limit + 1)
    refuses("too large for any memory", ctx, "buffer", "float", 1 << 62)
  end)

  it("may be empty", function()
    local empty = ctx:buffer("float", {})
    empty:write(cl.array("float", 0))
    empty:fill(1)
    empty:copy(ctx:buffer("float", 0)):wait()
    holds({}, empty:map "write")
    empty:unmap()
    assert.is_true(program:kernel("saxpy"):enqueue(#empty, 2, empty:slice(1), empty:view "float4"):wait())
    holds({}, empty)
  end)

  it("shares memory with its slices and views, in kernels too", function()
    local buffer = ctx:buffer("float", 3 * ALIGNED_INTS)
    local part = buffer:slice(ALIGNED_INTS + 1):slice(ALIGNED_INTS + 1, 2)
    part:write { 1, 2 }
    program:kernel("saxpy"):enqueue(2, 10, ctx:buffer("float", { 1, 1 }), part)
    holds({ 0, 11, 12, 0 }, buffer:read { first = 2 * ALIGNED_INTS, count = 4 })
    assert.are.equal(string.pack("ff", 11, 12), part:view("uchar"):read():tostring())
    refuses(
      { "position 2 is at byte 4", ("multiple of %d bytes"):format(4 * ALIGNED_INTS) },
      buffer,
      "slice",
      2
    )
    refuses("8 bytes are not a whole number of float4", part, "view", "float4")
    buffer:close()
    refuses("the buffer is closed", part, "read")
  end)

  it("stores halves for kernels", function()
    local halves = ctx:buffer("half", { 0.5, -3 })
    program:kernel("double_halves"):enqueue(2, halves)
    holds({ 1, -6 }, halves)
  end)
end)

describe("a mapping", function()
  it("reads, changes or replaces a buffer's contents", function()
    local buffer = ctx:buffer("int", sequence(4))
    do
      local mapped <close> = buffer:map("write", { first = 2, count = 2 })
      mapped[2] = mapped[1] * 10
      assert.are.equal("buffer of 4 int, mapped", tostring(buffer))
    end
    buffer:map("discard", { first = 4 }):fill(7):close()
    local mapped, event = buffer:map { wait = false }
    holds({ 1, 2, 20, 7 }, mapped)
    assert.are.equal("complete", event:status())
    refuses('read-only; map the buffer with "write"', mapped, "fill", 0)
    refuses("read-only", ctx:buffer("int", 4), "read", { into = mapped:slice(1) })
  end)

  it("raises after it ends, through every alias", function()
    for _, ending in ipairs { "unmap", "close" } do
      local buffer = ctx:buffer("int", 4)
      local mapped = buffer:map()
      local view = mapped:view "float"
      buffer[ending](buffer)
      refuses("no longer mapped", mapped, "totable")
      refuses("no longer mapped", view, "totable")
    end
  end)

  it("bars other use of the buffer and of those that overlap it", function()
    local buffer = ctx:buffer("int", 2 * ALIGNED_INTS)
    local left, right = buffer:slice(1, ALIGNED_INTS), buffer:slice(ALIGNED_INTS + 1)
    left:map()
    collectgarbage()
    refuses("the buffer is mapped", left, "map")
    refuses("the buffer is mapped", left, "fill", 0)
    refuses("shares memory with one that is mapped", buffer, "read")
    refuses({ "parameter 1 'pair'", "is mapped" }, program:kernel "divide", "enqueue", 1, buffer)
    right:fill(1)
    left:unmap()
    buffer:map()
    refuses("shares memory with one that is mapped", right, "write", { 1 })
    refuses("unknown access 'rw'", buffer, "map", "rw")
  end)
end)

describe("cl.copy_rect", function()
  it("moves the same cells as a loop, between buffers and arrays", function()
    math.randomseed(1)
    local function cell(shape, offset, x, y, z)
      return ((offset[3] + z) * shape[2] + offset[2] + y) * shape[1] + offset[1] + x + 1
    end
    for round = 1, 60 do
      local copy = { size = {}, source_shape = {}, source_offset = {}, target_shape = {}, target_offset = {} }
      for axis = 1, 3 do
        copy.size[axis] = math.random(round % 10 == 0 and 0 or 1, 3)
        for _, side in ipairs { "source", "target" } do
          copy[side .. "_offset"][axis] = math.random(0, 2)
          copy[side .. "_shape"][axis] = math.random(5, 6)
        end
      end
      local source, expected = cl.array("int", sequence(216)), cl.array("int", 216)
      copy.source = round % 3 == 0 and source or ctx:buffer(source)
      copy.target = round % 3 == 1 and expected:copy() or ctx:buffer(expected)
      local width, height, depth = table.unpack(copy.size)
      for i = 0, width * height * depth - 1 do
        local x, y, z = i % width, i // width % height, i // width // height
        expected[cell(copy.target_shape, copy.target_offset, x, y, z)] =
          cell(copy.source_shape, copy.source_offset, x, y, z)
      end
      cl.copy_rect(copy)
      holds(expected:totable(), copy.target)
    end
  end)

  it("refuses what does not fit", function()
    local grid, array = ctx:buffer("int", 16), cl.array("int", 4)
    local function refuse(message, changes)
      local copy = { source = grid, target = array, size = { 2, 2 }, source_shape = { 4, 4 } }
      for name, value in pairs(changes) do
        copy[name] = value or nil
      end
      raises(message, cl.copy_rect, copy)
    end
    refuse("'size' is missing", { size = false })
    refuse("target: expected a buffer or an array, got nil", { target = false })
    refuse("must be a buffer", { source = array })
    refuse("the source's shape 4x5x1 needs more than its 16 elements", { source_shape = { 4, 5 } })
    refuse("needs more than", { source_shape = { 1 << 32, 1 << 32 } })
    refuse(
      "2 elements at offset 3 are out of range: the source has 4 in dimension 2",
      { source_offset = { 0, 3 } }
    )
    refuse("the target holds float and the source int", { target = cl.array("float", 4) })
    refuse("CL_MEM_COPY_OVERLAP", { target = grid, target_shape = { 4, 4 }, target_offset = { 1, 1 } })
  end)
end)

describe("a watched buffer", function()
  local TWICE = "kernel void twice(global int *x, global const int *y) { x[0] = 2 * y[0]; }"

  it("tells each owner once, before a write to it or a slice, and not before a read", function()
    local context <close> = cl.context()
    local buffer, other, seen = context:buffer("int", { 3 }), context:buffer("int", 1), {}
    local kernel = context:program(TWICE):kernel "twice"
    buffer:view("uint"):watch(seen, function(owner)
      owner[#owner + 1] = buffer:read()[1]
    end)
    kernel:launch(1, other, buffer)
    assert.are.same({}, seen)
    kernel:launch(1, buffer, other)
    buffer:fill(1)
    assert.are.same({ 3 }, seen)
  end)

  it("raises if a watcher or a stand-in closes what the launch needs", function()
    for victim = 1, 3 do
      for _, is_watcher in ipairs { true, false } do
        local context <close> = cl.context()
        local buffer, kernel = context:buffer("int", 1), context:program(TWICE):kernel "twice"
        local function close()
          ({ buffer, kernel, context })[victim]:close()
          return buffer
        end
        local stand_in = setmetatable({}, { __argument = close })
        if is_watcher then buffer:watch(stand_in, close) end
        support.assert_raises(function()
          kernel:launch(1, is_watcher and buffer or stand_in, buffer)
        end, "closed")
      end
    end
  end)
end)
