-- Solves A x = 1 by conjugate gradients, for a sparse matrix that is symmetric and positive definite.
-- Run it with: clengine examples/conjugate_gradients.lua MATRIX.mtx
local cl, tensor = require "clengine", require "clengine.tensor"

local ctx <close> = cl.context()
local A = tensor.load(ctx, arg[1] or error "name a Matrix Market file")
local b = tensor.new(ctx, A.type, A.shape[1], 1)
local x, r, p = 0 * b, b, b
local squares, steps = r:matmul(r), 0
while squares:item() > 1e-12 * #b and steps < 10 * #b do
  local Ap = A:matmul(p)
  local alpha = squares / p:matmul(Ap)
  x, r = tensor.evaluate(x + alpha * p, r - alpha * Ap)
  local earlier = squares
  squares, steps = r:matmul(r), steps + 1
  p = r + squares / earlier * p
end
print(("%d steps; the largest residual is %.2g"):format(steps, (A:matmul(x) - b):abs():max():item()))
x:save "solution.npy"
