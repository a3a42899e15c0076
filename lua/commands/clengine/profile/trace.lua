--- Keeps a profile's spans, packed since there may be a million, and writes them in the Trace Event Format.
local cl = require "clengine"
local cli = require "clengine.cli"

local trace = {}

local MAX_SPANS, BATCH = 1000000, 1024
--- A span's label and track by number, its start and its length in seconds, and its bytes.
local PACKED, NO_BYTES = "I4I4ddj", -1
local ENTRY = ',\n{"ph":"X",%s,"pid":1,"tid":%d,"ts":%.3f,"dur":%.3f%s}'

---@class clengine.Trace
---@field dropped integer spans past the limit
---@field private labels string[] the JSON of each name and category
---@field private label_of table<clengine.ProfileTotal, integer>
---@field private batches string[]
---@field private latest string[] the spans that are in no batch yet
local Trace = {}
Trace.__index = Trace

---@return clengine.Trace
function trace.new()
  return setmetatable({ dropped = 0, labels = {}, label_of = {}, batches = {}, latest = {} }, Trace)
end

---@private
function Trace:end_batch()
  self.batches[#self.batches + 1], self.latest = table.concat(self.latest), {}
end

---@param span clengine.Span that has been timed
function Trace:add(span)
  if #self.batches * BATCH + #self.latest == MAX_SPANS then
    self.dropped = self.dropped + 1
    return
  end
  local total = span.total
  if not self.label_of[total] then
    table.insert(self.labels, ('"name":%s,"cat":"%s"'):format(cli.json(total.name), total.category))
    self.label_of[total] = #self.labels
  end
  table.insert(
    self.latest,
    PACKED:pack(self.label_of[total], span.track.id, span.start, span.seconds, span.bytes or NO_BYTES)
  )
  if #self.latest == BATCH then self:end_batch() end
end

--- Unlike table.concat, it takes no more room than its result.
---@param pieces string[]
---@return clengine.Array
local function join(pieces)
  local size = 0
  for _, piece in ipairs(pieces) do
    size = size + #piece
  end
  local joined, first = cl.array("uchar", size), 1
  for _, piece in ipairs(pieces) do
    joined:copy(piece, { first = first })
    first = first + #piece
  end
  return joined
end

--- The file's bytes, with times in microseconds from the start of the run.
---@param tracks clengine.Track[]
---@param origin number
---@return clengine.Array
function Trace:encode(tracks, origin)
  self:end_batch()
  local names = {}
  for id, track in ipairs(tracks) do
    names[id] = cli.json { ph = "M", name = "thread_name", pid = 1, tid = id, args = { name = track.name } }
  end
  local pieces = { '{"traceEvents":[\n' .. table.concat(names, ",\n") }
  for _, batch in ipairs(self.batches) do
    local entries = {}
    for position = 1, #batch, PACKED:packsize() do
      local label, track, start, seconds, bytes = PACKED:unpack(batch, position)
      entries[#entries + 1] = ENTRY:format(
        self.labels[label],
        track,
        (start + tracks[track].offset - origin) * 1e6,
        seconds * 1e6,
        bytes == NO_BYTES and "" or (',"args":{"bytes":%d}'):format(bytes)
      )
    end
    pieces[#pieces + 1] = table.concat(entries)
  end
  pieces[#pieces + 1] = "\n]}\n"
  return join(pieces)
end

return trace
