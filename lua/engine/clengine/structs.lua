--- Structs that are declared once, in Lua, for both the host and the device.
local errors = require "clengine.errors"
local native = require "clengine.native"

local structs = {}

---@param what string
---@param name any
local function check_identifier(what, name)
  errors.expect(
    type(name) == "string" and name:find "^[%a_][%w_]*$" and #name <= 64,
    what,
    "a C identifier",
    name
  )
end

--- A struct type with the layout that OpenCL C gives it.
---@param name string
---@param fields { [1]: string, [2]: clengine.Type, [3]: integer? }[] each field's name and type, and a length if it is an array
---@return clengine.Struct
function structs.define(name, fields)
  check_identifier("cl.struct: name", name)
  errors.expect(
    type(fields) == "table" and #fields > 0,
    "cl.struct: fields",
    'a list such as { { "mass", "float" } }',
    fields
  )
  local seen = {}
  for position = 1, #fields do
    local field = fields[position]
    errors.expect(
      type(field) == "table",
      "cl.struct: field",
      "{ name, type } or { name, type, length }",
      field
    )
    check_identifier("cl.struct: field name", field[1])
    if seen[field[1]] then errors.raise("cl.struct: %s has two fields named '%s'", name, field[1]) end
    seen[field[1]] = true
  end
  return native.struct(name, fields)
end

--- The OpenCL C typedef, after those of the structs in it. It may be repeated in a program.
---@param struct clengine.Struct
---@return string
function structs.declaration(struct)
  errors.check_receiver(native.kind(struct) == "struct", "struct:declaration", "a struct", struct)
  local nested, members = {}, {}
  for _, field in ipairs(struct.fields) do
    if native.kind(field.type) and not nested[field.type] then
      nested[field.type], nested[#nested + 1] =
        true, structs.declaration(field.type --[[@as clengine.Struct]])
    end
    -- Most devices allow half only behind a pointer, so such a field is declared as its bits.
    local type_name = tostring(field.type):gsub("^half(%d*)$", "ushort%1")
    members[#members + 1] = ("    %s %s%s;\n"):format(
      type_name,
      field.name,
      field.length and ("[%d]"):format(field.length) or ""
    )
  end
  local template =
    "#ifndef CLENGINE_STRUCT_$name\n#define CLENGINE_STRUCT_$name\ntypedef struct $name {\n$members} $name;\n#endif\n"
  return table.concat(nested)
    .. template:gsub("%$(%l+)", { name = struct.name, members = table.concat(members) })
end

return structs
