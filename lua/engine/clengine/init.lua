--- The engine: OpenCL from Lua. docs/api.md is the reference.
local errors = require "clengine.errors"
local native = require "clengine.native"
local program = require "clengine.program"
local selection = require "clengine.selection"
local structs = require "clengine.structs"

native.methods.context.program = program.from_text
native.methods.context.program_file = program.from_file
native.methods.struct.declaration = structs.declaration

---@class clengine
local cl = {
  array = native.array,
  can_write = native.can_write,
  clock = native.clock,
  copy_rect = native.copy_rect,
  devices = native.devices,
  encode_jpeg = native.encode_jpeg,
  encode_png = native.encode_png,
  is_interruption = errors.is_interruption,
  is_terminal = native.is_terminal,
  kind = native.kind,
  local_memory = native.local_memory,
  methods = native.methods,
  null = native.null,
  open_objects = native.open_objects,
  select_devices = selection.devices,
  sizeof = native.sizeof,
  struct = structs.define,
  value = native.value,
  vector_width = selection.vector_width,
  version = native.version,
  write_file = native.write_file,
  write_jpeg = native.write_jpeg,
  write_png = native.write_png,
}

--- Opens the first device that the selector matches.
---@param selector clengine.Selector?
---@return clengine.Context
function cl.context(selector)
  return native.context(selection.devices(selector)[1].index)
end

return errors.strict("clengine", cl)
