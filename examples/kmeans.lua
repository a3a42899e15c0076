-- Clusters the rows of a numeric table by k-means.
-- Run it with: clengine examples/kmeans.lua TABLE.csv [CLUSTERS]
local cl, tensor = require "clengine", require "clengine.tensor"

local ctx <close> = cl.context()
local points, k = tensor.load(ctx, arg[1] or error "name a CSV file"), math.tointeger(arg[2]) or 3
points = points:reshape { #points, -1 }
local centres = points:take(tensor.uniform(ctx, #points):argsort():slice(1, 1, k), 1)
local clusters = tensor.range(ctx, k):reshape { k, 1 }
local labels
for _ = 1, 50 do
  labels = ((points:reshape { #points, 1, -1 } - centres) ^ 2):sum(3):argmin(2)
  local members = labels:eq(clusters)
  local sizes = members:sum(2, { keep = true })
  centres = tensor.where(sizes, members:matmul(points) / sizes, centres)
end
print(centres)
labels:save "labels.csv"
