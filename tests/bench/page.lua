--- Writes the figures of docs/benchmarks.md from the recorded results.
local cl = require "clengine"
local report = require "bench.report"
local results = require "bench.results"
local text = require "clengine.text"

local page = {}

--- The comparisons that a user would choose by: a title, a benchmark, and patterns for the labels that it covers.
-- stylua: ignore
local HEADLINES = {
  { "Ray casting a head, 1024², 4 scenes", "raycast", "^Frame: ch2," },
  { "A CT of 88 million voxels, 4 scenes", "raycast", "^Frame: clinical CT, .*shaded$" },
  { "7 other volumes and sizes", "raycast", "^Frame: [^c]", "^Frame: .*²$" },
  { "A frame with shadows and ambient occlusion", "figures", "^Soft frame:" },
  { "Working out that light, after a new window", "figures", "^Change of window" },
  { "From the command to a PNG, with kernels cached", "raycast", "^First PNG" },
  { "The same for three slices with an overlay", "figures", "^Three slices" },
  { "Orbiting a head in the viewer, coarser if need be", "viewer", "^Orbit, at" },
  { "Loading TIFF, Zarr, MGH and MRC, 500 MB", "stacks", "^[^,]*$", ", [^5]*$" },
  { "Loading TIFF, Zarr and MRC, 5 GB", "stacks", "5 GB$" },
  { "A tensor formula, 8 million elements", "tensor", "^A formula" },
  { "A stencil step, 2048²", "tensor", "^A Gray" },
  { "A transposed sum, unit vectors, a summed-area table", "tensor", "^A matrix plus", "^Unit vectors", "^A summed" },
  { "The nearest of 64 centres to 100,000 points", "tensor", "^The nearest" },
  { "Softmax, standardising and sorting along an axis", "tensor", "^Softmax", "^Standardising", "^Sorting" },
  { "A matrix product, 1024²", "tensor", "^A matrix product" },
  { "An FFT, 1024²", "tensor", "^An FFT" },
  { "Loading a CSV, 200,000 rows of 20", "tensor", "^Loading a CSV" },
  { "A sum and a scan of 5 million integers", "algorithms", "^Sum$", "^Scan$" },
  { "Sorting them", "algorithms", "^Sort$" },
  { "Best parses of 5 long sentences, 13,760 rules", "cyk", "^Best trees, GUM, 5" },
  { "Counting parses, 28,851 rules", "cyk", "^Counts, CommandTalk, parsing" },
  { "The same as a whole command", "cyk", "^Counts, CommandTalk, whole" },
  { "Best parses under a grammar trained on the GUM treebank", "cyk", "^Their best trees" },
  { "Their accuracy, as labelled F1", "cyk", "^Labelled F1" },
  { "Knapsack: Jooken's hard instances, the 6 of 8 that combo solves", "knapsack", "^Jooken's instances, total" },
  { "Knapsack: kplib's 3 spanner classes", "knapsack", "^kplib Spanner" },
  { "Knapsack: kplib's 10 other classes", "knapsack", "^kplib [^S]", "^kplib S[^p]" },
  { "Mining with SHA-256", "miner", "^SHA%-256" },
  { "A queued kernel launch", "engine", "^Launch, queued" },
  { "An MPI message of 1 byte", "pingpong", "^1 byte, direct" },
  { "An MPI message of 1 MiB", "pingpong", "^1 MiB, direct" },
}

--- A bound on what any program could do, and no tool that a user could pick.
local NO_PEER = { copy = true }

--- Peers whose own name says too little, by benchmark.
local PEER_NAMES = { cyk = { C = "our plain C, one core" }, engine = { C = "OpenCL from C" } }

---@class bench.Record
---@field measures table<string, table[]> by benchmark
---@field machines table<string, string[]> the benchmarks that ran on each
---@field versions table<string, true> each peer's name and version

