-- Run before the miner, this stops its clock until the first launch, so that every time limit leaves room for one.
local Worker = require "clengine.miner.worker"
local cl = require "clengine"

local clock, fill_queue = cl.clock, Worker.fill_queue
local origin

rawset(cl, "clock", function()
  return origin and clock() - origin or 0
end)

rawset(Worker, "fill_queue", function(...)
  origin = origin or clock()
  return fill_queue(...)
end)
