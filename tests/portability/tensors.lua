-- A stencil, a cut reduction, a running total and a take.
local tensor = require "clengine.tensor"

local context <close> = require("clengine").context()
local x = tensor.range(context, 3 * 1500, { type = "int" }):reshape { 3, 1500 }
print((x:roll(1, 2) * 2 - x:roll(1, 1)):argmax(2), x:cumsum(1):take({ 3 }, 1):sum())
