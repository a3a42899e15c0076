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

--- A name that is nearly one of ours is a slip; any other gives nil, so that a script can test for a feature.
---@param name any
local function suggest(_, name)
  if type(name) ~= "string" or name:find "%z" then return nil end
  local names = {}
  for key in pairs(cl) do
    names[#names + 1] = key
  end
  local message, nearest = native.unknown("function", name, names)
  if nearest then errors.raise("clengine: %s", message) end
end

return setmetatable(cl, { __index = suggest })
