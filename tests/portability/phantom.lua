-- The whole phantom would take a simulator hours, so this draws a few of its rows.
local context <close> = require("clengine").context()
local program = context:program_file("clengine/raycast/phantom.cl", { defines = { SPACING = "9.0f" } })
local voxels = context:buffer("short", 32 * 3 * 2)
program:kernel("phantom"):enqueue({ 32 // require("clengine").vector_width(context.device), 3, 2 }, voxels)
print(("[%d, %d]"):format(voxels:read()[1], voxels:read()[48]))
