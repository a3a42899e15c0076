local mrc = require "clengine.volume.mrc"

local function seed(order, mode, space_group, extended)
  local grid = (order .. ("i4"):rep(10)):pack(2, 2, 4, mode, -1, 0, 3, 2, 2, 2)
  local cell = (order .. "ffffff i4i4i4 fff i4i4"):pack(
    4,
    5,
    6,
    80,
    95,
    120,
    3,
    1,
    2,
    0,
    9,
    1,
    space_group,
    extended
  )
  local start = ("c196"):pack(grid .. cell) .. (order .. "fff"):pack(1, 0, 0) .. "MAP "
  return ("c1024"):pack(start) .. ("0123"):rep(20)
end

return {
  seeds = { seed("<", 0, 0, 0), seed(">", 2, 401, 8), seed("<", 12, 1, 3), seed("<", 16, 401, 0) },
  words = { "\0\0\0\0", "IMOD", "\x11\x11", "\xFF\xFF\xFF\x7F", "\xFF\xFF\xFF\xFF", "\0\0\x80\x7F" },
  parse = function(_, path)
    local series = mrc.open(path)
    series.each(1, series.count, function(volume)
      volume.voxels:close()
    end)
  end,
}
