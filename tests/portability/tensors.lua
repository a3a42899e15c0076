-- A stencil, a cut reduction, a running total, a take and sorted rows.
local tensor = require "clengine.tensor"

local context <close> = require("clengine").context()
local x = tensor.range(context, 3 * 1500, { type = "int" }):reshape { 3, 1500 }
print((x:roll(1, 2) * 2 - x:roll(1, 1)):argmax(2), x:cumsum(1):take({ 3 }, 1):sum())
print((x % 7):reshape({ -1, 45 }):argsort():sum(1), (-x):sort():sum(1))
