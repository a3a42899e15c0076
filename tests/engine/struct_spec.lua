local cl = require "clengine"
local fixture = require "engine.fixture"
local holds, raises, refuses = fixture.holds, fixture.raises, fixture.refuses

local Point = cl.struct("Point", { { "x", "int" }, { "y", "int" } })
local Body = cl.struct("Body", {
  { "flag", "char" },
  { "position", "float3" },
  { "tags", "uchar", 3 },
  { "mass", "double" },
  { "shade", "half" },
  { "corners", Point, 2 },
})
local Huge = cl.struct("Huge", { { "cells", "int", 1 << 21 } })

local ctx = cl.context()
local program = ctx:program(
  [[
  #define OFFSET(field) (global char *)&bodies->field - (global char *)bodies
  kernel void layout(global Body *bodies, global int *out) {
    vstore8((int8)(OFFSET(flag), OFFSET(position), OFFSET(tags), OFFSET(mass), OFFSET(shade), OFFSET(corners),
                   sizeof(Body), __alignof__(Body)), 0, out);
  }
  kernel void move(global Body *bodies, Body body, struct Point step) {
    body.corners[1].x += step.x;
    body.corners[1].y += step.y;
    bodies[1] = body;
  }
  kernel void pointers(global Point *points, global int *numbers, Huge huge) {}
]],
  { structs = { Body, Huge } }
)

describe("a struct", function()
  it("has the offsets, size and alignment that a kernel reports", function()
    local out, expected = ctx:buffer("int", 8), {}
    program:kernel("layout"):enqueue(1, ctx:buffer(Body, 1), out)
    for i, field in ipairs(Body.fields) do
      expected[i] = field.offset
    end
    expected[7], expected[8] = Body.size, Body.alignment
    holds(expected, out)
    assert.are.same({ name = "tags", type = "uchar", offset = 32, length = 3 }, Body.fields[3])
  end)

  it("travels by value and in buffers", function()
    local body = {
      flag = -1,
      position = { 1, 2, 3 },
      tags = { 4, 5, 6 },
      mass = 0.1,
      shade = 0.5,
      corners = { { x = 1, y = 2 }, { x = 3, y = 4 } },
    }
    local bodies = ctx:buffer("Body", 2)
    program:kernel("move"):enqueue(1, bodies, body, Point { y = 10 })
    body.corners[2].y = 14
    assert.are.same(body, bodies:read()[2])
    assert.are.equal(Body, bodies.type)
  end)

  it("means the program's own, whatever else has its name", function()
    cl.struct("Point", { { "y", "int" }, { "x", "int" } })
    local bodies = ctx:buffer(Body, 2)
    program:kernel("move"):enqueue(1, bodies, {}, { x = 1, y = 2 })
    assert.are.same({ x = 1, y = 2 }, bodies:read()[2].corners[2])
  end)

  it("is the same type when declared again, and takes its name back", function()
    assert.are_not.equal(Point, cl.struct("Point", { { "x", "float" }, { "y", "int" } }))
    assert.are.equal(Point, cl.struct("Point", { { "x", "int" }, { "y", "int" } }))
    assert.are.equal(Point, cl.array("Point", 1).type)
  end)

  it("is told from thousands of others by its name and by each part of its fields", function()
    local function declare_all()
      local all = {}
      for i = 0, 19999 do
        all[cl.struct(
          "Many" .. i // 8,
          { { i & 1 == 0 and "a" or "b", i & 2 == 0 and "int" or "uint", i & 4 == 0 and 1 or nil } }
        )] =
          i
      end
      return all
    end
    local first, count = declare_all(), 0
    for struct, i in pairs(declare_all()) do
      count = count + (first[struct] == i and 1 or 0)
    end
    assert.are.equal(20000, count)
  end)

  it("is not mistaken for int behind a pointer", function()
    local pointers, points = program:kernel "pointers", ctx:buffer(Point, 1)
    pointers:set("points", points):set("points", ctx:buffer("float", 2)):set("numbers", points:view "int")
    refuses("expected int elements, got Point", pointers, "set", "numbers", points)
  end)

  it("is refused by value if it is another size, or more than the device passes", function()
    refuses("not what the program declares Body to be", program:kernel "move", "set", "body", Point {})
    refuses(
      { "8388608 bytes", "at most " .. ctx.device.max_parameter_bytes },
      program:kernel "pointers",
      "set",
      "huge",
      {}
    )
  end)

  it("prints, and gives its declaration", function()
    assert.are.equal("Point[1] {{x = 1, y = 0}}", tostring(cl.array(Point, { { x = 1 } })))
    assert.are.equal("Huge value {cells = {0, 0, 0, 0, 0, 0, 0, ..., 0}}", tostring(Huge {}))
    assert.matches("typedef struct Point {\n    int x;\n    int y;\n} Point;", Point:declaration(), 1, true)
  end)

  it("explains a wrong value", function()
    raises("unknown field 'mas'; did you mean 'mass'?", Body, { mas = 1 })
    raises("expected the fields of Point by name, got a list", Point, { 1, 2 })
    raises("expected a table with the fields of Point, got 1", Point, 1)
    raises("field 'corners': component 2: field 'x': expected int", Body, { corners = { {}, { x = 0.5 } } })
    raises("field 'tags': expected a table of 3 uchar values", Body, { tags = { 1 } })
  end)

  it("explains a wrong declaration", function()
    raises("name: expected a C identifier", cl.struct, "my struct", { { "x", "int" } })
    raises("float4 is a built-in type", cl.struct, "float4", { { "x", "int" } })
    raises("fields: expected a list", cl.struct, "S", { x = "int" })
    raises("two fields named 'x'", cl.struct, "S", { { "x", "int" }, { "x", "int" } })
    raises("did you mean 'float'?", cl.struct, "S", { { "x", "flot" } })
    raises("expected a length from 1", cl.struct, "S", { { "x", "int", 0 } })
    raises("the limits are", cl.struct, "S", { { "x", Huge, 1 << 24 } })
    raises("nests 17 deep", function()
      local inner = "int"
      for _ = 1, 17 do
        inner = cl.struct("Nest", { { "inner", inner } })
      end
    end)
  end)
end)
