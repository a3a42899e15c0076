local mgh = require "clengine.volume.mgh"

local function seed(frames, code, is_placed)
  local place = (">" .. ("f"):rep(15)):pack(1, 2, 3, -1, 0, 0, 0, 0, -1, 0, 1, 0, 4, 5, 6)
  local header = (">i4 i4i4i4i4 i4 i4 i2"):pack(1, 2, 2, 2, frames, code, 0, is_placed) .. place
  return ("c284"):pack(header) .. ("0123"):rep(16)
end

return {
  seeds = { seed(1, 0, 1), seed(2, 3, 1), seed(1, 1, 0), seed(3, 4, 1) },
  words = { "\0\0\0\0", "\0\0\0\10", "\x7F\xFF\xFF\xFF", "\xFF\xFF\xFF\xFF", "\x7F\x80\0\0" },
  parse = function(_, path)
    local series = mgh.open(path)
    series.each(1, series.count, function(volume)
      volume.voxels:close()
    end)
  end,
}
