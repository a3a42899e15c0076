---@meta _
--- Devices, contexts, queues and events.

--- Sizes of memory are in bytes.
---@class clengine.Device
---@field index integer its position in cl.devices()
---@field name string
---@field type "gpu"|"cpu"|"accelerator"|"other"
---@field vendor string
---@field version string
---@field driver_version string
---@field language_version string
---@field extensions table<string, true>
---@field compute_units integer
---@field clock_mhz integer
---@field native_float_width integer
---@field global_memory integer
---@field cache integer
---@field cache_line integer
---@field local_memory integer
---@field constant_memory integer
---@field max_allocation integer
---@field alignment_bits integer of a sub-buffer's start
---@field max_group integer
---@field max_group_sizes integer[]
---@field max_parameter_bytes integer
---@field timer_resolution_ns integer
---@field double boolean
---@field unified_memory boolean
---@field images boolean
---@field max_image2d_width integer
---@field max_image2d_height integer
---@field max_image3d_width integer
---@field max_image3d_height integer
---@field max_image3d_depth integer
---@field platform string
---@field platform_vendor string
---@field platform_version string
---@field platform_extensions table<string, true>

--- An in-order queue of commands.
---@class clengine.Queue: clengine.Object
---@field context clengine.Context
local Queue = {}

--- An event that ends after the earlier commands and those in `after`. Later commands wait for it.
---@param options { after: clengine.Event|clengine.Event[]|nil }?
---@return clengine.Event
function Queue:marker(options) end

Queue.barrier = Queue.marker

--- Starts the commands without waiting for them.
function Queue:flush() end

---@param timeout number? seconds
---@return boolean done false after a timeout
function Queue:finish(timeout) end

--- One device and its default queue. Closing it closes all that was made in it.
---@class clengine.Context: clengine.Object
---@field device clengine.Device
local Context = {}

--- Typed device memory: zeroed, or a copy of the data.
---@param type clengine.Type
---@param contents integer|clengine.Data a count, or the data
---@param options { access: clengine.Access? }?
---@return clengine.Buffer
---@overload fun(self: clengine.Context, array: clengine.Array, options: { access: clengine.Access? }?): clengine.Buffer
function Context:buffer(type, contents, options) end

---@param options clengine.ImageOptions
---@return clengine.Image
function Context:image(options) end

---@param options clengine.SamplerOptions?
---@return clengine.Sampler
function Context:sampler(options) end

--- Builds OpenCL C source. A failed build raises with the log.
---@param source string
---@param options clengine.BuildOptions?
---@return clengine.Program
function Context:program(source, options) end

--- Builds a file, which is looked for beside the script first.
---@param path string
---@param options clengine.BuildOptions?
---@return clengine.Program
function Context:program_file(path, options) end

--- A further queue.
---@return clengine.Queue
function Context:queue() end

--- An event that ends after a queue's earlier commands and those in `after`. Later commands wait for it.
---@param options { queue: clengine.Queue?, after: clengine.Event|clengine.Event[]|nil }?
---@return clengine.Event
function Context:marker(options) end

Context.barrier = Context.marker

--- Starts the commands of every queue without waiting for them.
function Context:flush() end

--- Waits for every queue.
---@param timeout number? seconds
---@return boolean done false after a timeout
function Context:finish(timeout) end

---@class clengine.Event: clengine.Object
---@field context clengine.Context
local Event = {}

---@param timeout number? seconds
---@return boolean done false after a timeout
function Event:wait(timeout) end

---@return "queued"|"submitted"|"running"|"complete"|"failed"
function Event:status() end

--- Waits, and gives the device's clock in nanoseconds at each stage.
---@return { queued: integer, submitted: integer, started: integer, ended: integer }
function Event:times() end

--- Waits, and gives how long the command ran.
---@return number
function Event:seconds() end
