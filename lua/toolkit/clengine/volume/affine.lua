--- The matrix that places a volume's voxels in the patient.
local geometry = require "clengine.geometry"

local affine = {}

--- Three rows of four: a voxel's indices, counted from 0, to millimetres right, anterior and superior.
---@alias clengine.Affine number[][]

local AXIS_ORDERS = { { 1, 2, 3 }, { 1, 3, 2 }, { 2, 1, 3 }, { 2, 3, 1 }, { 3, 1, 2 }, { 3, 2, 1 } }
local FORWARD, BACKWARD = { "R", "A", "S" }, { "L", "P", "I" }
local FLATTEST_CELL = 1e-6

--- From each index's step and the first voxel's place, in a file's own space.
---@param axes number[][]
---@param origin number[]?
---@param space string where that space's x, y and z lead: "RAS", "LAS" or "LPS"
---@return clengine.Affine
function affine.from_axes(axes, origin, space)
  local matrix = {}
  for row = 1, 3 do
    local sign = space:sub(row, row) == FORWARD[row] and 1 or -1
    matrix[row] =
      { sign * axes[1][row], sign * axes[2][row], sign * axes[3][row], sign * (origin and origin[row] or 0) }
  end
  return matrix
end

--- A copy with each column multiplied by its factor; the fourth is the translation.
---@param matrix clengine.Affine
---@param factors number[]
---@return clengine.Affine
function affine.scale_columns(matrix, factors)
  local scaled = { {}, {}, {} }
  for row = 1, 3 do
    for column = 1, 4 do
      scaled[row][column] = matrix[row][column] * (factors[column] or 1) + 0.0 -- the sum turns -0 into 0
    end
  end
  return scaled
end

---@param spacing number[]
---@return clengine.Affine
function affine.diagonal(spacing)
  return affine.scale_columns({ { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } }, spacing)
end

--- The distance between neighbours along each index.
---@param matrix clengine.Affine
---@return number[]
function affine.spacing(matrix)
  local x, y, z = table.unpack(geometry.transpose(matrix))
  return { geometry.length(x), geometry.length(y), geometry.length(z) }
end

--- The least and the greatest coordinates of a volume's voxel centres, in mm.
---@param matrix clengine.Affine
---@param dims integer[]
---@return number[][] corners
function affine.bounds(matrix, dims)
  local least, greatest = {}, {}
  for row = 1, 3 do
    least[row], greatest[row] = matrix[row][4], matrix[row][4]
    for column = 1, 3 do
      local reach = matrix[row][column] * (dims[column] - 1)
      least[row], greatest[row] = least[row] + math.min(reach, 0), greatest[row] + math.max(reach, 0)
    end
  end
  return { least, greatest }
end

--- The determinant of the axes' directions: 1 or -1 if they are at right angles, and 0 if they lie in a plane.
---@param matrix clengine.Affine
---@return number
function affine.handedness(matrix)
  local spacing = affine.spacing(matrix)
  local x, y, z =
    table.unpack(affine.scale_columns(matrix, { 1 / spacing[1], 1 / spacing[2], 1 / spacing[3] }))
  return geometry.dot(x, geometry.cross(y, z))
end

--- Whether a matrix is finite and safely invertible.
---@param matrix clengine.Affine
---@return boolean
function affine.is_usable(matrix)
  local translation = math.abs(matrix[1][4]) + math.abs(matrix[2][4]) + math.abs(matrix[3][4])
  return translation < math.huge and math.abs(affine.handedness(matrix)) > FLATTEST_CELL
end

--- Where each index mostly leads, such as "LAS". No axis of the patient is named twice.
---@param matrix clengine.Affine
---@return string
function affine.orientation(matrix)
  local spacing, best, best_fit = affine.spacing(matrix), "", -1
  for _, order in ipairs(AXIS_ORDERS) do
    local letters, fit = "", 0
    for column, row in ipairs(order) do
      local cosine = matrix[row][column] / spacing[column]
      letters, fit = letters .. (cosine >= 0 and FORWARD or BACKWARD)[row], fit + math.abs(cosine)
    end
    if fit > best_fit then
      best, best_fit = letters, fit
    end
  end
  return best
end

return affine
