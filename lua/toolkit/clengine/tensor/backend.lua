--- What the matrix products and transforms share: their native modules, and what they keep for each context.
local cl = require "clengine"
local errors = require "clengine.errors"
local launch = require "clengine.algorithms.launch"

local backend = {}

local PACKAGES = { clblast = "libclblast-dev", openblas = "libopenblas-dev", vkfft = "libvkfft-dev" }

--- A failed `require` searches the disk, so it is tried once.
---@type table<string, table|false>
local modules = {}

--- A native module, if this build has it.
---@param name "clblast"|"openblas"|"vkfft"
---@return any
function backend.find(name)
  if modules[name] == nil then
    local found, result = pcall(require, "clengine." .. name)
    if errors.is_interruption(result) then error(result, 0) end
    modules[name] = found and result
  end
  return modules[name] or nil
end

---@param call string
---@param name "clblast"|"openblas"|"vkfft"
---@return any
function backend.require(call, name)
  return backend.find(name)
    or errors.require_optional(
      "clengine." .. name,
      ("%s module, which %s needs"):format(name, call),
      PACKAGES[name]
    )
end

--- A cache of things that have `close`, which keeps no context alive. Each context's holds those used last.
--- What belonged to a closed context goes with its collection, or at the next miss.
---@param capacity integer
---@return fun(context: clengine.Context, key: string, make: fun(): any): any
function backend.cache(capacity)
  ---@type table<clengine.Context, { key: string, value: any }[]>
  local lists = setmetatable({}, { __mode = "k" })

  local function shorten(list, length)
    while #list > length do
      table.remove(list).value:close()
    end
  end

  return function(context, key, make)
    local list = lists[context] or {}
    lists[context] = list
    for position, entry in ipairs(list) do
      if entry.key == key then
        table.insert(list, 1, table.remove(list, position))
        return entry.value
      end
    end
    for other, entries in pairs(lists) do
      if other.closed then shorten(entries, 0) end
    end
    local value = make()
    table.insert(list, 1, { key = key, value = value })
    shorten(list, capacity)
    return value
  end
end

local programs = backend.cache(math.maxinteger)

--- A file of kernels/tensor/, built for an element type: REAL is its scalar, and IS_COMPLEX is 1 or 0.
---@param context clengine.Context
---@param file string
---@param type string
---@param width integer
---@return clengine.Program
function backend.program(context, file, type, width)
  return programs(context, file .. type .. width, function()
    local real, parts = type:match "^(%a+)(2?)$"
    local defines = { REAL = real, IS_COMPLEX = #parts, WIDTH = width }
    return context:program(
      ('#include "clengine/tensor/%s"'):format(file),
      { defines = defines, name = "tensor" }
    )
  end)
end

--- Launches a work-item for each of `count` elements. That is the kernel's first argument.
---@param program clengine.Program
---@param name string
---@param count integer
---@param ... any its further arguments
function backend.launch(program, name, count, ...)
  launch.each(program, name, { count = count, per_item = 1, bytes = 16 }, cl.value("ulong", count), ...)
end

return backend
