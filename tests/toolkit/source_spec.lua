local cl = require "clengine"
local support = require "support"

-- Writes the files into a new folder with the subfolders a and b, builds main.cl, and returns its kernel's answer.
local function answer(files)
  local folder = support.folder()
  support.run({ "mkdir", "a", "b" }, { folder = folder })
  for name, contents in pairs(files) do
    support.write(folder .. "/" .. name, contents)
  end
  local ctx <close> = cl.context()
  local out = ctx:buffer("int", 1)
  ctx:program_file(folder .. "/main.cl"):kernel("answer"):enqueue(1, out)
  return out:read()[1]
end

local KERNEL = "kernel void answer(global int *out) { *out = A + B; }\n"

describe("a kernel's headers", function()
  it("are told apart when they have one name and one length", function()
    local files = {
      ["main.cl"] = '#include "a/x.h"\n#include "b/x.h"\n#include "b/../a/x.h"\n' .. KERNEL,
      ["a/x.h"] = "#pragma once\nenum { A = 1 };\n",
      ["b/x.h"] = "#pragma once\nenum { B = 2 };\n",
    }
    assert.are.equal(3, answer(files))
  end)

  it("may include each other from different folders", function()
    local files = {
      ["main.cl"] = '#include "a/x.h"\n' .. KERNEL,
      ["a/x.h"] = '#ifndef X\n#define X\n#include "../b/y.h"\nenum { A = 1 };\n#endif\n',
      ["b/y.h"] = '#pragma once\n#include "../a/x.h"\nenum { B = 2 };\n',
    }
    assert.are.equal(3, answer(files))
  end)

  it("are repeated if a comment alone speaks of #pragma once", function()
    local files = {
      ["main.cl"] = '#define NAME A\n#include "x.h"\n#undef NAME\n#define NAME B\n#include "x.h"\n' .. KERNEL,
      ["x.h"] = "// This has no #pragma once.\nenum { NAME = 2 };\n",
    }
    assert.are.equal(4, answer(files))
  end)

  it(
    "are refused by name for a no-break space, as pasting from a page leaves, unless the driver takes it",
    function()
      local built, outcome = pcall(
        answer,
        { ["main.cl"] = '#include "x.h"\n' .. KERNEL, ["x.h"] = "enum\u{A0}{ A = 1,\u{A0}B = 2 };\n" }
      )
      if built then return assert.are.equal(3, outcome) end
      support.assert_contains(outcome, "no-break space", "x.h:1:")
    end
  )

  it("mean the same however they were saved", function()
    local files = {
      ["main.cl"] = '\xEF\xBB\xBF#include\t"x.h"\r\n\r\n\t#\tinclude "x.h"\r\n#include "y.h"\r\n' .. KERNEL,
      ["x.h"] = "\xEF\xBB\xBF#pragma\tonce\r\nenum { ONE = 1 };\r\n#define A \\\r\n\tONE",
      ["y.h"] = "// Old line ends\r#define B 2 // and none at the end",
    }
    assert.are.equal(3, answer(files))
  end)
end)
