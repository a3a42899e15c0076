local cl = require "clengine"
local fixture = require "engine.fixture"
local support = require "support"
local holds, refuses = fixture.holds, fixture.refuses

local ctx, shared = fixture.open()

local function answer(program, type, count)
  local out = ctx:buffer(type, count)
  program:kernel("answer"):enqueue(1, out)
  return out
end

describe("a program", function()
  it("takes defines of every kind, and compiler flags", function()
    local program = ctx:program(
      [[
      kernel void answer(global real *out) {
      #if ON && !defined OFF
        vstore8((double8)(COUNT, -NEGATIVE, THIRD, 1 / WHOLE, SQUARE(3), sizeof TEXT, FLAG, CLENGINE_WIDTH), 0, out);
      #endif
      }]],
      {
        defines = {
          real = "double",
          ON = true,
          OFF = false,
          COUNT = 4,
          NEGATIVE = -2,
          THIRD = 1 / 3,
          WHOLE = 2.0,
          ["SQUARE(x)"] = "((x) *\n(x))",
          TEXT = '"a b"',
        },
        options = "-D FLAG=7",
      }
    )
    holds({ 4, 2, 1 / 3, 0.5, 9, 4, 7, cl.vector_width(ctx.device) }, answer(program, "double", 8))
    assert.are.same({ { "answer" }, "program with answer" }, { program.kernel_names, tostring(program) })
  end)

  it("sees an edit to a header that a header includes, however the files were saved", function()
    local folder, library = support.folder(), support.folder()
    local main = support.write(
      folder .. "/main.cl",
      table.concat({
        '\xEF\xBB\xBF#include "outer.h"',
        "#include <outer.h> // again",
        "/*",
        '#include "main.cl"',
        "*/",
        "kernel void answer(global int *out) { *out = value(); }",
      }, "\r\n")
    )
    support.write(
      library .. "/outer.h",
      '#pragma once\n#include "inner.h"\nint value(void) { return VALUE; }'
    )
    for value = 1, 2 do
      support.write(library .. "/inner.h", "#define VALUE " .. value)
      holds({ value }, answer(ctx:program_file(main, { include = library }), "int", 1))
    end
  end)

  it("shows the log of a failed build with the user's files and lines", function()
    local folder = support.folder()
    support.write(folder .. "/header.h", "\nconstant int a = in_header;\n")
    local main = support.write(folder .. "/main.cl", '#include "header.h"\n\nconstant int b = in_main;\n')
    refuses({
      "program_spec.lua",
      "context:program_file: the build failed (CL_BUILD_PROGRAM_FAILURE)",
      folder .. "/header.h:2:",
      main .. ":3:",
      "constant int b = in_main;",
    }, {
      build = function()
        ctx:program_file(main, { defines = { A = 1, B = 2 } })
      end,
    }, "build")
  end)

  it("places source that is a string in its script", function()
    local line = debug.getinfo(1, "l").currentline
    support.assert_raises(function()
      ctx:program [[
        kernel void broken(global int *out) {
          *out = 1;
          *out = undeclared;
        }]]
    end, ("program_spec.lua:%d:"):format(line + 5), "line 3 of the source: *out = undeclared;")
    refuses("generated:2:", ctx, "program", "\n" .. "nonsense;", { name = "generated" })
  end)

  it("explains failures that have no line", function()
    refuses(
      { "the build failed", "missing" },
      ctx,
      "program",
      "int missing(void); kernel void k(global int *o) { *o = missing(); }"
    )
    refuses("nowhere.h", ctx, "program", '#include "nowhere.h"')
    refuses("for a file, use context:program_file", ctx, "program", "blur.cl")
    refuses("cannot read nowhere.cl", ctx, "program_file", "nowhere.cl")
    refuses(
      { 'refuses the options "-O9"', "CL_INVALID_BUILD_OPTIONS" },
      ctx,
      "program",
      "",
      { options = "-O9" }
    )
    refuses("nothing follows -D", ctx, "program", "", { options = "-D" })
    refuses("nothing follows -I", ctx, "program", "", { options = "-w -I " })
    local binary = support.write(support.folder() .. "/wide.cl", "\xFF\xFEk\0e\0")
    refuses({ binary, "binary or UTF-16" }, ctx, "program_file", binary)
  end)

  it("checks its arguments before it builds", function()
    refuses("expected text, got nil", ctx, "program")
    refuses("did you mean 'defines'?", ctx, "program", "", { define = {} })
    refuses("expected names as keys", ctx, "program", "", { defines = { "N=4" } })
    refuses(
      "define N: expected a number, a string or a boolean, got a table",
      ctx,
      "program",
      "",
      { defines = { N = {} } }
    )
    refuses("expected a string of compiler flags", ctx, "program", "", { options = { "-w" } })
    refuses("expected what cl.struct returns", ctx, "program", "", { structs = { "Point" } })
    refuses("include: expected folders", ctx, "program", "", { include = 1 })
    fixture.raises("write ':' and not '.'", ctx.program, "")
  end)

  it("suggests the kernel that was meant", function()
    refuses("unknown kernel 'saxy'; did you mean 'saxpy'?", shared, "kernel", "saxy")
    refuses("expected one of saxpy, add", shared, "kernel", "transpose")
    refuses("there is none", ctx:program "", "kernel", "main")
    assert.is_string(shared.log)
  end)
end)

describe("headers that each include all earlier ones", function()
  local function library(guard)
    local folder = support.folder()
    for number = 1, 40 do
      local lines = {}
      for earlier = number - 1, 1, -1 do
        lines[#lines + 1] = ('#include "%d.h"'):format(earlier)
      end
      lines[#lines + 1] = ("enum { N%d = %s + 2 };"):format(number, number > 1 and "N" .. number - 1 or 0)
      support.write(
        ("%s/%d.h"):format(folder, number),
        guard:gsub("@", number):format(table.concat(lines, "\n"))
      )
    end
    return { include = folder }
  end
  local USER = '#if 0\n#include "3.h"\n#endif\n#include "40.h"\nkernel void k(global int *x) { *x = N40; }'

  it("build with #pragma once, also after an include that is switched off", function()
    local context <close> = cl.context()
    local x = context:buffer("int", 1)
    context:program(USER, library "#pragma once\n%s"):kernel("k"):enqueue(1, x)
    assert.are.equal(80, x:read()[1])
  end)

  it("are refused with guards of their own, which would take 2^39 copies", function()
    local context <close> = cl.context()
    support.assert_raises(function()
      context:program(USER, library "#ifndef H@\n#define H@\n%s\n#endif")
    end, "limit of 200000 lines", "#pragma once")
  end)
end)
