-- A slow ray caster that shares nothing with the product: tiny even steps, double precision, no table,
-- no skipping. It takes a volume whose affine is its spacing alone, and every option spelt out.
local reference = {}

local function combine(a, b, factor)
  return { a[1] + factor * b[1], a[2] + factor * b[2], a[3] + factor * b[3] }
end

local function dot(a, b)
  return a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
end

local function normalised(v)
  return combine({ 0, 0, 0 }, v, 1 / math.sqrt(dot(v, v)))
end

local function cross(a, b)
  return { a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1] }
end

-- Grids of the value and of each component of its gradient, the latter one-sided at the faces.
local function tabulate(volume)
  local values, dims = volume.voxels:totable(), volume.dims
  local strides, grids = { 1, dims[1], dims[1] * dims[2] }, { {}, {}, {}, value = {} }
  for index, stored in ipairs(values) do
    grids.value[index] = stored * volume.slope + volume.intercept
    for axis = 1, 3 do
      local position = (index - 1) // strides[axis] % dims[axis]
      local back, on = math.min(position, 1), math.min(dims[axis] - 1 - position, 1)
      local change = values[index + on * strides[axis]] - values[index - back * strides[axis]]
      grids[axis][index] = change / ((back + on) * volume.spacing[axis])
    end
  end
  return grids
end

local function interpolate(grid, volume, point, nearest)
  local dims, first, shares = volume.dims, {}, {}
  for axis = 1, 3 do
    local position = (point[axis] - volume.affine[axis][4]) / volume.spacing[axis]
    first[axis] = math.max(0, math.min(math.floor(position), dims[axis] - 2))
    shares[axis] = nearest and math.floor(position - first[axis] + 0.5) or position - first[axis]
  end
  local sum = 0
  for corner = 0, 7 do
    local x, y, z = corner & 1, corner >> 1 & 1, corner >> 2
    local weight = math.abs((1 - x - shares[1]) * (1 - y - shares[2]) * (1 - z - shares[3]))
    sum = sum + weight * grid[1 + first[1] + x + dims[1] * (first[2] + y + dims[2] * (first[3] + z))]
  end
  return sum
end

local function classify(knots, value)
  if value <= knots[1][1] then return table.unpack(knots[1], 2, 5) end
  for position = 2, #knots do
    local low, high = knots[position - 1], knots[position]
    if value <= high[1] then
      local function channel(c)
        return low[c] + (high[c] - low[c]) * (value - low[1]) / (high[1] - low[1])
      end
      return channel(2), channel(3), channel(4), channel(5)
    end
  end
  return table.unpack(knots[#knots], 2, 5)
end

-- Returns the factor on the sample's colour, and the highlight.
function reference.phong(options, normal, point, heading)
  normal = normalised(normal)
  if dot(normal, heading) > 0 then normal = combine({ 0, 0, 0 }, normal, -1) end
  local to_light = combine(options.light or options.eye, point, -1)
  local distance, terms = math.sqrt(dot(to_light, to_light)), options.attenuation or { 1, 0, 0 }
  local strength = 1 / (terms[1] + terms[2] * distance + terms[3] * distance ^ 2)
  to_light = normalised(to_light)
  local facing = dot(normal, to_light)
  local mirrored = combine(combine({ 0, 0, 0 }, normal, 2 * facing), to_light, -1)
  local highlight = facing > 0 and math.max(0, -dot(mirrored, heading)) ^ (options.exponent or 20) or 0
  return (options.ambient or 0.2) + (options.diffuse or 0.7) * strength * math.max(facing, 0),
    (options.specular or 0.3) * strength * highlight
end

-- The origin and heading of a pixel's ray; columns and rows count from 0.
function reference.ray(options, column, row)
  local axis = combine(options.look_at, options.eye, -1)
  local forward = normalised(axis)
  local right = normalised(cross(forward, options.up or { 0, 0, 1 }))
  local scale = 2 * math.tan(math.rad(options.fov or 30) / 2) / options.size[2]
  local offset = combine({ 0, 0, 0 }, right, (column + 0.5 - options.size[1] / 2) * scale)
  offset = combine(offset, cross(right, forward), (options.size[2] / 2 - row - 0.5) * scale)
  if options.projection == "parallel" then
    return combine(options.eye, offset, math.sqrt(dot(axis, axis))), forward
  end
  return options.eye, normalised(combine(forward, offset, 1))
end

-- The stretch of a ray within a box of two corners.
function reference.chord(origin, heading, box)
  local near, far = 0, math.huge
  for axis = 1, 3 do
    local one, other =
      (box[axis] - origin[axis]) / heading[axis], (box[axis + 3] - origin[axis]) / heading[axis]
    near, far = math.max(near, math.min(one, other)), math.min(far, math.max(one, other))
  end
  if near >= far then return 0, 0 end
  return near, far
end

function reference.bounds(volume)
  local box = {}
  for axis = 1, 3 do
    box[axis] = volume.affine[axis][4]
    box[axis + 3] = box[axis] + (volume.dims[axis] - 1) * volume.spacing[axis]
  end
  return box
end

local function march(volume, grids, options, origin, heading)
  local near, far = reference.chord(origin, heading, reference.bounds(volume))
  local steps = math.ceil((far - near) / (options.step * 0.4))
  local colour, passing = { 0, 0, 0 }, 1
  for step = 1, steps do
    local point = combine(origin, heading, near + (step - 0.5) / steps * (far - near))
    local red, green, blue, opacity =
      classify(options.transfer, interpolate(grids.value, volume, point, options.sampling == "nearest"))
    local weight, tint, shine = passing * (1 - (1 - opacity) ^ ((far - near) / steps)), 1, 0
    if options.shading and weight > 0 then
      local function slope(axis)
        return interpolate(grids[axis], volume, point)
      end
      tint, shine = reference.phong(options, { slope(1), slope(2), slope(3) }, point, heading)
    end
    colour = combine(colour, { red * tint + shine, green * tint + shine, blue * tint + shine }, weight)
    passing = passing - weight
  end
  return colour
end

-- Returns a function from a column and a row to red, green and blue, 0 to 255.
function reference.renderer(volume, options)
  local grids = tabulate(volume)
  return function(column, row)
    local colour = march(volume, grids, options, reference.ray(options, column, row))
    return 255 * math.min(colour[1], 1), 255 * math.min(colour[2], 1), 255 * math.min(colour[3], 1)
  end
end

return reference
