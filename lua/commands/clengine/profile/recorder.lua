--- Collects the times of commands from their events, without making the script wait for them.
local cl = require "clengine"

local recorder = {}

local BATCH = 256

---@class clengine.ProfileTotal
---@field category "kernel"|"transfer"|"host"
---@field name string
---@field calls integer
---@field seconds number
---@field longest number
---@field bytes integer
---@field unpadded_size integer? the last global size that forced slow work-groups on a kernel

--- A queue, or the host. Adding its offset turns its own seconds into those of cl.clock.
---@alias clengine.Track { id: integer, name: string, offset: number }

---@class clengine.Span: clengine.Report
---@field total clengine.ProfileTotal
---@field track clengine.Track
---@field start number
---@field seconds number

---@class clengine.Recorder
---@field totals clengine.ProfileTotal[]
---@field tracks clengine.Track[]
---@field trace clengine.Trace? if spans are kept
---@field untimed integer commands that failed or had not ended
---@field private by_name table<string, table<string, clengine.ProfileTotal>>
---@field private by_queue table<clengine.Queue|clengine.Context, clengine.Track>
---@field private pending clengine.Span[]
---@field private next_sweep integer
local Recorder = {}
Recorder.__index = Recorder

---@param trace clengine.Trace?
---@return clengine.Recorder
function recorder.new(trace)
  return setmetatable({
    totals = {},
    tracks = { { id = 1, name = "host", offset = 0 } },
    trace = trace,
    untimed = 0,
    by_name = { kernel = {}, transfer = {}, host = {} },
    by_queue = setmetatable({}, { __mode = "k" }),
    pending = {},
    next_sweep = BATCH,
  }, Recorder)
end

---@private
---@param category "kernel"|"transfer"|"host"
---@param name string
---@return clengine.ProfileTotal
function Recorder:total(category, name)
  local total = self.by_name[category][name]
  if not total then
    total = { category = category, name = name, calls = 0, seconds = 0, longest = 0, bytes = 0 }
    self.by_name[category][name], self.totals[#self.totals + 1] = total, total
  end
  return total
end

---@private
---@param span clengine.Span
function Recorder:count(span)
  local total = span.total
  total.calls, total.bytes = total.calls + 1, total.bytes + (span.bytes or 0)
  total.seconds, total.longest = total.seconds + span.seconds, math.max(total.longest, span.seconds)
  if self.trace then self.trace:add(span) end
end

--- Times a command that has ended, or else waits for it if asked.
---@private
---@param span clengine.Span
---@param waits boolean?
---@return boolean is_settled
function Recorder:settle(span, waits)
  local event = span.event
  if not event then return true end
  local status = event:status()
  if not waits and status ~= "complete" and status ~= "failed" then return false end
  local is_timed, times = pcall(event.times, event)
  if not is_timed and cl.is_interruption(times) then error(times, 0) end
  span.event = nil
  event:close()
  if is_timed then
    span.start, span.seconds = times.started * 1e-9, (times.ended - times.started) * 1e-9
    -- A command is queued after it is issued, so each gives a lower bound on the clocks' difference.
    span.track.offset = math.max(span.track.offset, span.issued - times.queued * 1e-9)
    self:count(span)
  else
    self.untimed = self.untimed + 1
  end
  return true
end

---@private
---@param waits boolean?
function Recorder:collect(waits)
  local left = {}
  for _, span in ipairs(self.pending) do
    if not self:settle(span, waits) then left[#left + 1] = span end
  end
  self.pending, self.next_sweep = left, 2 * #left + BATCH
end

---@private
---@param context clengine.Context
---@param queue clengine.Queue?
---@return clengine.Track
function Recorder:track(context, queue)
  local track = self.by_queue[queue or context]
  if not track then
    -- An event holds its context's memory in the driver, so those of earlier contexts go now.
    self:collect()
    local name = ("queue %d: %s"):format(#self.tracks, context.device.name)
    track = { id = #self.tracks + 1, name = name, offset = -math.huge }
    self.by_queue[queue or context], self.tracks[track.id] = track, track
  end
  return track
end

--- Records a call that the host has just finished, or a command to be timed once it has ended.
---@param report clengine.Report
function Recorder:add(report)
  local span = report --[[@as clengine.Span]]
  span.total = self:total(span.category, (span.name:gsub("^cl%.", "")))
  span.total.unpadded_size = span.unpadded_size or span.total.unpadded_size
  if not span.event then
    span.track, span.start, span.seconds = self.tracks[1], span.issued, cl.clock() - span.issued
    return self:count(span)
  end
  -- A pending span must not keep the script's objects from the collector.
  span.track, span.context, span.queue = self:track(span.context, span.queue), nil, nil
  self.pending[#self.pending + 1] = span
  if #self.pending >= self.next_sweep then self:collect() end
end

--- Times what is left.
---@param waits boolean whether for commands that have not ended
function Recorder:finish(waits)
  for queue in pairs(self.by_queue) do
    if waits and not queue.closed then queue:flush() end
  end
  self:collect(waits)
  self.untimed, self.pending = self.untimed + #self.pending, {}
end

return recorder
