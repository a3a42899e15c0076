--- Discrete Fourier transforms of buffers, by VkFFT. It takes one axis at a time, so any rank will do.
local backend = require "clengine.tensor.backend"
local cl = require "clengine"
local shapes = require "clengine.shapes"

local fourier = {}

local PACKED_RANK = 9 -- fourier_unpack takes the lengths of eight axes besides the last
local LEAST_PAIRS, SPAN = 16, 4096 -- in a row that is worth packing, and for one of that kernel's work-items

--- A plan for a long axis holds a buffer as large as its array, so few are kept.
local plans = backend.cache(16)

---@class clengine.tensor.Source
---@field buffer clengine.Buffer
---@field offset integer in elements, from 0

---@param buffer clengine.Buffer
---@param shape integer[]
---@param axes integer[]
---@param inverse boolean?
local function transform_in_place(buffer, shape, axes, inverse)
  for _, axis in ipairs(axes) do
    local length, stride = shape[axis], 1
    for later = axis + 1, #shape do
      stride = stride * shape[later]
    end
    if length > 1 then
      local key = ("%s %d %d %d %s"):format(buffer.type, #buffer, length, stride, not inverse)
      local plan = plans(buffer.context, key, function()
        return backend.require("fft", "vkfft").plan(buffer, length, stride, inverse)
      end)
      plan:transform(buffer):close()
    end
  end
end

--- Transforms real numbers as half as many complex ones. That suits a CPU, where arithmetic is the cost, and not
--- the further pass over memory.
---@param output clengine.Buffer
---@param input clengine.tensor.Source
---@param shape integer[] whose last axis is even, and among `axes`
---@param axes integer[]
---@param inverse boolean?
local function transform_packed(output, input, shape, axes, inverse)
  local context, type, real = output.context, output.type, input.buffer.type
  ---@cast type string
  local rank, half, lengths = #shape, { table.unpack(shape) }, { 1, 1, 1, 1, 1, 1, 1, 1 }
  half[rank] = shape[rank] // 2
  local packed <close> = context:buffer(type, #output // 2)
  local parts <close> = packed:view(real)
  parts:copy(input.buffer, { from = input.offset + 1, count = #output }):close()
  transform_in_place(packed, half, axes, inverse)

  for axis = 1, rank - 1 do
    lengths[rank - axis] = -shape[axis]
  end
  for position = 1, #axes - 1 do
    lengths[rank - axes[position]] = shape[axes[position]]
  end
  local program, sign = backend.program(context, "fourier.cl", type, 1), inverse and 1 or -1
  local roots = plans(context, ("roots %s %d %d"):format(type, half[rank], sign), function()
    local made = context:buffer(type, half[rank])
    backend.launch(program, "fourier_roots", #made, made, cl.value("int", sign))
    return made
  end)
  local kernel <close> = program:kernel "fourier_unpack"
  kernel:launch(
    { global = { shapes.pieces(#roots, SPAN), #packed // #roots }, group = { 1, 1 } },
    output,
    packed,
    roots,
    cl.value("ulong", #roots),
    cl.value("ulong", SPAN),
    cl.value("long8", lengths),
    cl.value(real, inverse and 0.5 or 1)
  )
end

--- Sets `output` to the transform of `input` along some axes, on the default queue. An inverse is scaled by 1 / n.
---@param output clengine.Buffer complex, with just the shape's elements, and no slice
---@param input clengine.tensor.Source contiguous, and complex or real in the same precision
---@param shape integer[]
---@param axes integer[] ascending, from 1
---@param inverse boolean?
---@param width integer? 1 takes a GPU's path
function fourier.transform(output, input, shape, axes, inverse, width)
  local context, rank = output.context, #shape
  local is_packable = rank > 0 and rank <= PACKED_RANK and axes[#axes] == rank and shape[rank] % 2 == 0
  if input.buffer.type == output.type then
    output:copy(input.buffer, { from = input.offset + 1, count = #output }):close()
  elseif is_packable and shape[rank] >= 2 * LEAST_PAIRS and shapes.is_cpu(context.device, width) then
    return transform_packed(output, input, shape, axes, inverse)
  else
    local program = backend.program(context, "fourier.cl", output.type --[[@as string]], 1)
    backend.launch(program, "fourier_widen", #output, output, input.buffer, cl.value("ulong", input.offset))
  end
  transform_in_place(output, shape, axes, inverse)
end

return fourier
