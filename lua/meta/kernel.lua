---@meta _
--- Programs and their kernels.

---@class clengine.Program: clengine.Object
---@field kernel_names string[]
---@field log string
---@field context clengine.Context
local Program = {}

--- A new kernel object, with no argument set.
---@param name string
---@return clengine.Kernel
function Program:kernel(name) end

--- The argument for a `global` or `constant` pointer that points nowhere.
---@class clengine.Null: userdata

---@alias clengine.Argument clengine.Element|clengine.Buffer|clengine.Image|clengine.Sampler|clengine.LocalMemory|clengine.Null

---@class clengine.Parameter
---@field name string? nil if the driver does not say
---@field type string?
---@field kind "value"|"global"|"constant"|"local"|"image"|"sampler"|"unknown"

---@class clengine.Range: clengine.CommandOptions
---@field global clengine.Extent
---@field group clengine.Extent? 0 leaves the choice to the driver
---@field offset clengine.Extent? from 0

---@class clengine.Kernel: clengine.Object
---@field name string
---@field parameters clengine.Parameter[]
---@field max_group integer
---@field group_multiple integer
---@field required_group integer[]?
---@field local_memory integer bytes
---@field private_memory integer bytes
---@field context clengine.Context
local Kernel = {}

--- Sets an argument, or a table of them. They stay set.
---@param parameter string|integer its name or position
---@param value clengine.Argument
---@return clengine.Kernel self
---@overload fun(self: clengine.Kernel, arguments: table<string|integer, clengine.Argument>): clengine.Kernel
function Kernel:set(parameter, value) end

--- Sets all arguments, if any are given, and launches.
---@param range clengine.Extent|clengine.Range|clengine.Tile
---@param ... clengine.Argument
---@return clengine.Event
function Kernel:enqueue(range, ...) end

--- Like `enqueue`, but cheaper, since it makes no event.
---@param range clengine.Extent|clengine.Range|clengine.Tile
---@param ... clengine.Argument
function Kernel:launch(range, ...) end
