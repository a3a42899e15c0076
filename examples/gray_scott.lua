-- Gray-Scott reaction and diffusion, as a movie, and in a window where there is a display.
-- Run it with: clengine examples/gray_scott.lua [FRAMES]
local cl, movie, tensor = require "clengine", require "clengine.movie", require "clengine.tensor"

local function laplacian(a)
  return a:roll(1, 1) + a:roll(-1, 1) + a:roll(1, 2) + a:roll(-1, 2) - 4 * a
end

local ctx <close> = cl.context()
local u, v = tensor.new(ctx, "float", { 256, 256 }, 1), tensor.new(ctx, "float", { 256, 256 })
v:slice(1, 118, 138):slice(2, 118, 138):assign(tensor.uniform(ctx, { 21, 21 }, { high = 0.5 }))

local has_display = (os.getenv "DISPLAY" or "") ~= ""
local window <close> = has_display and require("clengine.window").open("Gray-Scott", 768, 768)
local film <close> = movie.open "gray_scott.mp4"
for _ = 1, math.tointeger(arg[1]) or 300 do
  for _ = 1, 40 do
    local reaction = u * v * v
    u, v = tensor.evaluate(
      u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u),
      v + 0.08 * laplacian(v) + reaction - 0.095 * v
    )
  end
  local picture = v:picture { map = "magma", range = { 0, 0.4 } }
  film:add(picture)
  if window then window:show(picture) end
  if window and (window:poll() or {}).type == "close" then break end
end
film:finish()
