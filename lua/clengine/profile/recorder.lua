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

--- A queue, or the host. Adding its offset turns its own seconds into those of cl.clock.
---@alias clengine.Track { id: integer, name: string, offset: number }

---@class clengine.Span
---@field total clengine.ProfileTotal
---@field track clengine.Track
---@field bytes integer?
---@field issued number? the host's time just before a command was queued
---@field event clengine.Event? until it has been timed
---@field start number?
---@field seconds number?

---@class clengine.Recorder
---@field totals clengine.ProfileTotal[]
---@field tracks clengine.Track[]
---@field trace clengine.Trace? if spans are kept
---@field untimed integer commands that failed or had not ended
---@field private by_name table<string, table<string, clengine.ProfileTotal>>
---@field private by_queue table<any, clengine.Track>
---@field private pending clengine.Span[]
---@field private by_event table<clengine.Event, clengine.Span> those that have not been timed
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
    by_event = {},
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

--- Records a call that the host has just finished.
---@param name string
---@param start number
---@param bytes integer?
function Recorder:add_call(name, start, bytes)
  self:count {
    total = self:total("host", name),
    track = self.tracks[1],
    bytes = bytes,
    start = start,
    seconds = cl.clock() - start,
  }
end

--- Records a command, to be timed once it has ended.
---@param category "kernel"|"transfer"
---@param name string
---@param event clengine.Event
---@param queue clengine.Queue?
---@param issued number
---@param bytes integer?
function Recorder:add_command(category, name, event, queue, issued, bytes)
  local owner = queue or event.context
  local track = self.by_queue[owner]
  if not track then
    local label = ("queue %d: %s"):format(#self.tracks, event.context.device.name)
    track = { id = #self.tracks + 1, name = label, offset = -math.huge }
    self.by_queue[owner], self.tracks[track.id] = track, track
  end
  local span =
    { total = self:total(category, name), track = track, bytes = bytes, issued = issued, event = event }
  self.pending[#self.pending + 1], self.by_event[event] = span, span
  if #self.pending >= self.next_sweep then self:collect() end
end

---@private
---@param span clengine.Span
---@param waits boolean
---@return boolean is_settled
function Recorder:settle(span, waits)
  local event = span.event
  if not event then return true end
  if not waits and not event.closed then
    local status = event:status()
    if status ~= "complete" and status ~= "failed" then return false end
  end
  local is_timed, times = pcall(event.times, event)
  if not is_timed and cl.is_interruption(times) then error(times, 0) end
  span.event, self.by_event[event] = nil, nil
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

--- Times the commands that have ended, and waits for those that `is_due` picks by their event.
---@param is_due (fun(event: clengine.Event): boolean)?
function Recorder:collect(is_due)
  local left = {}
  for _, span in ipairs(self.pending) do
    if not self:settle(span, span.event and is_due and is_due(span.event) or false) then
      left[#left + 1] = span
    end
  end
  self.pending, self.next_sweep = left, 2 * #left + BATCH
end

--- Waits for one command and times it, since its event is about to be closed.
---@param event clengine.Event
function Recorder:collect_one(event)
  if self.by_event[event] then self:settle(self.by_event[event], true) end
end

--- Times what is left.
---@param waits boolean whether for commands that have not ended
function Recorder:finish(waits)
  self:collect(function()
    return waits
  end)
  self.untimed, self.pending, self.by_event = self.untimed + #self.pending, {}, {}
end

return recorder
