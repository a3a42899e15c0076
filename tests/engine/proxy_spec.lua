-- A table with __len and __index serves wherever a list does.
local cl = require "clengine"
local fixture = require "engine.fixture"
local support = require "support"
local holds = fixture.holds

local ctx = cl.context()

local STRICT = {
  __len = function(self)
    return #self.items
  end,
  __index = function(self, position)
    return assert(self.items[position], "read past the end")
  end,
}

local function proxy(...)
  return setmetatable({ items = { ... } }, STRICT)
end

local function with_length(length, list)
  return setmetatable(list or {}, {
    __len = function()
      return length
    end,
  })
end

describe("a proxy for a list", function()
  it("is data", function()
    holds({ 4, 5, 6 }, ctx:buffer("int", proxy(4, 5, 6)))
    holds({}, cl.array("int", proxy()))
    holds({ 7, 0 }, cl.array("int", 2):copy(proxy(7)))
    holds({ { 1, 2 }, { 3, 4 } }, cl.array("int2", proxy(1, 2, 3, 4)))
    local buffer = ctx:buffer("int2", 2)
    buffer:fill(proxy(8, 9))
    buffer:write(proxy(proxy(1, 2)))
    holds({ { 1, 2 }, { 8, 9 } }, buffer)
  end)

  it("is a struct's fields, a program's structs and folders, a range, an argument and events", function()
    local Row = cl.struct("Row", proxy(proxy("scale", "int"), proxy("cells", "int", 2)))
    local folder = support.folder()
    support.write(folder .. "/place.h", "#define PLACE (get_global_id(1) * 2 + get_global_id(0))")
    local kernel = ctx
      :program(
        [[
      #include "place.h"
      kernel void k(global int *out, Row row, int2 more) {
        out[PLACE] += row.scale * row.cells[get_global_id(0)] + more.y;
      }]],
        { structs = proxy(Row), include = proxy(folder) }
      )
      :kernel "k"
    local out = ctx:buffer("int", 4)
    local first = kernel:enqueue(proxy(2, 2), out, { scale = 10, cells = proxy(1, 2) }, proxy(0, 3))
    kernel:enqueue { global = proxy(2, 1), offset = proxy(0, 1), after = proxy(first) }
    holds({ 13, 23, 26, 46 }, out)
    fixture.refuses({ "after", "got 5" }, kernel, "enqueue", { global = 1, after = proxy(first, 5) })
  end)

  it("is an image's size", function()
    assert.are.same({ 3, 2 }, ctx:image({ size = proxy(3, 2) }).size)
  end)

  it("is refused if its length is no count, or its elements end early", function()
    fixture.raises("__len", cl.array, "int", with_length(-1))
    fixture.raises("__len", cl.array, "int", with_length "3")
    fixture.raises({ "element 2", "nil" }, cl.array, "int", with_length(2, { 1 }))
    fixture.raises("a table of 2", cl.value, "int2", proxy(1, 2, 3))
  end)

  it("may close the object that it is given to", function()
    local function closing(object)
      return setmetatable({}, {
        __len = function()
          return 2
        end,
        __index = function()
          object:close()
          return 1
        end,
      })
    end
    local program = ctx:program "kernel void k(int2 pair) {}"
    for _, case in ipairs {
      { cl.array("int", 2), "copy" },
      { cl.array("int2", 2), "fill" },
      { ctx:buffer("int", 2), "write" },
      { ctx:buffer("int2", 2), "fill" },
      { ctx:image { size = { 2, 1 }, channels = 1 }, "write" },
      { program:kernel "k", "enqueue" },
    } do
      fixture.refuses("closed", case[1], case[2], closing(case[1]))
    end
    local kernel = program:kernel "k"
    fixture.refuses("closed", kernel, "set", 1, closing(kernel))
  end)
end)

describe("a vector whose # is its magnitude", function()
  it("gives its own components", function()
    holds({ { 3, 4 } }, cl.array("int2", { with_length(5, { 3, 4 }) }))
    holds({ 3, 4 }, cl.array("int", with_length(5.0, { 3, 4 })))
  end)
end)
