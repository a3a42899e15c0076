-- What every shipped command promises alike, in each of its jobs.
local json = require "dkjson"
local mpi = require "support.mpi"
local support = require "support"

local items = support.write(support.folder() .. "/items.txt", "3 10\n5 4\n4 6\n3 5\n")
local BLOCK = { "--address", "kexample00", "--block", "000000000000", "--work", (1 << 48) - 1 }

local JOBS = {
  { "raycast", "--size", "16x16" },
  { "raycast", "--info" },
  { "cyk" },
  { "knapsack", items },
  { "knapsack", "--sizes", "20", "--groups", "0", "--repeats", "1" },
  { "miner", table.unpack(BLOCK) },
  { "miner", "--benchmark", "0.1" },
  { "miner", "--verify", "00", needs_no_device = true, table.unpack(BLOCK) },
  { "pingpong", "--mode", "device", "-u", "4", "-n", "2", "--no-chart" },
}

local function with(job, ...)
  return table.move({ ... }, 1, select("#", ...), #job + 1, { table.unpack(job) })
end

local function only_object(result)
  assert.are.same({ 0, "" }, { result.status, result.errors })
  local report, after = json.decode(result.output)
  assert.are.same({ "{", "\n" }, { result.output:sub(1, 1), result.output:sub(after) })
  return report
end

describe("every shipped script", function()
  local listing = support.run({ "ls", support.root .. "/scripts" }).output
  for name in listing:gmatch "([^\n]+)%.lua" do
    it(name .. " has a job here, and explains itself and a wrong flag", function()
      local has_job = false
      for _, job in ipairs(JOBS) do
        has_job = has_job or job[1] == name
      end
      assert.is_true(has_job)
      local help = support.clengine { name, "--help" }
      assert.are.equal(0, help.status)
      support.assert_contains(help.output, "Usage: ", "Examples:\n   ", "clengine " .. name)
      if help.output:find "%-%-help%-all" then help = support.clengine { name, "--help-all" } end
      support.assert_contains(help.output, "--device", "--json")
      support.assert_refused(support.clengine { name, "--jsno" }, 2, name .. ": ", "'--json'", "--help")
    end)
  end
end)

for _, job in ipairs(JOBS) do
  describe(table.concat(job, " "):gsub("/%S*/", ""), function()
    it("prints one JSON object, with a share for each rank under mpirun", function()
      if job[1] ~= "pingpong" then
        assert.is_nil(only_object(support.clengine(with(job, "--json"))).shares)
      end
      if not mpi.available then return pending(mpi.MISSING) end
      local shares = only_object(mpi.clengine(2, with(job, "--json"))).shares
      assert.are.equal(2, #shares)
      assert.is_true(shares[1] + shares[2] > 0)
    end)

    if not job.needs_no_device and (job[1] ~= "pingpong" or mpi.available) then
      it("fails in one line that lists the devices, if --device matches none", function()
        local result = support.clengine(with(job, "--device", "abacus", "--json"))
        support.assert_refused(result, 1, job[1] .. ": ", 'no device matches "abacus"')
        assert.are.equal("", result.output)
      end)
    end
  end)
end

describe("an output in /dev", function()
  for _, job in ipairs { JOBS[1], JOBS[5], mpi.available and { "pingpong", "-u", "4", "-n", "2" } or nil } do
    it("gets no file beside it from " .. job[1], function()
      assert.are.same(
        { "/dev/null" },
        only_object(support.clengine(with(job, "-o", "/dev/null", "--json"))).files
      )
    end)
  end
end)

describe("a warning", function()
  for text, job in pairs {
    ["no probabilities"] = { "cyk", "--best" },
    ["the picture is empty"] = with(JOBS[1], "--range", "5000,6000"),
  } do
    it("is in the JSON of " .. job[1] .. " too", function()
      local result = support.clengine(with(job, "--json"))
      support.assert_refused(result, 0, job[1] .. ": warning: ", text)
      support.assert_contains(json.decode(result.output).warnings[1], text)
    end)
  end
end)
