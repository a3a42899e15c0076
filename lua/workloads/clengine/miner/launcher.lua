--- The search kernel on one device: launches a batch of counters, and gives back those that it says are solutions.
local cl = require "clengine"
local errors = require "clengine.errors"
local jobs = require "clengine.miner.jobs"
local nonces = require "clengine.miner.nonces"
local shapes = require "clengine.shapes"

local CAPACITY = 1024

--- A CPU's work-item amortises its set-up over a long run; a GPU needs many items instead. PoCL compiles a kernel
--- again for a launch of 65,535 items or more.
local CPU = { run = 4096, max_items = 65000 }
local GPU = { run = 256, max_items = 1 << 23 }

---@class clengine.miner.Tuning
---@field width (1|4|8|16)? the lanes of a work-item
---@field sha_instructions boolean? whether to hash with the CPU's SHA instructions instead
---@field streams (1|2)? how many hashes, or vectors of them, it interleaves

---@class clengine.miner.Batch
---@field job clengine.miner.Job
---@field prefix string
---@field base integer
---@field count integer
---@field launch clengine.Event
---@field transfer clengine.Event
---@field found clengine.Array
---@field seconds number? on the device, once it has ended
---@field candidates integer[]? counters in descending order, once it has ended

---@class clengine.miner.Launcher
---@field context clengine.Context
---@field run integer the counters of one work-item
---@field private kernel clengine.Kernel
---@field private group integer
---@field private max_count integer
---@field private slots { buffer: clengine.Buffer, array: clengine.Array }[] the next to use is first
local Launcher = {}
Launcher.__index = Launcher

--- How many batches may be under way at once.
Launcher.DEPTH = 2

---@param context clengine.Context
---@return boolean
local function has_sha_instructions(context)
  if context.device.type ~= "cpu" then return false end
  local program <close> = context:program_file "clengine/miner/probe.cl"
  local kernel <close> = program:kernel "probe_sha_instructions"
  local answer <close> = context:buffer("uint", 1)
  kernel:launch(1, answer)
  local has_them <close> = answer:read()
  return has_them[1] == 1
end

--- The SHA instructions beat all vectors but AVX-512's. One of those keeps Intel's units full; AMD has more units, and
--- they can take longer to answer.
---@param context clengine.Context
---@param tuning clengine.miner.Tuning
---@return clengine.miner.Tuning
local function complete(context, tuning)
  local device, instructions = context.device, tuning.sha_instructions
  local width = shapes.width(device, tuning.width)
  if instructions == nil then
    local is_width_given = tuning.width or (os.getenv "CLENGINE_WIDTH" or "") ~= ""
    instructions = not is_width_given and width < 16 and has_sha_instructions(context)
  elseif instructions and not has_sha_instructions(context) then
    errors.refuse(
      "miner.new",
      "sha_instructions",
      "%s has no SHA instructions that its driver can use; leave the option out",
      device.name
    )
  end
  local has_latency = instructions or width == 16 and device.vendor:find "AMD"
  return { width = width, sha_instructions = instructions, streams = tuning.streams or has_latency and 2 or 1 }
end

---@param context clengine.Context
---@param tuning clengine.miner.Tuning
---@return clengine.miner.Launcher
function Launcher.new(context, tuning)
  local shape = shapes.is_cpu(context.device) and CPU or GPU
  tuning = complete(context, tuning)
  local file = tuning.sha_instructions and "clengine/miner/instructions.cl" or "clengine/miner/lanes.cl"
  local program <close> = context:program_file(file, {
    defines = {
      WIDTH = tuning.width,
      STREAMS = tuning.streams,
      RUN = shape.run,
      CAPACITY = CAPACITY,
      DIGITS = table.concat({ nonces.DIGITS:byte(1, -1) }, ","),
      FILLER = nonces.FILLER:byte(),
    },
  })
  local kernel, slots = program:kernel "search", {}
  for i = 1, Launcher.DEPTH do
    slots[i] = { buffer = context:buffer("uint", 1 + CAPACITY), array = cl.array("uint", 1 + CAPACITY) }
  end
  return setmetatable({
    context = context,
    run = shape.run,
    kernel = kernel,
    group = shapes.group(kernel),
    max_count = shape.run * shape.max_items,
    slots = slots,
  }, Launcher)
