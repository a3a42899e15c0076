local npy = require "clengine.npy"

local function dictionary(description, order, shape)
  return ("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n"):format(description, order, shape)
end

local function file(header, data)
  return "\x93NUMPY\1\0" .. ("<s2"):pack(header) .. data
end

local DATA = ("\1\2\3\4"):rep(24)

return {
  -- A seed that starts with a brace is a header alone. It gets its length after the damage, which thus goes deeper.
  seeds = {
    file(dictionary("<f4", "False", "2, 3"), DATA),
    "\x93NUMPY\2\0" .. ("<s4"):pack(dictionary("|b1", "False", "")) .. "\1",
    dictionary(">i2", "True", "2, 3, 4"),
    dictionary("<f8", "True", "3L, 1L"),
    dictionary("|u1", "False", "0, 5"),
  },
  words = { "True", "False", "'shape':", "'descr':", "f2", "c8", "O", "[('a', '<i4')]", "1, " },
  parse = function(input, path)
    if input:find "^{" then
      os.remove(path)
      local whole <close> = assert(io.open(path, "wb"))
      whole:write(file(input:sub(1, 0xFFFF), DATA))
    end
    npy.load(path):close()
  end,
}
