---@meta clengine.native
--- The functions that are written in C. Scripts reach them through `require "clengine"`.

---@class clengine.native
---@field version string
---@field null clengine.Null
---@field methods table<clengine.Kind, table<string, function>> each kind's methods, which a library may add to
local native = {}

---@alias clengine.Kind "array"|"buffer"|"context"|"event"|"image"|"kernel"|"local_memory"|"null"|"program"|"queue"|"sampler"|"struct"|"value"

--- Typed host memory: zeroed, or a copy of the data.
---@param type clengine.Type
---@param contents integer|clengine.Data a count, or the data
---@param options { alignment: integer? }?
---@return clengine.Array
function native.array(type, contents, options) end

--- Whether cl.write_file could write the path. It changes nothing.
---@param path string
---@return boolean
---@return string? reason
function native.can_write(path) end

--- An empty file on no disk, so that neither a kill nor a full disk matters to it.
---@return file* file open for reading and writing
---@return string path by which other programs reach it until it is closed
function native.memory_file() end

--- Monotonic seconds.
---@return number
function native.clock() end

---@param index integer a position in the list of devices
---@return clengine.Context
function native.context(index) end

---@class clengine.RectOptions: clengine.CommandOptions
---@field target clengine.Buffer|clengine.Array
---@field source clengine.Buffer|clengine.Array
---@field size clengine.Extent the box, in elements
---@field target_shape clengine.Extent? the whole grid; by default the box
---@field source_shape clengine.Extent?
---@field target_offset clengine.Extent? from 0
---@field source_offset clengine.Extent?

--- Copies a box between two grids, of which at least one is a buffer.
---@param options clengine.RectOptions
---@return clengine.Event
function native.copy_rect(options) end

--- Every device of every platform; none without a driver.
---@return clengine.Device[]
function native.devices() end

--- The text of one of the engine's own files, or without a path, the list of them.
---@param path string
---@return string?
---@overload fun(): string[]
function native.embedded(path) end

---@param file file*
---@return boolean
function native.is_terminal(file) end

--- Which of the engine's objects a value is, if any.
---@param value any
---@return clengine.Kind?
function native.kind(value) end

--- The argument for a `local` pointer.
---@param type clengine.Type
---@param count integer
---@return clengine.LocalMemory
function native.local_memory(type, count) end

--- A command that has been enqueued, or a call on the host that has ended.
---@class clengine.Report
---@field category "kernel"|"transfer"|"host"
---@field name string
---@field issued number cl.clock() just before it
---@field bytes integer?
---@field unpadded_size integer? a launch's global size that forced slow work-groups on it
---@field event clengine.Event? the observer's own: it outlives its context, and a wait for it flushes no queue
---@field context clengine.Context?
---@field queue clengine.Queue? nil for the context's default one

--- Has a function called for each command but markers, and for each build and new buffer or image.
---@param observer fun(report: clengine.Report)? nil ends the calls
function native.observe(observer) end

---@return integer count how many objects are open
---@return integer bytes about how much memory they hold
function native.open_objects() end

---@param context clengine.Context
---@param source string
---@param flags string
---@param structs table<string, clengine.Struct> those that the source declares
---@return clengine.Program? program nil if the build failed
---@return string verdict
---@return string log
function native.program(context, source, flags, structs) end

--- The parts of the latest errors, newest first, after adding any that are given.
---@param parts clengine.ErrorParts?
---@return clengine.ErrorParts[]
function native.recent_errors(parts) end

--- The bytes that one element takes.
---@param type clengine.Type
---@return integer
function native.sizeof(type) end

---@param name string
---@param fields table[]
---@return clengine.Struct
function native.struct(name, fields) end

---@param noun string
---@param name string
---@param candidates string[]
---@return string message that the name is unknown, with the nearest one or else the candidates
---@return string? nearest
function native.unknown(noun, name, candidates) end

--- A kernel argument of exactly one type, for a typedef or a driver that does not describe parameters.
---@param type clengine.Type
---@param value clengine.Element
---@return clengine.Value
function native.value(type, value) end

--- Writes a file whole or not at all.
---@param path string
---@param contents string|clengine.Array
function native.write_file(path, contents) end

--- Writes pixels of one to four bytes, top row first.
---@param path string
---@param pixels clengine.Array of uchar, uchar2, uchar4 or uint
---@param width integer
---@param height integer
function native.write_png(path, pixels, width, height) end

--- What write_png would write.
---@param pixels clengine.Array
---@param width integer
---@param height integer
---@return string
function native.encode_png(pixels, width, height) end

--- What write_jpeg would write.
---@param pixels clengine.Array
---@param width integer
---@param height integer
---@param quality integer?
---@return string
function native.encode_jpeg(pixels, width, height, quality) end

--- Takes the same pixels as write_png, and leaves out their alpha.
---@param path string
---@param pixels clengine.Array
---@param width integer
---@param height integer
---@param quality integer? 1 to 100; 92 by default
function native.write_jpeg(path, pixels, width, height, quality) end

return native
