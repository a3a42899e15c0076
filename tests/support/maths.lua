-- Arguments for exp, log, sin, cos, tanh and pow of floats, and a judge of the results that works in doubles.
local cl = require "clengine"
local support = require "support"

local maths = {}

local function tanh(x)
  if math.abs(x) < 1e-4 then return x * (1 - x * x / 3) end
  return 1 - 2 / (math.exp(2 * x) + 1)
end

local function pow(x, y)
  return x ^ y
end

-- With OpenCL's bounds.
maths.FUNCTIONS = {
  { name = "exp", parameters = "x", exact = math.exp, ulps = 3 },
  { name = "log", parameters = "x", exact = math.log, ulps = 3 },
  { name = "sin", parameters = "x", exact = math.sin, ulps = 4 },
  { name = "cos", parameters = "x", exact = math.cos, ulps = 4 },
  { name = "tanh", parameters = "x", exact = tanh, ulps = 5 },
  { name = "pow", parameters = "x, y", exact = pow, ulps = 16 },
}

-- stylua: ignore
local EDGES = {
  0, math.huge, 0 / 0, 0x1p-149, 0x1.fffffcp-127, 0x1p-126, 0x1.fffffep127,
  0.5, 0x1.fffffep-1, 1, 0x1.000002p0, 2, 2.5, 3,
  0x1p23 - 0.5, 0x1p23 + 1, 0x1p24 - 1, 0x1p24, 0x1p31, -- the last fraction, and the last odd numbers
  87.3, 88.72, 88.73, 103.2, 104.5, -- where exp leaves the normal numbers, and then the range
  0x1p18, 0x1p50, 0x1p77, 0x1p104, -- where the reduction of angles changes
  0x1.f9cbe2p7, 0x1.47d0fep34, 0x1.f37c8ap95, -- very near to multiples of pi / 2
}

local function any_float()
  return (string.unpack("f", string.pack("I4", math.random(0, 0xFFFFFFFF))))
end

local function up_to(size)
  return size * (2 * math.random() - 1)
end

-- Arrays x and y of floats, whose length is a multiple of 16. Neighbours differ widely, so lanes do too.
function maths.arguments()
  local xs, ys = {}, {}
  local function add(x, y)
    xs[#xs + 1], ys[#ys + 1] = x, y
  end
  -- With an exponent that takes the power anywhere in the range of floats.
  local function add_base(x)
    local y = up_to(110) / math.log(math.abs(x))
    add(x, math.random(2) == 1 and y // 1 or y)
  end
  for _, x in ipairs(EDGES) do
    for _, y in ipairs(EDGES) do
      for _, signs in ipairs { { 1.0, 1.0 }, { 1.0, -1.0 }, { -1.0, 1.0 }, { -1.0, -1.0 } } do
        add(signs[1] * x, signs[2] * y)
      end
    end
  end
  math.randomseed(1)
  for round = 1, support.full and 1 << 17 or 1 << 12 do
    add_base(any_float())
    add_base(up_to(110))
    add_base(1 + up_to(2.0 ^ -math.random(0, 20)))
    add_base((round % 2 == 0 and round // 2 or math.random(1 << 19)) * math.pi / 2)
  end
  while #xs % 16 ~= 0 do
    add(1, 1)
  end
  return cl.array("float", xs), cl.array("float", ys)
end

local function is_subnormal(number)
  return number ~= 0 and math.abs(number) < 0x1p-126
end

-- In units of the last place, with infinity as 2^128. A wrong sign, zero or NaN is infinitely far.
local function distance(found, exact)
  if found ~= found or exact ~= exact then return found ~= found and exact ~= exact and 0 or math.huge end
  if (found < 0 or 1 / found < 0) ~= (exact < 0 or 1 / exact < 0) then return math.huge end
  if exact == 0 or math.abs(exact) == math.huge then return found == exact and 0 or math.huge end
  found, exact = math.min(math.abs(found), 0x1p128), math.min(math.abs(exact), 0x1p128)
  local exponent = (string.unpack("i8", string.pack("d", exact)) >> 52) - 1023
  return math.abs(found - exact) / 2.0 ^ (math.max(math.min(exponent, 127), -126) - 23)
end

-- Raises for the first result beyond the function's bound. OpenCL lets a device flush subnormal numbers, which
-- PoCL does not.
function maths.assert_accurate(entry, xs, ys, results)
  local may_flush = not support.is_pocl()
  for i = 1, #xs do
    local x, y, found = xs[i], entry.name == "pow" and ys[i] or nil, results[i]
    local exact = entry.exact(x, y)
    local excused = may_flush and (is_subnormal(x) or is_subnormal(y or 0) or is_subnormal(exact))
    if not excused and distance(found, exact) > entry.ulps then
      local call = ("%s(%a%s)"):format(entry.name, x, y and (", %a"):format(y) or "")
      error(("%s: expected %a, got %a"):format(call, exact, found), 2)
    end
  end
end

return maths
