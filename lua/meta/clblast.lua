---@meta clengine.clblast

local clblast = {}

--- Queues c = a b for each of the batches, where c is m by n, and a is m by k.
---@param c clengine.tensor.Matrices
---@param a clengine.tensor.Matrices
---@param b clengine.tensor.Matrices
---@param m integer
---@param n integer
---@param k integer
---@param batches integer
---@return clengine.Event
function clblast.multiply(c, a, b, m, n, k, batches) end

--- Releases the programs that CLBlast keeps, for every context of the process.
function clblast.clear_cache() end

return clblast