---@param root string
---@return bench.Record
local function read(root)
  local record = { measures = {}, machines = {}, versions = {} }
  for _, name in ipairs(results.names(root)) do
    local measures = {}
    for _, case in ipairs(results.read(root, name)) do
      table.move(case.measures, 1, #case.measures, #measures + 1, measures)
      local ran = record.machines[case.machine] or {}
      record.machines[case.machine], ran[#ran + 1] = ran, ran[#ran] ~= name and name or nil
      for peer, version in pairs(case.versions) do
        record.versions[peer .. " " .. version] = true
      end
    end
    record.measures[name] = measures
  end
  return record
end

---@param values number[]
---@param unit string?
---@return string
local function span(values, unit)
  local low, high = math.min(table.unpack(values)), math.max(table.unpack(values))
  local first = report.figure(low) ~= report.figure(high) and report.figure(low) .. " to " or ""
  return first .. report.figure(high, unit)
end

---@param ratio number
---@return string
local function rounded(ratio)
  return (ratio >= 9.95 and "%.0f" or "%.1f"):format(ratio)
end

--- From the least ratio to the greatest. A loss reads better turned around.
---@param ratios number[]
---@return string
local function lead(ratios)
  local function shown(ratio)
    return ratio < 0.95 and ("**%s times slower**"):format(rounded(1 / ratio)) or rounded(ratio)
  end
  local low, high = shown(math.min(table.unpack(ratios))), shown(math.max(table.unpack(ratios)))
  return low == high and low or low .. " to " .. high
end

--- For each label that a headline covers, the comparison with the strongest peer.
---@param headline string[]
---@param measures table[]
---@return table<string, { comparison: bench.Comparison, peer: string, ratio: number }>
local function closest_by_label(headline, measures)
  local closest = {}
  for _, measure in ipairs(measures) do
    for position = 3, measure.figures and #headline or 0 do
      local peer, ratio = report.best_peer(measure)
      local known = closest[measure.label]
      if
        measure.label:find(headline[position])
        and not NO_PEER[peer]
        and not (known and known.ratio < ratio)
      then
        closest[measure.label] = { comparison = measure, peer = peer, ratio = ratio }
      end
    end
  end
  return closest
end

---@param headline string[]
---@param measures table[]
---@return bench.Limit?
local function without_peer(headline, measures)
  for _, measure in ipairs(measures) do
    if measure.figure and measure.label:find(headline[3]) then return measure end
  end
end

---@param record bench.Record
---@return string
local function comparisons(record)
  local rows = {}
  for _, headline in ipairs(HEADLINES) do
    local ours, theirs, ratios, peers, unit = {}, {}, {}, {}, nil
    for _, found in pairs(closest_by_label(headline, record.measures[headline[2]] or {})) do
      table.insert(ours, found.comparison.figures.clengine)
      table.insert(theirs, found.comparison.figures[found.peer])
      table.insert(ratios, found.ratio)
      peers[(PEER_NAMES[headline[2]] or {})[found.peer] or found.peer], unit = true, found.comparison.unit
    end
    local alone = not ours[1] and without_peer(headline, record.measures[headline[2]] or {})
    if alone then
      rows[#rows + 1] = { headline[1], report.figure(alone.figure, alone.unit), "none was run", "" }
    elseif ours[1] then
      local peer = table.concat(report.sorted_keys(peers), ", ")
      rows[#rows + 1] = { headline[1], span(ours, unit), peer .. ": " .. span(theirs, unit), lead(ratios) }
    end
  end
  return report.table(rows, { "Job", "clengine", "Strongest peer", "Times as fast" })
end

---@param record bench.Record
---@return string
local function growth(record)
  local ratios = { time = {}, memory = {} }
  for _, measures in pairs(record.measures) do
    for _, measure in ipairs(measures) do
      if measure.growth then table.insert(ratios[measure.growth], measure.figure) end
    end
  end
  if not (ratios.time[1] and ratios.memory[1]) then return "" end
  return ("%d inputs were measured at ten times their usual size. That takes at most %s times as long, and %s times the memory.\n\n"):format(
    #ratios.time,
    rounded(math.max(table.unpack(ratios.time))),
    rounded(math.max(table.unpack(ratios.memory)))
  )
end

--- The figure that would meet a comparison's target.
---@param measure table
---@return string?
local function needed(measure)
  if not measure.figures then return nil end
  local theirs = measure.figures[(report.best_peer(measure))]
  if measure.higher_is_better then
    return "at least " .. report.figure(theirs * measure.target, measure.unit)
  end
  return "at most " .. report.figure(theirs / measure.target, measure.unit)
end

---@param record bench.Record
---@return string
local function targets(record)
  local count, missed = 0, {}
  for _, name in ipairs(report.sorted_keys(record.measures)) do
    for _, measure in ipairs(record.measures[name]) do
      local row = report.row(measure)
      count = count + (row.met ~= nil and 1 or 0)
      if row.met == false then missed[#missed + 1] = { name, row[1], row[2], needed(measure) or row[5] } end
    end
  end
  local summary = ("Of %d targets, %d are met."):format(count, count - #missed)
  if not missed[1] then return summary end
  return summary
    .. " These are not:\n\n"
    .. report.table(missed, { "Benchmark", "Measure", "Figure", "Target" })
end

---@param record bench.Record
---@return string
local function machines(record)
  local lines, names = {}, report.sorted_keys(record.machines)
  for position, machine in ipairs(names) do
    local which = names[2] and ", for " .. table.concat(record.machines[machine], ", ") or ""
    lines[position] = machine .. which .. "."
  end
  local peers = report.sorted_keys(record.versions)
  return ("%s\nAll peers that were run: %s."):format(table.concat(lines, "\n"), table.concat(peers, ", "))
end

--- The document with its figures written anew.
---@param document string
---@param root string the checkout
---@return string
function page.fill(document, root)
  local record = read(root)
  document = report.with_section(document, "comparisons", comparisons(record))
  document = report.with_section(document, "targets", growth(record) .. targets(record))
  return report.with_section(document, "machine", machines(record))
end

--- Rewrites the checkout's own page.
---@param root string
function page.update(root)
  local path = root .. "/docs/benchmarks.md"
  cl.write_file(path, page.fill(text.read(path), root))
end

return page
