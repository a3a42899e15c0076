--- Separates a plan into a kernel's arguments and its form.
---
--- Every size, offset, stride and constant is an argument, so a loop that changes those builds nothing. The form
--- is all that the source depends on: lists of plain values, which `binding.find` looks up without making a string.
local cl = require "clengine"

local binding = {}

local NONE, UNIT = 0, -1
binding.NONE, binding.UNIT = NONE, UNIT

local INT_LIMIT, ARGUMENT_BYTES = 1 << 30, 1024

--- Loops count from 1, outermost first. A parameter is its number, from 1.
---@class clengine.tensor.Form
---@field arguments any[] integers, and the storages and constants whose buffers and values go there
---@field types (clengine.tensor.Type|string)[] of the parameters: an element type for a pointer
---@field header any[] the width, the index type, the reduction or false, whether it runs, the lane's loop, the loop that is cut or false, the number of kept loops and of all
---@field sizes integer[] the parameter for each loop
---@field splits any[][] each the loop, the wrap or false, and the parameters for the bound and the length or false
---@field stores any[][] accesses
---@field steps any[][] each the operation, the type, three operands or false, and an access, a parameter, a split or a reduction
---@field results integer[]

---@param self clengine.tensor.Form
---@param value any
---@param type clengine.tensor.Type|string
---@return integer
local function add(self, value, type)
  local number = #self.types + 1
  self.arguments[number], self.types[number] = value, type
  return number
end

--- An access as a list: the parameters for its buffer, offset and index's stride; a stride and a wrap for each
--- loop; then the splits that guard it, negative for the side before the bound.
---@param self clengine.tensor.Form
---@param access clengine.tensor.Access
---@param order integer[]
---@param shared table parameters by storage, and by stride
---@return any[]
local function bind_access(self, access, order, shared)
  local storage, wraps = access.storage, access.wraps
  local buffer = storage and (shared[storage] or add(self, storage, storage.type))
  if storage and not access.is_store then shared[storage] = buffer end
  local form = {
    buffer,
    add(self, access.offset, "INDEX"),
    access.pick and add(self, access.pick, "INDEX") or false,
    0,
    0,
  }
  for loop = 1, #order do
    local axis = order[loop]
    local stride = access[axis]
    local code = stride == 0 and NONE or stride == 1 and UNIT or shared[stride] or add(self, stride, "INDEX")
    shared[stride], form[2 * loop + 2], form[2 * loop + 3] = code, code, wraps and wraps[axis] or false
  end
  local guard = access.guard
  while guard do
    form[#form + 1], guard = guard.is_past and guard.split or -guard.split, guard.outer
  end
  return form
end

--- A GPU's integers are 32 bits wide, and it takes several steps for a wider one.
---@param plan clengine.tensor.Plan
---@param job clengine.tensor.Job
---@return string
local function index_type(plan, job)
  for _, access in ipairs(plan.accesses) do
    if (access.storage and access.storage.count or access.node.dims.count) > INT_LIMIT then return "long" end
    if math.abs(access.offset) > INT_LIMIT then return "long" end
  end
  return job.dims.count > INT_LIMIT and "long" or "int"
end

---@param plan clengine.tensor.Plan
---@param loops clengine.tensor.Loops
---@param job clengine.tensor.Job
---@return clengine.tensor.Form
function binding.new(plan, loops, job)
  local order, kept, loop_of = { table.unpack(loops.kept) }, #loops.kept, {}
  if not loops.is_lane_reduced then
    kept = kept + 1
    order[kept] = loops.lane
  end
  table.move(loops.reduced, 1, #loops.reduced, kept + 1, order)
  if loops.is_lane_reduced then order[#order + 1] = loops.lane end

  ---@type clengine.tensor.Form
  local self = {
    arguments = { loops.rows, loops.rows_each, loops.pieces, loops.span },
    types = { "INDEX", "INDEX", "INDEX", "INDEX" },
    header = {},
    sizes = {},
    splits = {},
    stores = {},
    steps = {},
    results = plan.results,
  }
  if loops.cut then
    add(self, loops.parts, "INDEX")
    add(self, loops.part_length, "INDEX")
    add(self, job.dims.count // job.length, "INDEX")
  end
  for loop, axis in ipairs(order) do
    loop_of[axis], self.sizes[loop] = loop, add(self, plan.sizes[axis], "INDEX")
  end
  self.header = {
    loops.width,
    loops.width > 1 and "long" or index_type(plan, job),
    job.reduction or false,
    job.is_running or false,
    loop_of[loops.lane],
    loop_of[loops.cut] or false,
    kept,
    #order,
  }
  for number, split in ipairs(plan.splits) do
    local bound, length = add(self, split.bound, "INDEX"), split.length and add(self, split.length, "INDEX")
    self.splits[number] = { loop_of[split.axis], split.wrap or false, bound, length or false }
  end
  local shared = {}
  for number = 1, #job.targets do
    self.stores[number] = bind_access(self, plan.accesses[number], order, shared)
  end
  for number, step in ipairs(plan.steps) do
    local detail = step.access and bind_access(self, step.access, order, shared)
      or step.op == "constant" and add(self, step.node, step.type.lane)
      or step.split
      or step.node.reduction
      or false
    self.steps[number] = { step.op, step.type, step[1] or false, step[2] or false, step[3] or false, detail }
  end
  return self
end

--- Whether the arguments take no more room than every device has.
---@param form clengine.tensor.Form
---@return boolean
function binding.fits(form)
  if 8 * #form.types <= ARGUMENT_BYTES then return true end
  local bytes = 0
  for _, kind in ipairs(form.types) do
    local size = type(kind) == "table" and 8 or cl.sizeof(kind == "INDEX" and form.header[2] or kind)
    bytes = bytes + -bytes % size + size
  end
  return bytes <= ARGUMENT_BYTES
end

--- The first parameters. The last three are there only if a reduction is cut.
binding.GEOMETRY = { rows = 1, rows_each = 2, pieces = 3, span = 4, parts = 5, part_length = 6, outputs = 7 }

---@param trie table
---@param list any[]
---@param count integer
---@return table
local function descend(trie, list, count)
  for index = 1, count do
    trie = trie[list[index]]
  end
  return trie
end

local END = { "end" }

--- The place in a trie that stands for a form.
---@param trie table
---@param form clengine.tensor.Form
---@return table
function binding.find(trie, form)
  trie = descend(descend(trie, form.header, #form.header), form.results, #form.results)
  trie = descend(descend(trie, END, 1), form.types, #form.types)
  for _, list in ipairs(form.stores) do
    trie = descend(descend(trie, END, 1), list, #list)
  end
  for _, split in ipairs(form.splits) do
    trie = descend(descend(trie, END, 1), split, 4)
  end
  for _, step in ipairs(form.steps) do
    local access = step[6]
    if type(access) == "table" then
      trie = descend(descend(trie, step, 3), access, #access)
    else
      trie = descend(trie, step, 6)
    end
  end
  return trie
end

return binding
