-- Whatever stops a write, earlier results stay whole, nothing else is left behind, and one line says what happened.
local json = require "dkjson"
local mpi = require "support.mpi"
local support = require "support"

local SHIM = support.compile "disk_shim"
local EARLIER, FULL, KILLED = "earlier", "No space left on device", 128 + 9
local KNAPSACK = "knapsack --sizes 8,16 --groups 0 --repeats 1"

local function command(line)
  local words = { support.executable }
  for word in line:gmatch "%S+" do
    words[#words + 1] = word
  end
  return words
end

local function script(code)
  return { support.executable, "-e", code }
end

local function in_shell(line, words)
  return { "sh", "-c", line, "sh", table.unpack(words) }
end

-- A command replaces a file that the user did not name only if that starts as its own do.
local CHART_START = "\x89PNG\r\n\26\n" .. string.pack(">I4c4I4I4c13c4", 13, "IHDR", 960, 600, "", "bKGD")
local OWN_STARTS = {
  ["k.csv"] = "index,device,device_index,size,group,status,",
  ["k.png"] = CHART_START,
  ["np_latency.png"] = CHART_START,
  ["np_bandwidth.png"] = CHART_START,
}

local function earlier(name)
  return (OWN_STARTS[name] or "") .. EARLIER
end

local function folder_with(names)
  local folder = support.folder()
  for _, name in ipairs(names) do
    support.write(folder .. "/" .. name, earlier(name))
  end
  return folder
end

local function listing(folder)
  return support.run({ "ls", "-A", folder }).output
end

-- The variables under which a fault of disk_shim.c strikes a folder's nth write.
local function faulty(fault, folder, nth)
  local real_folder = support.run({ "realpath", folder }).output:match "[^\n]+"
  return { LD_PRELOAD = SHIM, DISK = fault, DISK_FOLDER = real_folder, DISK_WRITE = nth }
end

local function run_with_fault(words, fault, folder, nth)
  return support.run(words, { folder = folder, env = faulty(fault, folder, nth) })
end

local CHART = 'require("clengine.chart").line("c.svg", { { n = 1 }, { n = 2 } }, { x = "n", y = "n" })'
local SWEEP = [[require("clengine.tune").sweep { sizes = { 1, 2 }, %s, setup = function(_, config)
  io.write(config.size):flush()
  return { run = function() return config.size end, fields = { padding = ("x"):rep(5000) } }
end }]]

-- Each writes its files in this order, with one write for each. What a whole one ends with tells it from a half.
local PNG, JPEG = "IEND\xAEB`\x82$", "\xFF\xD9$"
-- stylua: ignore
local WRITERS = {
  { "a picture", command "raycast --size 16x16 -o p.jpg", { "p.jpg" }, { JPEG } },
  { "frames", command "raycast --size 16x16 --frames 2 -o f.png", { "f_000.png", "f_001.png" }, { PNG, PNG } },
  { "knapsack's report", command(KNAPSACK .. " -o k.txt"), { "k.txt", "k.csv", "k.png" }, { "\n$", "\n2,[^\n]*\n$", PNG } },
  { "pingpong's results", command "pingpong --upper 4 --repeats 2 -o np.out", { "np.out", "np_latency.png", "np_bandwidth.png" },
    { "\n +4 [^\n]*\n$", PNG, PNG }, needs_mpi = true },
  { "a sweep's rows", script(SWEEP:format 'output = { "r.csv", "r.json" }'), { "r.csv", "r.json" }, { "\n2,.*x\n$", "}\n$" } },
  { "a chart", script(CHART), { "c.svg" }, { "</svg>%s*$" } },
  { "a chart's data", { "env", "PATH=/nowhere", table.unpack(script(CHART)) }, { "c.svg.csv" }, { "\n2,2\n$" } },
  { "a trace", command "--trace t.json -e print()", { "t.json" }, { "%]}\n$" } },
  { "a NumPy file", script 'require("clengine.npy").save("a.npy", require("clengine").array("char", "whole"))', { "a.npy" }, { "whole$" } },
}

for _, writer in ipairs(WRITERS) do
  local title, words, names, endings = table.unpack(writer)

  local function assert_refused(result, ...)
    -- A trace comes after the profile, and a script's error has a traceback.
    result.errors =
      result.errors:gsub("^Profile: [^\n]*\n", ""):gsub("stack traceback:\n\t%(command line%).*", "")
    support.assert_refused(result, 1, ...)
  end

  local function stop_each_write(fault, check)
    for nth, stopped in ipairs(names) do
      local folder = folder_with(names)
      local before = listing(folder)
      check(run_with_fault(words, fault, folder, nth), stopped)
      assert.are.equal(before, listing(folder))
      for position, name in ipairs(names) do
        local contents = support.read(folder .. "/" .. name)
        assert.is_truthy(
          position < nth and contents:find(endings[position]) or position >= nth and contents == earlier(name),
          name
        )
      end
    end
  end

  describe("writing " .. title, function()
    if writer.needs_mpi and not mpi.available then return pending(mpi.MISSING) end

    it("survives a full disk", function()
      stop_each_write("full", function(result, name)
        assert_refused(result, "cannot write " .. name, FULL)
      end)
    end)

    it("survives a kill", function()
      stop_each_write("kill", function(result)
        assert.are.equal(KILLED, result.status, result.errors)
      end)
    end)

    it("survives an unwritable folder", function()
      local folder = folder_with(names)
      -- Root may write anywhere until it gives up that capability.
      local line = 'chmod a-w . * && if [ -w . ]; then set -- setpriv --bounding-set=-dac_override "$@"; fi; '
        .. '"$@"; status=$?; chmod u+w .; exit $status'
      assert_refused(support.run(in_shell(line, words), { folder = folder }), names[1], "Permission denied")
      assert.are.equal(EARLIER, support.read(folder .. "/" .. names[1]))
    end)
  end)
end

describe("cl.write_file", function()
  local function writing(path)
    return script(("require('clengine').write_file(%q, ('x'):rep(1 << 20))"):format(path))
  end

  local function assert_kept(result, folder, cause)
    assert.are.same({ 1, "f\n", EARLIER }, { result.status, listing(folder), support.read(folder .. "/f") })
    support.assert_contains(result.errors, "cannot write f: " .. cause)
  end

  it("leaves no new file that is not whole", function()
    for _, fault in ipairs { "full", "kill", "full named" } do
      local folder = support.folder()
      assert.are_not.equal(0, run_with_fault(writing "f", fault, folder, 1).status)
      assert.are.equal("", listing(folder))
    end
  end)

  it("notices a disk that turns out to be full only when it is flushed", function()
    for _, fault in ipairs { "late", "late named" } do
      local folder = folder_with { "f" }
      assert_kept(run_with_fault(writing "f", fault, folder), folder, FULL)
    end
  end)

  it("names a limit on a file's size, rather than die of its signal", function()
    local folder = folder_with { "f" }
    assert_kept(
      support.run(in_shell('ulimit -f 8; exec "$@"', writing "f"), { folder = folder }),
      folder,
      "File too large"
    )
  end)

  it("keeps a file whole where its draft needs a name", function()
    local folder = folder_with { "f" }
    assert.are.equal(KILLED, run_with_fault(writing "f", "kill named", folder, 1).status)
    assert.matches("^%.clengine%-%d+%-0%.part\n$", (listing(folder):gsub("%f[^\n%z]f\n", "")))
    assert.are.equal(EARLIER, support.read(folder .. "/f"))
    assert.are.equal(0, run_with_fault(writing "f", "named", folder).status)
    assert.are.equal(1 << 20, #support.read(folder .. "/f"))
  end)

  it("names a pipe whose reader has gone", function()
    local result = support.run(in_shell('mkfifo pipe; head -c 1 pipe & exec "$@"', writing "pipe"))
    assert.are.equal(1, result.status)
    support.assert_contains(result.errors, "cannot write pipe: Broken pipe")
  end)

  it("adds to a file that standard output goes to", function()
    local folder = folder_with { "f" }
    local words = script 'io.write " 1" require("clengine").write_file("/dev/stdout", " 2") io.write " 3"'
    support.run(in_shell('exec "$@" >>f', words), { folder = folder })
    assert.are.equal("earlier 1 2 3", support.read(folder .. "/f"))
  end)
end)

describe("a sweep resumes with every row that its journal took, after", function()
  local words = script(SWEEP:format 'journal = "j", output = "../r.json"')
  -- The journal's writes are its header, and then the beginning and the row of each size.
  local LEFT_TO_RUN = { "12", "12", "12", "2", "2" }

  for fault, title in pairs { full = "a full disk", kill = "a kill" } do
    it(title, function()
      for nth, left in ipairs(LEFT_TO_RUN) do
        local folder = support.folder() .. "/disk"
        support.run { "mkdir", folder }
        local stopped = run_with_fault(words, fault, folder, nth)
        assert.are.equal(fault == "kill" and KILLED or 1, stopped.status)
        if fault == "full" then support.assert_contains(stopped.errors, "cannot write j: " .. FULL) end

        local resumed = support.run(words, { folder = folder })
        assert.are.same({ 0, left, "" }, { resumed.status, resumed.output, listing(folder) })
        local rows = json.decode(support.read(folder .. "/../r.json")).rows
        assert.are.same({ 2, 1, 2 }, { #rows, rows[1].seconds, rows[2].seconds })
      end
    end)
  end

  it("a power cut that left zeros at its end", function()
    local folder = support.folder()
    local in_folder = script(SWEEP:format 'journal = "j"')
    run_with_fault(in_folder, "kill", folder, 5)
    support.write(folder .. "/j", support.read(folder .. "/j") .. ("\0"):rep(512))
    assert.are.same({ status = 0, output = "2", errors = "" }, support.run(in_folder, { folder = folder }))
  end)
end)

describe("a helper program", function()
  -- Runs a command whose helper program is a shell script, and returns the result and its folder.
  local function with_helper(name, body, words)
    local folder = folder_with { "c.svg" }
    support.write(folder .. "/" .. name, "#!/bin/sh\n" .. body)
    local line = ('chmod +x %s; PATH=$PWD:$PATH exec "$@"'):format(name)
    return support.run(in_shell(line, words), { folder = folder }), folder
  end

  it("that cannot write its log gives --check no verdict", function()
    local result = with_helper("cat", "/bin/cat >/dev/full", command "--check -e print()")
    assert.are.equal(1, result.status)
    support.assert_contains(result.errors, FULL, "cannot write Oclgrind's log")
  end)

  it("that is killed half-way replaces no chart", function()
    local result, folder = with_helper("gnuplot", "echo '<svg'; kill -9 $$", script(CHART))
    support.assert_contains(result.errors, "gnuplot was killed by signal 9")
    assert.are.same({ 1, EARLIER }, { result.status, support.read(folder .. "/c.svg") })
  end)
end)

describe("a build", function()
  it("points to the disk when the driver's cache finds no room", function()
    if not support.is_pocl() then return pending "only PoCL's cache can be moved" end
    local folder = support.folder()
    local env = faulty("full", folder, 1)
    env.POCL_CACHE_DIR = folder
    local result =
      support.run(script 'require("clengine").context():program "kernel void k() {}"', { env = env })
    assert.are.equal(1, result.status)
    support.assert_contains(result.errors, "the disk with its cache")
  end)

  local function with_cache(code, full_from_write)
    local folder = support.folder()
    local env = faulty("full", folder, full_from_write)
    env.POCL_CACHE_DIR = folder
    local result = support.run(in_shell('ulimit -c 0; exec "$@"', script(code)), { env = env })
    local line = ("clengine: the driver cannot write to its cache in %s: %s"):format(folder, FULL)
    return { result.status, result.errors:find(line, 1, true) ~= nil }, result.errors
  end

  it("names the cache when the compiler exits for want of room there", function()
    if not support.is_pocl() then return pending "only PoCL's cache can be moved" end
    assert.are.same({ 1, true }, with_cache('require("clengine").context():program "kernel void k() {}"', 2))
  end)

  it("names the cache after an abort only if it has no room", function()
    local abort = 'os.execute "kill -ABRT $PPID"'
    assert.are.same({ 1, true }, with_cache(abort, 1))
    assert.are.same({ 128 + 6, false }, with_cache(abort, 1 << 30))
  end)
end)

describe("the prompt", function()
  it("keeps its history, and goes on, when the disk is full", function()
    if not pcall(require, "clengine.editline") then return pending "built without libedit" end
    local folder = folder_with { "history" }
    local env = faulty("full", folder, 1)
    env.CLENGINE_HISTORY, env.TERM = folder .. "/history", "xterm"
    local terminal = support.root .. "/tests/toolkit/terminal.py"
    local words = { "/usr/bin/python3", terminal, support.executable, "> ", "6 * 7\r", "42\r\n> ", "\4" }
    local result = support.run(words, { env = env, timeout = 30 })
    support.assert_contains(result.output, "no more history is kept", FULL)
    assert.are.same({ 0, EARLIER }, { result.status, support.read(env.CLENGINE_HISTORY) })
  end)
end)

describe("standard output", function()
  local LINES = {
    "raycast --size 16x16 -o out.png",
    "cyk",
    KNAPSACK,
    "miner --work 281474976710655",
    "--devices",
    "-e print()",
  }
  LINES[#LINES + 1] = mpi.available and "pingpong --upper 4 --repeats 2 --no-chart" or nil
  local REDIRECTIONS = {
    -- The reader is gone before the command starts.
    ["Broken pipe"] = 'mkfifo pipe && exec 3<>pipe 4>pipe 3<&- && exec "$@" >&4',
    ["disk full"] = 'exec "$@" >/dev/full',
  }

  for _, line in ipairs(LINES) do
    for cause, redirection in pairs(REDIRECTIONS) do
      it(("of %s is reported as lost: %s"):format(line, cause), function()
        local folder = support.folder()
        support.write(folder .. "/out.png", "earlier IEND\xAEB`\x82")
        local result = support.run(in_shell(redirection, command(line)), { folder = folder })
        result.errors = result.errors:gsub(FULL, "disk full")
        support.assert_refused(result, 1, "standard output", cause)
        assert.matches(PNG, support.read(folder .. "/out.png"))
      end)
    end
  end
end)
