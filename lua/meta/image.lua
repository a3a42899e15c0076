---@meta _
--- Images and samplers. Offsets count pixels from 0, as kernels do.

---@class clengine.ImageOptions
---@field size integer[] width and height, and a depth for three dimensions
---@field format string? of one channel; by default "float"
---@field channels 1|2|4|nil by default 4
---@field access clengine.Access?
---@field data clengine.Data?

---@class clengine.BoxOptions: clengine.CommandOptions
---@field offset integer[]?
---@field size integer[]? by default to the far corner

---@class clengine.ImageReadOptions: clengine.BoxOptions
---@field into clengine.Array|clengine.Buffer|nil

---@class clengine.ImageCopyOptions: clengine.BoxOptions
---@field from integer[]? the offset in the source

---@class clengine.Image: clengine.Object
---@field size integer[]
---@field format string
---@field channels integer
---@field type string a pixel as the host sees it
---@field context clengine.Context
local Image = {}

---@param options clengine.ImageReadOptions?
---@return clengine.Array pixels or the buffer that was given as `into`
---@return clengine.Event event only with wait = false
function Image:read(options) end

---@param data clengine.Data|clengine.Buffer
---@param options clengine.BoxOptions?
---@return clengine.Event
function Image:write(data, options) end

---@param colour number|number[] four channels, as a kernel would write them
---@param options clengine.BoxOptions?
---@return clengine.Event
function Image:fill(colour, options) end

--- Copies another image into this one.
---@param source clengine.Image
---@param options clengine.ImageCopyOptions?
---@return clengine.Event
function Image:copy(source, options) end

---@class clengine.SamplerOptions
---@field normalized boolean? whether coordinates run from 0 to 1
---@field addressing "clamp_to_edge"|"clamp"|"repeat"|"mirrored_repeat"|"none"|nil
---@field filter "nearest"|"linear"|nil

---@class clengine.Sampler: clengine.Object
---@field context clengine.Context
