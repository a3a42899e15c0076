-- Analytic volumes and comparisons of pictures, for the ray caster's specs.
local assert = require "luassert"
local cl = require "clengine"
local volumes = require "clengine.volume"

local scenes = {}

-- A volume centred on the origin, whose stored values are field(x, y, z) at each voxel's place in mm.
function scenes.sample(voxel_type, dims, spacing, field, slope, intercept)
  local values, affine = {}, {}
  for axis = 1, 3 do
    affine[axis] = { 0, 0, 0, -(dims[axis] - 1) / 2 * spacing[axis] }
    affine[axis][axis] = spacing[axis]
  end
  for index = 0, dims[1] * dims[2] * dims[3] - 1 do
    local i, j, k = index % dims[1], index // dims[1] % dims[2], index // (dims[1] * dims[2])
    local value =
      field(affine[1][4] + i * spacing[1], affine[2][4] + j * spacing[2], affine[3][4] + k * spacing[3])
    values[index + 1] = voxel_type == "float" and value or math.floor(value + 0.5)
  end
  return volumes.new {
    voxels = cl.array(voxel_type, values),
    dims = dims,
    affine = affine,
    slope = slope,
    intercept = intercept,
  }
end

-- 100 at the given radius, and 10 more for each mm further in.
function scenes.ball(radius)
  return function(x, y, z)
    return math.max(0, math.min(100 + 10 * (radius - math.sqrt(x * x + y * y + z * z)), 250))
  end
end

function scenes.constant(value)
  return function()
    return value
  end
end

scenes.SOLID = { { 100, 1, 1, 1, 0 }, { 100, 1, 1, 1, 1 } }

function scenes.fog(opacity)
  return { { 0, 1, 1, 1, opacity }, { 255, 1, 1, 1, opacity } }
end

-- A picture as a function from a column and a row, counted from 0, to red, green and blue.
function scenes.pixels(picture)
  local bytes, width = picture.pixels:tostring(), picture.width
  return function(column, row)
    local first = 4 * (row * width + column) + 1
    return bytes:byte(first, first + 2)
  end
end

-- Compares a picture with such a function, wherever that gives a colour. Returns how many lit pixels it compared.
function scenes.assert_near(expected, picture, tolerance, label)
  local actual, lit = scenes.pixels(picture), 0
  for row = 0, picture.height - 1 do
    for column = 0, picture.width - 1 do
      local wanted, found = { expected(column, row) }, { actual(column, row) }
      for channel, level in ipairs(wanted) do
        if not (math.abs(level - found[channel]) <= tolerance) then -- luacheck: ignore 581
          error(
            ("%s: channel %d at %d,%d is %d, not %.2f"):format(
              label or "picture",
              channel,
              column,
              row,
              found[channel],
              level
            ),
            2
          )
        end
      end
      lit = lit + (wanted[1] and math.max(table.unpack(wanted)) >= 1 and 1 or 0)
    end
  end
  assert.is_true(lit > 0, "nothing was lit")
  return lit
end

-- Over the colour channels, in dB.
function scenes.psnr(one, other)
  local sum = 0
  for row = 0, one.height - 1 do
    for column = 0, one.width - 1 do
      local position = row * one.width + column + 1
      local first, second = one.pixels[position], other.pixels[position]
      sum = sum + (first[1] - second[1]) ^ 2 + (first[2] - second[2]) ^ 2 + (first[3] - second[3]) ^ 2
    end
  end
  return 10 * math.log(255 ^ 2 / (sum / (3 * #one.pixels)), 10)
end

function scenes.with(options, changes)
  local merged = {}
  for _, source in ipairs { options, changes } do
    for name, value in pairs(source) do
      merged[name] = value
    end
  end
  return merged
end

return scenes
