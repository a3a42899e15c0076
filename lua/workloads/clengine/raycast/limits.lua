--- How much the ray caster takes of each input. docs/raycast.md lists them, and layout.lua has those on a volume.
return {
  SIDE = 65536, -- of a picture, in rays
  PIXELS = 1 << 28,
  FRAMES = 100000,
  OVERLAYS = 4,
  PANELS = 256,
  SCANS = 1000, -- on a sheet
  PICKED_LABELS = 65536, -- in one list
}
