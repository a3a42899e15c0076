---@meta clengine.openblas

local openblas = {}

--- Like clengine.clblast's, but it waits for the default queue and multiplies on the host.
---@param c clengine.tensor.Matrices
---@param a clengine.tensor.Matrices
---@param b clengine.tensor.Matrices
---@param m integer
---@param n integer
---@param k integer
---@param batches integer
function openblas.multiply(c, a, b, m, n, k, batches) end

return openblas
