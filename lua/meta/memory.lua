---@meta _
--- Host arrays and device buffers. Positions count from 1.

---@class clengine.Array: clengine.Object
---@field type clengine.Type
---@field bytes integer
---@field [integer] any
---@operator len: integer
local Array = {}

---@return any[]
function Array:totable() end

--- The raw bytes.
---@return string
function Array:tostring() end

--- An array over part of the same memory.
---@param first integer
---@param count integer? by default to the end
---@return clengine.Array
function Array:slice(first, count) end

--- The same bytes as another type.
---@param type clengine.Type
---@return clengine.Array
function Array:view(type) end

---@param value clengine.Element
---@return clengine.Array self
function Array:fill(value) end

--- Copies the data in and returns this array, or without data, returns a copy.
---@param data clengine.Data?
---@param options { first: integer? }?
---@return clengine.Array
function Array:copy(data, options) end

---@class clengine.Buffer: clengine.Object
---@field type clengine.Type
---@field bytes integer
---@field access clengine.Access
---@field context clengine.Context
---@operator len: integer
local Buffer = {}

---@class clengine.WriteOptions: clengine.CommandOptions
---@field first integer? the position in the buffer

---@class clengine.PartOptions: clengine.WriteOptions
---@field count integer? by default to the end

---@class clengine.ReadOptions: clengine.PartOptions
---@field into clengine.Array? filled instead of a new array

---@class clengine.CopyOptions: clengine.PartOptions
---@field from integer? the position in the source

---@param options clengine.ReadOptions?
---@return clengine.Array
---@return clengine.Event event only with wait = false
function Buffer:read(options) end

---@param data clengine.Data
---@param options clengine.WriteOptions?
---@return clengine.Event
function Buffer:write(data, options) end

---@param value clengine.Element
---@param options clengine.PartOptions?
---@return clengine.Event
function Buffer:fill(value, options) end

--- Copies another buffer into this one.
---@param source clengine.Buffer
---@param options clengine.CopyOptions?
---@return clengine.Event
function Buffer:copy(source, options) end

--- An array over the buffer's memory, until it is closed or the buffer is unmapped.
---@param access "read"|"write"|"discard"|nil by default "read"
---@param options clengine.PartOptions?
---@return clengine.Array
---@return clengine.Event event only with wait = false
---@overload fun(self: clengine.Buffer, options: clengine.PartOptions): clengine.Array, clengine.Event
function Buffer:map(access, options) end

function Buffer:unmap() end

--- A sub-buffer, whose start must be aligned as the device requires.
---@param first integer
---@param count integer? by default to the end
---@return clengine.Buffer
function Buffer:slice(first, count) end

--- The same bytes as another type.
---@param type clengine.Type
---@return clengine.Buffer
function Buffer:view(type) end

--- Calls `watcher(owner)` once, before the buffer or a slice of it is next written, mapped or closed.
---@generic T: table
---@param owner T has one watcher for each buffer, and is not kept alive
---@param watcher fun(owner: T)
function Buffer:watch(owner, watcher) end
