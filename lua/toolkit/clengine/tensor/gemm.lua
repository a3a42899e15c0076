--- Matrix products of buffers: by OpenBLAS on a CPU device, if this build has it, and otherwise by CLBlast.
local backend = require "clengine.tensor.backend"
local shapes = require "clengine.shapes"

local gemm = {}

--- A batch of row-major matrices. All numbers are in elements.
---@class clengine.tensor.Matrices
---@field buffer clengine.Buffer
---@field offset integer from 0
---@field leading integer from one stored row to the next
---@field transposed boolean? whether the stored rows are the matrix's columns
---@field batch_stride integer? from one matrix to the next; 0 repeats a factor

--- CLBlast's own cache of programs would keep every context alive, and can only be cleared whole.
local users = backend.cache(1)

---@param context clengine.Context
local function clblast_for(context)
  local clblast = backend.require("matmul", "clblast")
  users(context, "", function()
    return setmetatable({ close = clblast.clear_cache }, { __gc = clblast.clear_cache })
  end)
  return clblast
end

--- Sets c, which is m by n, to a (m by k) times b (k by n), on the default queue. c overlaps neither.
---@param c clengine.tensor.Matrices not transposed
---@param a clengine.tensor.Matrices
---@param b clengine.tensor.Matrices
---@param m integer
---@param n integer
---@param k integer
---@param batches integer
---@param width integer? 1 takes a GPU's path
function gemm.multiply(c, a, b, m, n, k, batches, width)
  local context = c.buffer.context
  if shapes.is_cpu(context.device, width) and (backend.find "openblas" or not backend.find "clblast") then
    backend.require("matmul", "openblas").multiply(c, a, b, m, n, k, batches)
  else
    clblast_for(context).multiply(c, a, b, m, n, k, batches):close()
  end
end

return gemm