end

--- The most counters for one batch. It expects to fill a quarter of the list of candidates, so that the chance of an
--- honest overflow is below 1e-280.
---@param work integer
---@return integer
function Launcher:limit(work)
  return math.floor(math.min(self.max_count, math.max(CAPACITY, jobs.expected_hashes(work) * CAPACITY / 4)))
end

--- Starts a batch, which takes over the memory of the one that was started DEPTH batches before.
---@param job clengine.miner.Job
---@param prefix string
---@param base integer
---@param count integer from 1 to the limit
---@return clengine.miner.Batch
function Launcher:start(job, prefix, base, count)
  local slot = self.slots[1]
  self.slots = { self.slots[2], slot }
  local header = { string.unpack(">I4I4I4I4I4I4", job.address .. job.block .. prefix) }
  header[7], header[8] = 0, 0
  local runs = (base + count - 1) // self.run - base // self.run + 1

  slot.buffer:fill(0, { count = 1 }):close()
  local launch = self.kernel:enqueue(
    shapes.padded(runs, self.group),
    cl.value("uint8", header),
    cl.value("ulong", base),
    cl.value("uint", count),
    cl.value("ulong", job.work),
    slot.buffer
  )
  local found, transfer = slot.buffer:read { into = slot.array, wait = false }
  self.context:flush()
  return {
    job = job,
    prefix = prefix,
    base = base,
    count = count,
    launch = launch,
    transfer = transfer,
    found = found,
  }
end

---@param format string
---@param ... any
function Launcher:fault(format, ...)
  errors.raise("device fault: %s %s", self.context.device.name, format:format(...))
end

--- Waits for a batch, and fills in its candidates and seconds.
---@param batch clengine.miner.Batch
---@param timeout number?
---@return boolean has_ended
function Launcher:finish(batch, timeout)
  if not batch.transfer:wait(timeout) then return false end
  local listed, candidates = batch.found[1], {}
  if listed > math.min(CAPACITY, batch.count) then
    self:fault("claims %d solutions among %d nonces", listed, batch.count)
  end
  for i = 1, listed do
    candidates[i] = batch.base + batch.found[1 + i]
  end
  table.sort(candidates, function(a, b)
    return a > b
  end)
  for i, counter in ipairs(candidates) do
    if counter >= (candidates[i - 1] or batch.base + batch.count) then
      self:fault("lists counter %d twice or outside its batch", counter)
    end
  end
  batch.seconds, batch.candidates = batch.launch:seconds(), candidates
  batch.launch:close()
  batch.transfer:close()
  return true
end

--- Hashes a candidate again on the host, and raises unless it solves the batch's job.
---@param batch clengine.miner.Batch
---@param counter integer
---@return clengine.miner.Solution
function Launcher:confirm(batch, counter)
  local solution = jobs.attempt(batch.job, nonces.spell(batch.prefix, counter))
  if solution.score > batch.job.work then
    self:fault(
      "offers the nonce %s, whose score %d is above the work %d",
      solution.nonce,
      solution.score,
      solution.work
    )
  end
  solution.counter = counter
  return solution
end

--- A device that finds nothing would otherwise search for ever. This also has the driver finish compiling.
function Launcher:self_test()
  local job = jobs.check { address = "kselftest0", block = "0123456789ab", work = 1 << 47 }
  local base, count = (1 << 36) - 16, 32
  local batch, expected = self:start(job, job.prefix, base, count), {}
  self:finish(batch)
  for counter = base + count - 1, base, -1 do
    if jobs.attempt(job, nonces.spell(job.prefix, counter)).score <= job.work then
      expected[#expected + 1] = counter
    end
  end
  if table.concat(batch.candidates, " ") ~= table.concat(expected, " ") then
    self:fault "disagrees with the host's SHA-256 in the self-test"
  end
end

function Launcher:close()
  self.kernel:close()
  for _, slot in ipairs(self.slots) do
    slot.buffer:close()
    slot.array:close()
  end
end

return Launcher
