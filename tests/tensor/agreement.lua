-- usage: agreement.lua FILE
-- Runs the programs that programs.py wrote, and prints each disagreement with its line.
local cl = require "clengine"
local tensor = require "clengine.tensor"

local ctx <close> = cl.context()
local kernel =
  ctx:program "kernel void add(global float *x) { x[get_global_id(0)] += get_global_id(0) % 3; }":kernel "add"
local checked = 0

local function add_positions(t)
  kernel:launch(t.count, t)
end

local function agrees(got, wanted, tolerance, scale)
  if type(wanted) == "table" then
    scale = scale + math.abs(wanted[1]) + math.abs(wanted[2])
    return agrees(got[1], wanted[1], tolerance, scale) and agrees(got[2], wanted[2], tolerance, scale)
  end
  if got == wanted or got ~= got and wanted ~= wanted then return true end
  return tolerance > 0 and math.abs(got - wanted) <= tolerance * (math.abs(wanted) + scale + 1e-4)
end

local function check(t, type, shape, values, tolerance, scale)
  local got, wanted = t.type .. " " .. table.concat(t.shape, "x"), type .. " " .. table.concat(shape, "x")
  if got ~= wanted then error(("got %s, and NumPy %s"):format(got, wanted), 2) end
  for position, value in ipairs(t:reshape(-1):totable()) do
    if not agrees(value, values[position], tolerance, scale) then
      local function show(number)
        return _G.type(number) == "table" and table.concat(number, ", ") or number
      end
      error(
        ("element %d of %s is %s, and NumPy's %s"):format(position, got, show(value), show(values[position])),
        2
      )
    end
  end
  checked = checked + 1
end

for _, program in ipairs(dofile(arg[1])) do
  local has_passed, failure = pcall(program, tensor, ctx, check, add_positions)
  if not has_passed then print(failure) end
end
print(checked .. " checked")
