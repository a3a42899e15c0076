-- The limits of docs/limits.md.
local support = require "support"

local MIB = 1 << 20
-- The driver reserves address space for each thread, so their number is fixed. A sanitizer reserves terabytes.
local FEW_THREADS = { POCL_MAX_PTHREAD_COUNT = 2, POCL_CPU_MAX_CU_COUNT = 2, MALLOC_ARENA_MAX = 2 }
local CAP_KIB = not os.getenv "ASAN_OPTIONS" and support.is_pocl() and 1536 << 10 or "$(ulimit -v)"

local function run_capped(words, files)
  local folder = support.folder()
  for name, make in pairs(files or {}) do
    support.write(folder .. "/" .. name, make())
  end
  local script = ('ulimit -v %s && exec "$@"'):format(CAP_KIB)
  return support.run(
    { "sh", "-c", script, "sh", support.executable, table.unpack(words) },
    { folder = folder, env = FEW_THREADS, timeout = 60 }
  )
end

local function filled(piece, count, head)
  return function()
    return (head or "") .. piece:rep(count)
  end
end

local function words_of(line)
  local words = {}
  for word in line:gmatch "%S+" do
    words[#words + 1] = word
  end
  return words
end

local GRAMMAR = filled("S -> S S | 'a'\n", 1)
local HUGE_NPY = "\x93NUMPY\1\0"
  .. ("<s2"):pack "{'descr': '<f4', 'fortran_order': False, 'shape': (4000, 4000, 4000), }"
local HUGE_MHA = "NDims = 3\nDimSize = 4000 4000 4000\nElementType = MET_SHORT\nCompressedData = True\n"
  .. "ElementDataFile = LOCAL\n"
local LONG_MHA = "NDims = 3\nDimSize = 1048577 2 2\nElementType = MET_UCHAR\nAnatomicalOrientation = RAI\n"
  .. "ElementDataFile = LOCAL\n"

-- The command, its status, a part of its message, and its files.
-- stylua: ignore
local COMMANDS = {
  { "raycast --size 65537x1", 2, "65536" },
  { "raycast --size 30000x30000", 2, "268435456" },
  { "raycast --frames 100001", 2, "100000" },
  { "raycast --step 0.0001", 2, "0.001" },
  { "raycast v.mha", 1, "1048576", { ["v.mha"] = filled("abcd", MIB + 1, LONG_MHA) } },
  { "raycast v.npy", 1, "v.npy", { ["v.npy"] = filled(HUGE_NPY, 1) } },
  { "raycast v.mha", 1, "v.mha", { ["v.mha"] = filled(HUGE_MHA, 1) } },
  { "raycast --transfer t", 1, "limit of 8388608 bytes", { t = filled("\n", 8 * MIB + 1) } },
  { "raycast --transfer t", 1, "limit of 65536", { t = filled("0 0 0 0 0\n", 65537) } },
  { "raycast --transfer t.json", 1, "more than 32 deep", { ["t.json"] = filled("[", MIB) } },
  { "cyk g s", 1, "limit of 33554432 bytes", { g = filled(("\n"):rep(MIB), 33), s = filled("a", 1) } },
  { "cyk g s", 1, "limit of 16777216 bytes", { g = GRAMMAR, s = filled("a ", 9 * MIB) } },
  { "cyk g s", 1, "200000 tokens", { g = GRAMMAR, s = filled("a ", 200000) } },
  { "cyk g s --table", 1, "500", { g = GRAMMAR, s = filled("a ", 501) } },
  { "cyk --memory 32769", 2, "32768" },
  { "knapsack k", 1, "limit of 67108864 bytes", { k = filled(("1 1\n"):rep(MIB), 17) } },
  { "knapsack k", 1, "limit of 2^62", { k = filled("999999999999999999 1\n", 5, "5 3\n") } },
  { "knapsack k", 1, "limit of 1000000", { k = filled("1 1\n", 1, "999999999999 3\n") } },
  { "knapsack k", 1, "the file ends here", { k = filled("1 1\n", 1, "1000000 3\n") } },
  { "knapsack --sizes 100001", 2, "100000" },
  { "miner --work 281474976710656", 2, "work" },
}

-- A script, and a part of its message.
-- stylua: ignore
local SCRIPTS = {
  { 'cl.context():buffer("uchar", 1 << 44)', "17592186044416" },
  { 'cl.array("uchar", 1 << 40)', "memory" },
  { 'require("clengine.algorithms").histogram(cl.context():buffer("int", 4), { bins = (1 << 20) + 1 })', "1048576" },
  { 'local t = cl.array("int", 1001):totable() require("clengine.tune").sweep { sizes = t, groups = t }', "limit of 1000000" },
  { 'require("clengine.tune").sweep { sizes = cl.array("int", 1000001):totable() }', "limit of 1000000" },
  { 'require("clengine.chart").line("c.png", { { n = 1 } }, { x = "n", y = "n", size = { 16385, 200 } })', "16384" },
  { 'require("clengine.npy").save("a.npy", cl.array("int", 1), cl.array("int", 65):fill(1):totable())', "limit of 64" },
}

local MPI_COMMANDS = {
  { { "pingpong", "--upper", "1073741825" }, 2, "1073741824" },
  {
    { "-e", 'local t = {} for _ = 1, 101 do t = { t } end require("clengine.mpi").world:isend(t, 0)' },
    1,
    "100",
  },
  {
    {
      "-e",
      'local s, t = ("a"):rep(1 << 20), {} for i = 1, 2049 do t[i] = s end require("clengine.mpi").world:isend(t, 0)',
    },
    1,
    "2 GiB",
  },
}

describe("past a limit, and under a memory cap, a refusal says so:", function()
  for _, case in ipairs(COMMANDS) do
    it(("%s (%s)"):format(case[1], case[3]), function()
      support.assert_refused(run_capped(words_of(case[1]), case[4]), case[2], case[3])
    end)
  end

  for _, case in ipairs(SCRIPTS) do
    it(case[1], function()
      local result =
        run_capped { "-e", ('local cl = require "clengine" print(pcall(function() %s end))'):format(case[1]) }
      support.assert_contains(result.output, "false\t", case[2])
    end)
  end

  for _, case in ipairs(MPI_COMMANDS) do
    it(("MPI (%s)"):format(case[3]), function()
      local mpi = require "support.mpi"
      if not mpi.available then return pending(mpi.MISSING) end
      local result = run_capped(case[1])
      assert.are.equal(case[2], result.status, result.errors)
      support.assert_contains(result.errors:match "[^\n]*", case[3])
    end)
  end
end)

local ODD = [[l'été "à" $HOME `b` %d\ 100%]]
local SMALL_SWEEP = "knapsack --sizes 8,16 --groups 0 --repeats 1"

describe("paths with spaces, quotes and accents work", function()
  local folder, stem
  before_each(function()
    folder = support.folder() .. "/" .. ODD
    stem = folder .. "/" .. ODD
    support.run { "mkdir", folder }
  end)

  local function succeed(line, ...)
    local words = words_of(line)
    table.move({ ... }, 1, select("#", ...), #words + 1, words)
    local result = support.clengine(words, { folder = folder })
    assert.are.equal(0, result.status, result.errors)
    return result.output
  end

  local function assert_png(path)
    assert.are.equal("\x89PNG", (support.read(path) or ""):sub(1, 4), path)
  end

  it("for raycast", function()
    support.write(stem .. ".raw", ("\0\200"):rep(256))
    local header = "NDims = 3\nDimSize = 8 8 8\nElementType = MET_UCHAR\nElementDataFile = "
      .. ODD
      .. ".raw\n"
    local volume = support.write(stem .. ".mhd", header)
    local knots = support.write(stem .. ".txt", "0 0 0 0 0\n200 1 1 1 1\n")
    local output =
      succeed("raycast --json --size 16x16 --frames 2", volume, "--transfer", knots, "-o", stem .. ".png")
    local report = require("dkjson").decode(output)
    assert.are.same({ stem .. "_000.png", stem .. "_001.png" }, report.files)
    assert.is_true(report.samples > 0)
    assert_png(report.files[2])
  end)

  it("for cyk", function()
    local output = succeed("cyk", support.write(stem .. ".cfg", GRAMMAR()), support.write(stem, "a a\n"))
    assert.are.equal("1: accepted\n", output)
  end)

  it("for knapsack", function()
    support.assert_contains(succeed("knapsack", support.write(stem, "2 5\n3 4\n7 5\n")), stem .. ": value 7")
    succeed(SMALL_SWEEP, "-o", stem .. ".txt")
    assert.is_true(#support.read(stem .. ".txt") > 0 and #support.read(stem .. ".csv") > 0)
    assert_png(stem .. ".png")
  end)

  it("for pingpong", function()
    local mpi = require "support.mpi"
    if not mpi.available then return pending(mpi.MISSING) end
    succeed("pingpong --upper 4 --repeats 2 -o", stem .. ".out")
    assert.is_true(#support.read(stem .. ".out") > 0)
    assert_png(stem .. "_latency.png")
  end)

  it("for a script and the kernel that it includes", function()
    support.write(folder .. "/k.h", "kernel void k() {}")
    support.write(stem .. ".cl", '#include "k.h"')
    local source = 'print(require("clengine").context():program_file(arg[1]):kernel("k").name)'
    assert.are.equal("k\n", succeed("", support.write(stem .. ".lua", source), stem .. ".cl"))
  end)
end)
