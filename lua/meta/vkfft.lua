---@meta clengine.vkfft

---@class clengine.vkfft.Plan
local Plan = {}

--- Queues the transform, in place.
---@param buffer clengine.Buffer of the plan's context, type and length
---@return clengine.Event
function Plan:transform(buffer) end

function Plan:close() end

local vkfft = {}

--- Builds the kernels for one axis of buffers like this one. An inverse is scaled by 1 / length.
---@param buffer clengine.Buffer of float2 or double2
---@param length integer of the axis, from 2
---@param stride integer from one of its elements to the next
---@param inverse boolean?
---@return clengine.vkfft.Plan
function vkfft.plan(buffer, length, stride, inverse) end

return vkfft
