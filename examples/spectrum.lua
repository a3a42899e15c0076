-- Blurs a photograph, and draws its spectrum.
-- Run it with: clengine examples/spectrum.lua PHOTO.jpg
local cl, tensor = require "clengine", require "clengine.tensor"

local ctx <close> = cl.context()
local photo = tensor.load(ctx, arg[1] or error "name a PNG or JPEG file"):cast "float"
local bell = (-tensor.linspace(ctx, -3, 3, 19) ^ 2 / 2):exp()
bell = bell / bell:sum()
local blurred = photo:convolve(bell, { mode = "edge" }):convolve(bell:reshape { 1, -1 }, { mode = "edge" })
blurred:round():cast("uchar"):save "blurred.png"

local grey = #photo.shape == 3 and photo:mean(3) or photo
local spectrum = (grey:fft():fftshift():abs() + 1):log()
spectrum:save("spectrum.png", { map = "magma", label = "log amplitude" })
