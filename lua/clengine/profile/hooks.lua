--- Wraps the engine's methods, so that a recorder sees every command of an unchanged script.
local cl = require "clengine"

local clock = cl.clock

---@param sizes integer|integer[]
---@param offset integer[]? subtracted from each size
---@return integer
local function volume(sizes, offset)
  local count = 1
  for axis, size in ipairs(type(sizes) == "table" and sizes or { sizes }) do
    count = count * (size - (offset and offset[axis] or 0))
  end
  return count
end

---@param buffer clengine.Buffer
---@param count integer?
---@param first integer?
---@return integer bytes
local function part_bytes(buffer, count, first)
  return (count or #buffer - (first or 1) + 1) * cl.sizeof(buffer.type)
end

--- A list for a vector type may hold the components in a row.
---@param buffer clengine.Buffer
---@param data clengine.Data
---@return integer bytes
local function data_bytes(buffer, data)
  if type(data) == "string" then return #data end
  if cl.kind(data) then
    return (data --[[@as clengine.Array]]).bytes
  end
  local lanes = type(data[1]) == "number" and tonumber(tostring(buffer.type):match "%d+$") or 1
  return #data // lanes * cl.sizeof(buffer.type)
end

---@param image clengine.Image
---@param options table
---@param corner integer[]?
---@return integer bytes
local function box_bytes(image, options, corner)
  return (options.size and volume(options.size) or volume(image.size, corner)) * cl.sizeof(image.type)
end

--- The transfers that take one argument and then options, and return an event; each gives its bytes.
---@type table<string, table<string, fun(self: any, argument: any, options: table): integer>>
local TRANSFERS = {
  buffer = {
    write = data_bytes,
    fill = function(buffer, _, options)
      return part_bytes(buffer, options.count, options.first)
    end,
    copy = function(_, source, options)
      return part_bytes(source, options.count, options.from)
    end,
  },
  image = {
    write = function(image, _, options)
      return box_bytes(image, options, options.offset)
    end,
    fill = function(image, _, options)
      return box_bytes(image, options, options.offset)
    end,
    copy = function(_, source, options)
      return box_bytes(source, options, options.from)
    end,
  },
}

---@param record clengine.Recorder
local function wrap_commands(record)
  local enqueue, copy_rect = cl.methods.kernel.enqueue, cl.copy_rect
  function cl.methods.kernel.enqueue(kernel, range, ...)
    local issued, event = clock(), enqueue(kernel, range, ...)
    record:add_command("kernel", kernel.name, event, type(range) == "table" and range.queue or nil, issued)
    return event
  end
  function cl.copy_rect(options)
    local issued, event = clock(), copy_rect(options)
    local bytes = volume(options.size) * cl.sizeof(options.source.type)
    record:add_command("transfer", "copy_rect", event, options.queue, issued, bytes)
    return event
  end
  for kind, measures in pairs(TRANSFERS) do
    for name, measure in pairs(measures) do
      local method, label = cl.methods[kind][name], kind .. ":" .. name
      cl.methods[kind][name] = function(object, argument, options, ...)
        local issued, event = clock(), method(object, argument, options, ...)
        options = options or {}
        record:add_command(
          "transfer",
          label,
          event,
          options.queue,
          issued,
          measure(object, argument, options)
        )
        return event
      end
    end
  end
end

--- A read or a map gives its event only if it does not wait, so the wait is made here instead.
---@param record clengine.Recorder
---@param kind "buffer"|"image"
---@param name "read"|"map"
local function wrap_fetch(record, kind, name)
  local method, label = cl.methods[kind][name], kind .. ":" .. name
  cl.methods[kind][name] = function(...)
    local arguments = table.pack(...)
    local position = name == "map" and type(arguments[2]) ~= "table" and 3 or 2
    local given, options = arguments[position], { wait = false }
    if given ~= nil and (type(given) ~= "table" or type(given.wait or false) ~= "boolean") then
      return method(...)
    end
    for key, value in pairs(given or {}) do
      options[key] = key ~= "wait" and value
    end
    arguments[position] = options
    local issued, result, event = clock(), method(table.unpack(arguments, 1, math.max(position, arguments.n)))
    record:add_command("transfer", label, event, options.queue, issued, result.bytes)
    if given and given.wait == false then return result, event end
    -- A caller whose wait fails never gets the mapping, so it must not stay.
    local _ <close> = name == "map"
      and setmetatable({}, {
        __close = function(_, failure)
          if failure then result:close() end
        end,
      })
    event:wait()
    return result
  end
end

--- Builds and creations have no event, so the host's clock times them.
---@param record clengine.Recorder
local function wrap_host_calls(record)
  local labels =
    { program = "build", program_file = "build", buffer = "create buffer", image = "create image" }
  for name, label in pairs(labels) do
    local method = cl.methods.context[name]
    cl.methods.context[name] = function(...)
      local start, made = clock(), method(...)
      record:add_call(
        label,
        start,
        name == "buffer" and made.bytes or name == "image" and box_bytes(made, {}) or nil
      )
      return made
    end
  end
end

--- An event's times are lost once it or its context is closed, whether by close() or by <close>.
---@param record clengine.Recorder
local function wrap_closing(record)
  local function intercept(kind, collect)
    local close = cl.methods[kind].close
    local function collect_and_close(object, failure)
      if cl.kind(object) == kind then collect(object, not cl.is_interruption(failure)) end
      close(object)
    end
    cl.methods[kind].close = collect_and_close
    return collect_and_close
  end
  local closers = {
    context = intercept("context", function(context, waits)
      record:collect(function(event)
        return waits and event.context == context
      end)
    end),
    event = intercept("event", function(event, waits)
      if waits then record:collect_one(event) end
    end),
  }
  -- A metatable can be reached only through an object, so this waits for the first command.
  local add_command = record.add_command
  function record.add_command(_, category, name, event, ...)
    debug.getmetatable(event).__close = closers.event
    debug.getmetatable(event.context).__close = closers.context
    record.add_command = nil
    add_command(record, category, name, event, ...)
  end
end

---@param record clengine.Recorder
return function(record)
  wrap_commands(record)
  wrap_fetch(record, "buffer", "read")
  wrap_fetch(record, "buffer", "map")
  wrap_fetch(record, "image", "read")
  wrap_host_calls(record)
  wrap_closing(record)
end
