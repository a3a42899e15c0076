--- What --record keeps of each benchmark, in tests/bench/results/NAME.json: its cases' latest rows.
local cl = require "clengine"
local errors = require "clengine.errors"
local json = require "clengine.json"
local shell = require "clengine.shell"
local text = require "clengine.text"

local results = {}

local VERSION = 1

---@class bench.CaseResult
---@field name string
---@field machine string
---@field versions table<string, string> the peers'
---@field rounds integer
---@field measures (bench.Comparison|bench.Limit)[]

---@param root string
---@param name string
---@return string
local function path_of(root, name)
  return ("%s/tests/bench/results/%s.json"):format(root, name)
end

--- The benchmarks that have a record, in order.
---@param root string
---@return string[]
function results.names(root)
  local listing <close> = assert(io.popen("ls " .. shell.quote(root .. "/tests/bench/results")))
  local names = {}
  for file in listing:lines() do
    names[#names + 1] = file:match "^(.+)%.json$"
  end
  return names
end

---@param root string the checkout
---@param name string the benchmark's
---@return bench.CaseResult[]
function results.read(root, name)
  local path = path_of(root, name)
  local file <close> = io.open(path)
  if not file then return {} end
  local stored = json.decode(text.read(path), false) -- null is the time of a run with no answer
  if type(stored) ~= "table" or stored.version ~= VERSION then
    errors.raise("%s is no record of version %d; delete it and record again", path, VERSION)
  end
  for _, case in ipairs(stored.cases) do
    for _, measure in ipairs(case.measures) do
      for contender, figure in pairs(measure.figures or {}) do
        measure.figures[contender] = figure or math.huge
      end
    end
  end
  return stored.cases
end

--- Stores the cases that were just run. Of the rest, those that still exist keep their rows.
---@param root string
---@param benchmark bench.Benchmark
---@param fresh table<string, bench.CaseResult> by name
function results.update(root, benchmark, fresh)
  local kept, cases = {}, {}
  for _, case in ipairs(results.read(root, benchmark.name)) do
    kept[case.name] = case
  end
  for _, case in ipairs(benchmark.cases) do
    local result = fresh[case.name] or kept[case.name]
    cases[#cases + 1] = result and json.encode(result)
  end
  cl.write_file(
    path_of(root, benchmark.name),
    ('{"version":%d,"cases":[\n%s\n]}\n'):format(VERSION, table.concat(cases, ",\n"))
  )
end

return results
