---@meta _
--- Element types, and what all objects and commands share.

--- An OpenCL C name such as "uchar" or "float4", a struct, or a struct's name.
---@alias clengine.Type string|clengine.Struct

--- A number, a list for a vector, or a table of fields for a struct.
---@alias clengine.Element number|number[]|table|clengine.Value

--- A list of elements, a string of bytes, or an array (which, if named here, LuaLS would take each list for).
---@alias clengine.Data any[]|string|userdata

--- One to three sizes.
---@alias clengine.Extent integer|integer[]

--- What kernels may do with a buffer or an image.
---@alias clengine.Access "read"|"write"|"read_write"

---@class clengine.Value: userdata
---@field type clengine.Type

---@class clengine.LocalMemory: userdata

---@class clengine.Field
---@field name string
---@field type clengine.Type
---@field offset integer in bytes
---@field length integer? if the field is an array

--- Calling a struct makes a value of it.
---@class clengine.Struct: userdata
---@field name string
---@field size integer
---@field alignment integer
---@field fields clengine.Field[]
---@overload fun(fields: table): clengine.Value
local Struct = {}

--- The OpenCL C typedef, after those of the structs in it.
---@return string
function Struct:declaration() end

---@class clengine.Object: userdata
---@field closed boolean
local Object = {}

--- Releases the object now. `<close>` and the collector do the same.
function Object:close() end

---@class clengine.CommandOptions
---@field queue clengine.Queue? by default the context's own
---@field after clengine.Event|clengine.Event[]|nil what must end first
---@field wait boolean? whether the call returns only when the command has ended
