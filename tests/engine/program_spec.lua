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

describe("#include MACRO", function()
  local folder = support.folder()
  for name, value in pairs { ["one.h"] = 1, ["two.h"] = 2, ["step.h"] = 3 } do
    support.write(folder .. "/" .. name, "#define VALUE " .. value)
  end
  support.write(folder .. "/choice.h", '#pragma once\n#define HEADER "two.h"\n')
  local SPELL = "#define QUOTE(x) #x\n#define NAME(x) QUOTE(x.h)\n"

  local function build(opening, options)
    options = options or {}
    options.include = folder
    return ctx:program(opening .. "\nkernel void answer(global int *out) { *out = VALUE; }", options)
  end

  for name, case in pairs {
    ["from the source"] = { 1, '#define HEADER "one.h"\n#include HEADER // why' },
    ["from defines"] = { 2, "#include HEADER", { defines = { HEADER = "<two.h>" } } },
    ["from a flag"] = { 1, SPELL .. "#include NAME(STEM)", { options = "-D STEM=one" } },
    ["from another header"] = { 2, '#include "choice.h"\n#include \\\n HEADER /* a\n b */' },
    ["named like a built-in"] = { 3, SPELL .. "#include NAME(step)" },
    ["by the branch that the driver takes"] = {
      2,
      '#ifndef __OPENCL_VERSION__\n#define H "one.h"\n#include H\n#else\n#define H "two.h"\n/*\n#undef H\n*/\n#include H\n#endif',
    },
  } do
    it("searches the include folders for a name " .. name, function()
      holds({ case[1] }, answer(build(case[2], case[3]), "int", 1))
    end)
  end

  it("sees an edit to the header", function()
    for value = 5, 6 do
      support.write(folder .. "/edited.h", "#define VALUE " .. value)
      holds({ value }, answer(build '#define H "edited.h"\n#include H', "int", 1))
    end
  end)

  it("keeps the lines of a failed build", function()
    fixture.raises("mine:3:", build, '#define H "one.h"\n#include H\nwrong', { name = "mine" })
    fixture.raises({ "mine:2:", "absent.h" }, build, '#define H "absent.h"\n#include H', { name = "mine" })
    fixture.raises("mine:1:", build, "#include UNDEFINED", { name = "mine" })
  end)
end)

describe("a name that a built-in function also has", function()
  cl.struct("cross", { { "a", "int" }, { "b", "int" } })
  local program = ctx:program([[
    struct cross { int a, b; };
    kernel void mix(global int *out, int length, struct cross min) { *out = length * min.a + min.b; }
    kernel void _cl_mine(int _cl_own) {}]])

  it("serves for a kernel, a parameter and a struct", function()
    local kernel, out = program:kernel "mix", ctx:buffer("int", 1)
    kernel:set({ out = out, length = 5, min = { a = 3, b = 2 } }):enqueue(1)
    holds({ 17 }, out)
    assert.are.equal("kernel mix(int* out, int length, struct cross min)", tostring(kernel))
    assert.are.same({ "mix", "_cl_mine" }, program.kernel_names)
    assert.are.equal("kernel _cl_mine(int _cl_own)", tostring(program:kernel "_cl_mine"))
  end)

  it("is spelt so in messages", function()
    refuses("'mix'", program, "kernel", "mixx")
    refuses("'hypot'", ctx, "program", "kernel void k(global float *x) { *x = hypot(*x); }")
  end)

  it("may also be spelt as PoCL does", function()
    if not support.is_pocl() then return pending "only PoCL renames" end
    assert.are.equal("mix", program:kernel("_cl_mix"):set("_cl_length", 1).name)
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
