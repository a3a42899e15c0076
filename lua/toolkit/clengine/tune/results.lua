--- A sweep's rows: ranking, merging and writing them. All is plain data, which can pass between processes.
local cl = require "clengine"
local csv = require "clengine.csv"
local errors = require "clengine.errors"
local json = require "clengine.json"

local results = {}

--- A configuration with its outcome, and the trial's own `fields`.
---@class clengine.Row: { [string]: any }
---@field index integer
---@field status "ok"|"wrong"|"failed"
---@field reason string? unless it is ok
---@field seconds number? the median, if it is ok; with `min`, `max` and `spread`

---@class clengine.Sweep
---@field axes string[] the names that were swept, besides the device
---@field rows clengine.Row[]
---@field best clengine.Row? the fastest right one of the last size

local FORMAT_VERSION = 1
local LEADING = { "index", "device", "device_index" }
local OUTCOME = { "status", "seconds", "min", "max", "spread", "reason" }

---@param name string
---@return boolean
function results.is_reserved(name)
  for _, names in ipairs { LEADING, OUTCOME } do
    for _, reserved in ipairs(names) do
      if name == reserved then return true end
    end
  end
  return false
end

---@param rows clengine.Row[]
---@param columns string[]
---@return clengine.Row[]
local function fastest_by(rows, columns)
  local fastest, places = {}, {}
  for _, row in ipairs(rows) do
    if row.status == "ok" then
      local key = csv.encode({ row }, columns)
      local place = places[key] or #fastest + 1
      if not fastest[place] or row.seconds < fastest[place].seconds then
        places[key], fastest[place] = place, row
      end
    end
  end
  return fastest
end

--- The fastest right row for each value of some columns, in the order in which those first appear.
---@param rows clengine.Row[]
---@param columns string|string[]|nil none by default, which gives one row at most
---@return clengine.Row[]
function results.fastest(rows, columns)
  errors.expect(type(rows) == "table" and not rawget(rows, "rows"), "tune.fastest", "a sweep's rows", rows)
  local names = type(columns) == "table" and columns or { columns } ---@type any
  local known = csv.column_names("tune.fastest", rows)
  -- Without a right row, the trials' own columns are missing too.
  for _, name in ipairs(fastest_by(rows, {})[1] and names or {}) do
    errors.check_choice("tune.fastest", "column", name, known)
  end
  return fastest_by(rows, names)
end

--- Times of different sizes do not compete, so the best is taken from the last size that has a right row.
---@param axes string[]
---@param rows clengine.Row[]
---@return clengine.Sweep
function results.new(axes, rows)
  table.sort(rows, function(a, b)
    return a.index < b.index
  end)
  local by_size = fastest_by(rows, { "size" })
  return { axes = axes, rows = rows, best = by_size[#by_size] }
end

--- One sweep from several that ran parts of the same plan.
---@param sweeps clengine.Sweep[]
---@return clengine.Sweep
function results.merge(sweeps)
  errors.expect(type(sweeps) == "table" and #sweeps > 0, "tune.merge", "a list of sweeps", sweeps)
  local rows = {}
  for _, sweep in ipairs(sweeps) do
    errors.expect(type(sweep) == "table" and sweep.rows, "tune.merge", "what tune.sweep returns", sweep)
    table.move(sweep.rows, 1, #sweep.rows, #rows + 1, rows)
  end
  return results.new(sweeps[1].axes, rows)
end

---@param sweep clengine.Sweep
---@return string[]
local function columns_of(sweep)
  local columns, seen = {}, {}
  for _, names in ipairs { LEADING, sweep.axes, OUTCOME, csv.column_names("tune.write", sweep.rows) } do
    for _, name in ipairs(names) do
      if not seen[name] then
        columns[#columns + 1], seen[name] = name, true
      end
    end
  end
  return columns
end

---@type table<string, fun(sweep: clengine.Sweep): string>
local ENCODERS = {
  csv = function(sweep)
    return csv.encode(sweep.rows, columns_of(sweep))
  end,
  json = function(sweep)
    return json.encode { version = FORMAT_VERSION, axes = sweep.axes, rows = sweep.rows, best = sweep.best }
      .. "\n"
  end,
}

--- Raises unless the path has a known ending and can be written.
---@param call string
---@param path any
---@return fun(sweep: clengine.Sweep): string
function results.encoder(call, path)
  local encode = type(path) == "string" and ENCODERS[path:lower():match "%.(%a+)$"]
  errors.expect(encode, call, "a path that ends in .csv or .json", path)
  local can_write, reason = cl.can_write(path)
  if not can_write then errors.raise("%s: %s", call, reason) end
  return encode --[[@as function]]
end

--- Writes CSV or JSON, as the path ends.
---@param path string
---@param sweep clengine.Sweep
function results.write(path, sweep)
  errors.expect(type(sweep) == "table" and sweep.rows, "tune.write", "what tune.sweep returns", sweep)
  cl.write_file(path, results.encoder("tune.write", path)(sweep))
end

return results
