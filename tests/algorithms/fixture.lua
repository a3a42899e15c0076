-- What the algorithms' specs share: contexts that stand for other devices, and inputs with every edge value.
local assert = require "luassert"
local cl = require "clengine"
local support = require "support"

local fixture = {}

fixture.INTEGERS = { "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong" }
fixture.FLOATS = {
  half = { 65504, 2 ^ -24 },
  float = { 0x1.fffffep127, 2 ^ -149 },
  double = { 0x1.fffffffffffffp1023, 2 ^ -1074 },
}
fixture.TYPES = { "half", "float", "double", table.unpack(fixture.INTEGERS) }

-- Around a vector and a GPU's tile, and over several spans with a ragged end.
fixture.LENGTHS = { 0, 1, 2, 15, 16, 17, 257, 4099, 70001 }

-- The algorithms choose their kernels from the device's table alone.
local DEVICES = {
  native = {},
  ["width 4"] = { native_float_width = 4 },
  ["width 8"] = { native_float_width = 8 },
  gpu = { type = "gpu", double = false },
  ["small gpu"] = { type = "gpu", max_group = 24 },
}

-- A context for a spec to close.
function fixture.context(name)
  local context = cl.context()
  for field, value in pairs(DEVICES[name or "native"]) do
    context.device[field] = value
  end
  return context
end

-- Adds a spec for each device and type in `quick`, and in a full run for every pair.
function fixture.each(it, title, quick, body)
  for _, device in ipairs { "native", "width 4", "width 8", "gpu", "small gpu" } do
    for _, type in ipairs(fixture.TYPES) do
      local chosen = quick[device] == "all" or (" " .. (quick[device] or "") .. " "):find(" " .. type .. " ")
      if (chosen or support.full) and not (device == "gpu" and type == "double") then
        it(("%s: %s, %s"):format(title, type, device), function()
          math.randomseed(1)
          local context <close> = fixture.context(device)
          body(context, type)
        end)
      end
    end
  end
end

-- The least and the greatest value of an integer type.
function fixture.range(type)
  local bits = -1 >> 64 - 8 * cl.sizeof(type)
  if type:find "^u" then return 0, bits end
  return ~(bits >> 1), bits >> 1
end

-- An integer's low bits, as a value of the type.
function fixture.wrap(type, integer)
  local format = "i" .. cl.sizeof(type)
  return (string.unpack(type:find "^u" and format:upper() or format, string.pack("j", integer)))
end

function fixture.list(count, make)
  local values = {}
  for i = 1, count do
    values[i] = make(i)
  end
  return values
end

-- Values from the type's whole range, among which are its extremes; for floats also zeros, infinities and NaNs.
function fixture.values(type, count)
  local float = fixture.FLOATS[type]
  local special
  if float then
    special =
      { 0.0, -0.0, math.huge, -math.huge, 0 / 0, -(0 / 0), float[1], -float[1], float[2], -float[2], 1.0 }
  else
    special = { 0, 1, fixture.range(type) }
  end
  local words = cl.array(
    "ulong",
    fixture.list(count, function()
      return math.random(0)
    end)
  )
  local values = words:view(type):slice(1, count):totable()
  for _ = 1, (count + 7) // 8 do
    values[math.random(count)] = special[math.random(#special)]
  end
  return values
end

-- The documented order, with NaNs last.
function fixture.less(type)
  if type == "ulong" then return math.ult end
  return function(a, b)
    if a ~= a or b ~= b then return a == a end
    return a < b or (a == 0 and b == 0 and 1 / a < 1 / b)
  end
end

-- Zeros differ by their signs, and NaNs are alike.
function fixture.identical(a, b)
  return (a == b and (a ~= 0 or 1 / a == 1 / b)) or (a ~= a and b ~= b)
end

function fixture.assert_identical(expected, found)
  assert.is_true(fixture.identical(expected, found), ("expected %s, got %s"):format(expected, found))
end

function fixture.assert_holds(expected, buffer)
  local found = (cl.kind(buffer) == "buffer" and buffer:read() or buffer):totable()
  assert.are.equal(#expected, #found)
  for i = 1, #expected do
    if not fixture.identical(expected[i], found[i]) then
      error(("element %d of %d: expected %s, got %s"):format(i, #found, expected[i], found[i]), 2)
    end
  end
end

return fixture
