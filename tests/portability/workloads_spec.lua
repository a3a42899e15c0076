-- Each command, on a tiny input, gives the same answer on a GPU's path and limits and on an old CPU, and is clean
-- under Oclgrind. With --full, that is at every width, and the cases between them launch every kernel.
local json = require "dkjson"
local nifti = require "support.nifti"
local support = require "support"

local folder = support.folder()
local scan, labels, values, marks = folder .. "/scan.nii", folder .. "/labels.nii", {}, {}
for index = 0, 9 * 7 * 5 - 1 do
  values[index + 1] = math.max(
    0,
    250 - 12 * ((index % 9 - 4) ^ 2 + (index // 9 % 7 - 3) ^ 2 + (index // 63 - 2) ^ 2)
  ) // 1
  marks[index + 1] = values[index + 1] > 200 and 1 or 0
end
nifti.write(scan, { dims = { 9, 7, 5 }, type = "uchar", values = values })
nifti.write(labels, { dims = { 9, 7, 5 }, type = "uchar", values = marks })
local colour = nifti.write(folder .. "/colour.nii", { dims = { 3, 5, 7 }, type = "rgb", values = values })
local holed = nifti.write(
  folder .. "/holed.nii",
  { dims = { 2, 2, 2 }, type = "float", values = { 1e30, 1, 2, 3, 4, 5, 6, 7 } }
)
local grammar = support.write(
  folder .. "/sums.pcfg",
  "E -> E '+' E [0.3] | '(' E ')' [0.1] | N [0.6]\nN -> '1' [0.5] | '2' [0.5]\n"
)
local sentences = support.write(folder .. "/sums.txt", "1 + ( 2 + 1 ) + 2\n1 + + 2\n")
local items = support.write(folder .. "/items.txt", "6 41\n19 13\n23 17\n11 7\n29 19\n13 11\n31 23\n")
-- No two subsets weigh the same and none fills the capacity, so the list of states outgrows a work-group's tile.
local subsets = { "13 16383\n1 16001\n" }
for bit = 1, 12 do
  subsets[#subsets + 1] = ("%d %d\n"):format(2048 + (1 << bit), 2048 + (1 << bit))
end
local subset_sum = support.write(folder .. "/subsets.txt", table.concat(subsets))
local launched = support.write(folder .. "/launched", "")
local WATCH = ("dofile %q"):format(support.root .. "/tests/portability/watch.lua")

-- Sample counts depend on the width, so a picture's answer is its window. Choosing a step takes several frames, which
-- is a minute in Oclgrind.
local function raycast(...)
  return {
    words = { "raycast", scan, "--size", "12x10", "--step", "1", ... },
    answer = function(report)
      return { report.window, report.samples > 0 }
    end,
  }
end

local function with_results(...)
  return {
    words = { ... },
    answer = function(report)
      local answers = {}
      for position, result in ipairs(report.results) do
        answers[position] = {
          result.accepted,
          result.count,
          result.log2p and ("%.4f"):format(result.log2p),
          result.value,
          result.log2_inside and ("%.4f"):format(result.log2_inside),
          result.trees and result.trees[#result.trees].tree,
        }
      end
      return answers
    end,
  }
end

local function with_field(name, ...)
  return {
    words = { ... },
    answer = function(report)
      return assert(report[name])
    end,
  }
end

-- A script that checks itself, or prints what it found.
local function script(path, ...)
  return { words = { support.root .. "/tests/" .. path, ... } }
end

local QUICK = {
  raycast("--preset", "surface", "--distance", "25"),
  with_results("cyk", grammar, sentences, "--count", "--best"),
  with_results("knapsack", items, "--method", "dense"),
  with_field("nonce", "miner", "--work", 1 << 46, "--base", 9),
  script("portability/tour.lua", 2101),
}
local SLOW = {
  { words = { "raycast", scan, "--size", "12x10" }, answer = raycast().answer },
  { words = { "raycast", colour, "--size", "12x10", "--step", "1" }, answer = raycast().answer },
  raycast("--no-shading", "--clip", "0,0,0,4,4,4", "--cut"),
  raycast("--light", "9,9,9", "--sampling", "nearest"),
  raycast("--mode", "maximum", "--supersample", "2", "--marker"),
  raycast("--mode", "average"),
  raycast("--mode", "isosurface", "--downsample", "2"),
  raycast("--labels", labels),
  raycast(
    "--labels",
    labels,
    "--overlay",
    holed,
    "--sampling",
    "cubic",
    "--panels",
    "3d,z=2",
    "--no-annotation"
  ),
  with_results("cyk", grammar, sentences),
  with_results("cyk", grammar, sentences, "--count", "--best", "--schedule", "rows"),
  with_results("knapsack", items, "--method", "sparse"),
  with_results("knapsack", subset_sum, "--method", "sparse"),
  with_results("cyk", grammar, sentences, "--schedule", "rows"),
  with_results("cyk", grammar, sentences, "--schedule", "sentences"),
  with_results("cyk", grammar, sentences, "--count", "--best", "--schedule", "sentences"),
  with_results("cyk", grammar, sentences, "--nbest", "3", "--inside"),
  with_results("knapsack", items, "--method", "whole"),
  with_field("mean", "raycast", scan, "--info"),
  script "portability/phantom.lua",
  script "portability/floats.lua",
  script "tensor/algebra.lua",
  script "portability/tensors.lua",
  script "portability/searches.lua",
}

local function answer(case, options, ...)
  local words = { ... }
  table.move(case.words, 1, #case.words, #words + 1, words)
  table.insert(words, "--json")
  local result = support.clengine(words, options)
  assert.are.same(
    { 0, "" },
    { result.status, (result.errors:gsub("^clengine: %-%-check found no [^\n]*\n$", "")) }
  )
  return case.answer and case.answer(json.decode(result.output)) or result.output
end

for _, cases in ipairs { QUICK, support.full and SLOW or {} } do
  for _, case in ipairs(cases) do
    describe(table.concat(case.words, " "):gsub("/%S*/", ""), function()
      local expected
      setup(function()
        expected = answer(case)
      end)

      it("runs within a small GPU's limits, with no argument information", function()
        assert.are.same(expected, answer(case, { env = support.acting_driver "gpu small no-arg-info" }))
      end)

      it("runs on a GPU whose kernels allow smaller work-groups than the device", function()
        assert.are.same(expected, answer(case, { env = support.acting_driver "gpu registers" }))
      end)

      it("runs in silence on a CPU with the narrowest registers", function()
        if not support.is_pocl() then return pending "only PoCL builds for another CPU" end
        assert.are.same(
          expected,
          answer(case, { env = { POCL_KERNELLIB_NAME = "sse2", CLENGINE_WIDTH = 4 } })
        )
      end)

      for _, width in ipairs(support.full and support.widths or { 1, 8 }) do
        it("is clean under Oclgrind at width " .. width, function()
          assert.are.same(
            expected,
            answer(case, { env = { CLENGINE_WIDTH = width, LAUNCHED = launched } }, "--check", "-e", WATCH)
          )
        end)
      end
    end)
  end
end

it("has launched every shipped kernel under Oclgrind", function()
  if not support.full then return pending "only with --full" end
  -- The miner's probe.cl is x86 assembly, which Oclgrind cannot run.
  local sources = support.run({
    "grep",
    "-rh",
    "--exclude-dir=selftest",
    "--exclude=probe.cl",
    "",
    support.root .. "/kernels",
  }).output
  local names, missing, count = "\n" .. support.read(launched), {}, 0
  for qualifier, name in sources:gmatch "\n([%w_]+)[^\n;]- void ([%w_]+)%(" do
    if qualifier:lower():find "kernel$" then
      count = count + 1
      if not names:find("\n" .. name .. "\n") then missing[#missing + 1] = name end
    end
  end
  assert.is_true(count > 30)
  assert.are.same({}, missing)
end)
