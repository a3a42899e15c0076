--- Writes the OpenCL C of a form, over kernels/tensor/.
---
--- A work-item takes some rows, which are combinations of the kept loops' counters. On a CPU the lanes' loop stays a
--- loop, cut into stretches at the bounds of rolls and concatenations. A stretch's last vector overlaps the one
--- before, so only a stretch shorter than a vector has idle lanes. Each step stands in the outermost loop that it can:
--- level 0 is outside them all, level 1 is a row, and a loop inside that has its number plus one.
local binding = require "clengine.tensor.binding"
local operations = require "clengine.tensor.operations"
local types = require "clengine.tensor.types"

local source = {}

--- The most elements of a row whose total a kernel takes in passing. It keeps a copy of them on its stack.
source.LONGEST_ROW = 4096

local GEOMETRY, NONE, UNIT, named = binding.GEOMETRY, binding.NONE, binding.UNIT, types.named

---@class clengine.tensor.Writer
---@field form clengine.tensor.Form
---@field width integer
---@field lane integer
---@field cut integer|false
---@field kept integer
---@field loops integer
---@field in_rows integer the loops that a row stands for
---@field lines string[]
---@field includes table the lines that include a file for a type, and those as keys
---@field texts string[] the statement of each step
---@field levels integer[] by step
---@field varies boolean[] by step: whether its lanes differ
local Writer = {}
Writer.__index = Writer

---@param format string
---@param ... any
function Writer:line(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---@param file string
---@param type clengine.tensor.Type
---@param stored clengine.tensor.Type?
function Writer:include(file, type, stored)
  local text = ('#define T %s\n#define STORED %s\n#include "clengine/tensor/%s.cl"\n#undef T\n#undef STORED'):format(
    type.name,
    (stored or type).name,
    file
  )
  if self.includes[text] then return end
  self.includes[#self.includes + 1], self.includes[text] = text, true
end

--- Includes all that a type's steps may call.
---@param type clengine.tensor.Type
function Writer:need(type)
  local stored = type.kind == "complex" and type.real
    or type == named.half and named.ushort
    or type == named.bool and named.uchar
  if not stored then
    self:include("access", type)
    return self:include(type.is_integer and "integer" or "floating", type)
  end
  self:need(stored)
  self:need(named[type.lane])
  self:include(type.kind == "complex" and "complex" or "encoded", type, stored)
end

---@param code string
---@param type clengine.tensor.Type
---@param ... string the operands
---@return string
local function expand(code, type, ...)
  local words = { T = type.name, L = type.lane, M = type.mask }
  words["1"], words["2"], words["3"] = ...
  return (code:gsub("%$([TLM123])", words))
end

---@param name string
---@param type clengine.tensor.Type
---@param ... string
---@return string
local function apply(name, type, ...)
  return expand(operations.named[name].code[type] --[[@as string]], type, ...)
end

--- Every lane set to a scalar.
---@param type clengine.tensor.Type
---@param scalar string
---@return string
local function splat(type, scalar)
  local lanes = ("(%sv)(%s)(%s)"):format(type.lane, type.lane, scalar)
  if type.kind == "complex" then return ("make_%s(%s, 0)"):format(type.name, lanes) end
  return type.kind == "bool" and lanes .. " != 0" or lanes
end

---@param loop integer
---@return integer
function Writer:level(loop)
  return loop <= self.in_rows and 1 or loop + 1
end

---@param loop integer
---@param wrap integer|false
---@return string
local function counter(loop, wrap)
  return wrap and ("(i%d - back%d)"):format(loop, wrap) or "i" .. loop
end

---@param access any[]
---@return string offset
---@return string stride across the lanes
---@return string? guard
---@return integer level
function Writer:address(access)
  local terms, guards, stride, level = { "p" .. access[2] }, {}, "0", 0
  for loop = 1, self.loops do
    local code = access[2 * loop + 2]
    if code ~= NONE then
      local factor = code == UNIT and "1" or "p" .. code
      terms[#terms + 1], level = counter(loop, access[2 * loop + 3]) .. " * " .. factor, self:level(loop)
      if loop == self.lane and self.width > 1 then stride = factor end
    end
  end
  for index = 2 * self.loops + 4, #access do
    local split = access[index]
    guards[#guards + 1] = (split > 0 and "past" or "!past") .. math.abs(split)
    level = math.max(level, self:level(self.form.splits[math.abs(split)][1]))
  end
  return "(" .. table.concat(terms, " + ") .. ")", stride, guards[1] and table.concat(guards, " && "), level
end

---@param type clengine.tensor.Type
---@param access any[]
---@param index integer|false the step that has positions along one axis
---@return string code
---@return integer level
---@return boolean varies
function Writer:load(type, access, index)
  local offset, stride, guard, level = self:address(access)
  local varies = stride ~= "0"
  local code
  if not access[1] then
    code = expand("($Tv)($T)$1 + CONVERT($T, simd_lane()) * ($T)$2", type, offset, stride)
  elseif index and self.varies[index] then
    local offsets = ("v%d * p%d + CONVERT(long, simd_lane()) * %s"):format(index, access[3], stride)
    code, varies = ("pick_%s(p%d + %s, %s, live)"):format(type.name, access[1], offset, offsets), true
  else
    if index then offset = ("(%s + FIRST_LANE(v%d) * p%d)"):format(offset, index, access[3]) end
    code = ("load_%s(p%d + %s, %s, %s)"):format(
      type.name,
      access[1],
      offset,
      stride,
      varies and "live" or "WIDTH"
    )
  end
  return guard and ("%s ? %s : %s"):format(guard, code, splat(type, "0")) or code, level, varies
end

---@param number integer
---@param step any[]
function Writer:step(number, step)
  local op, type, detail = step[1], step[2], step[6]
  local operands, level, varies, code = {}, 0, false, nil
  self:need(type)
  if op == "row_total" then return self:row_total(number, type, step[3], detail) end
  if op == "load" or op == "range" then
    code, level, varies = self:load(type, detail, step[3])
  end
  for position = 1, 3 do
    local operand = step[position + 2]
    if not operand then break end
    operands[position] = "v" .. operand
    level, varies = math.max(level, self.levels[operand]), varies or self.varies[operand]
  end
  if op == "constant" then
    code = splat(type, "p" .. detail)
  elseif op == "concatenate" then
    code = ("past%d ? %s : %s"):format(detail, operands[2], operands[1])
    level = math.max(level, self:level(self.form.splits[detail][1]))
  elseif not code then
    local taken = self.form.steps[step[2 + #operands]][2]
    local template = op == "cast" and operations.conversion(taken, type) or op.code[taken]
    code = expand(template --[[@as string]], taken, table.unpack(operands))
  end
  if type == named.half and op ~= "load" then code = "round_to_half(" .. code .. ")" end
  self.levels[number], self.varies[number] = level, varies
  self.texts[number] = ("const %sv v%d = %s;"):format(type.name, number, code)
end

---@param level integer
function Writer:steps_of(level)
  for number, text in ipairs(self.texts) do
    if self.levels[number] == level then self:line("%s", text) end
  end
end

--- Which side of each bound a loop's counter is on. The lanes' loop stops at the next one.
---@param loop integer
---@param stops boolean?
function Writer:splits_of(loop, stops)
  for number, split in ipairs(self.form.splits) do
    if split[1] == loop then
      local back = split[2] and "back" .. split[2] or "0"
      self:line("const bool past%d = i%d - %s >= p%d;", number, loop, back, split[3])
      if stops then self:line("if (!past%d) stop = min(stop, p%d + %s);", number, split[3], back) end
      if split[4] then
        self:line("const INDEX back%d = %s + (past%d ? p%d : 0);", number, back, number, split[4])
      end
    end
  end
end

function Writer:open_rows()
  local form, at = self.form, GEOMETRY
  if self.width == 1 then
    self:line("for (INDEX row = item; row < p%d; row = p%d) {", at.rows, at.rows)
  else
    self:line(
      "const INDEX first_row = item / p%d * p%d, first = item %% p%d * p%d;",
      at.pieces,
      at.rows_each,
      at.pieces,
      at.span
    )
    self:line("for (INDEX row = first_row; row < min(p%d, first_row + p%d); row++) {", at.rows, at.rows_each)
  end
  local digits = {}
  for loop = self.in_rows, 1, -1 do
    digits[#digits + 1] = { "i" .. loop, form.sizes[loop] }
  end
  if self.cut then
    table.insert(digits, self.width == 1 and self.cut == self.lane and 1 or #digits + 1, { "part", at.parts })
  end
  if digits[1] then self:line "INDEX rest = row;" end
  for index, digit in ipairs(digits) do
    local is_last = index == #digits
    self:line(
      is_last and "const INDEX %s = rest;" or "const INDEX %s = rest %% p%d; rest /= p%d;",
      digit[1],
      digit[2],
      digit[2]
    )
  end
  for loop = 1, self.in_rows do
    self:splits_of(loop)
  end
  self:steps_of(1)
end

---@param loop integer
function Writer:open(loop)
  local at, first, last, step = GEOMETRY, "0", "p" .. self.form.sizes[loop], "1"
  if loop == self.cut and self.width == 1 then
    first, step = "part", "p" .. at.parts
  elseif loop == self.cut or loop <= self.kept then
    local length = "p" .. (loop == self.cut and at.part_length or at.span)
    first = loop == self.cut and "part * " .. length or "first"
    last = ("min(%s, %s + %s)"):format(last, first, length)
  end
  if loop == self.lane and self.width > 1 then
    self:line("for (INDEX i%d = %s, stop, slot = 0; i%d < %s; i%d = stop) {", loop, first, loop, last, loop)
    self:line("stop = %s;", last)
    self:splits_of(loop, true)
    self:line("const int live = min(stop - i%d, (INDEX)WIDTH);", loop)
    self:line("for (INDEX next = i%d; next < stop; next += WIDTH, slot++) {", loop)
    self:line("i%d = min(next, stop - live);", loop)
  else
    self:line("for (INDEX i%d = %s; i%d < %s; i%d += %s) {", loop, first, loop, last, loop, step)
    self:splits_of(loop)
  end
  self:steps_of(loop + 1)
end

---@param loop integer
function Writer:close(loop)
  self:line(loop == self.lane and self.width > 1 and "}}" or "}")
end

---@param values string[]
---@param live string
function Writer:store(values, live)
  local form = self.form
  for number, access in ipairs(form.stores) do
    local result = #form.results - #form.stores + number
    local from, to = form.steps[form.results[result]][2], form.types[access[1]] --[[@as clengine.tensor.Type]]
    local offset, stride = self:address(access)
    if self.cut then offset = ("(%s + part * p%d)"):format(offset, GEOMETRY.outputs) end
    self:need(to)
    local value = expand(operations.conversion(from, to), from, values[result])
    self:line("store_%s(%s, p%d + %s, %s, %s);", to.name, value, access[1], offset, stride, live)
  end
end

--- The value that changes nothing in a reduction.
---@param name string
---@param type clengine.tensor.Type
---@return string
local function neutral(name, type)
  if name == "add" or name == "multiply" then return splat(type, name == "add" and "0" or "1") end
  local is_least = name == "maximum"
  if type.kind == "bool" then return splat(type, is_least and "0" or "1") end
  if type.kind == "floating" then return splat(type, is_least and "-INFINITY" or "INFINITY") end
  return splat(type, ("0x%xUL"):format(is_least and type.least or type.most))
end

--- Takes values into the totals. With a position, the first NaN wins, or else the first extreme.
---@param name string
---@param of clengine.tensor.Type[]
---@param values string[]
function Writer:accumulate(name, of, values)
  if not of[2] then return self:line("total1 = %s;", apply(name, of[1], "total1", values[1])) end
  local beats = "CONVERT(int, ($1 %s total1) | (($1 != $1) & (total1 == total1)))"
  local ties = "CONVERT(int, ($1 == total1) | (($1 != $1) & (total1 != total1))) & CONVERT(int, $2 < total2)"
  local code = ("{ const boolv wins = " .. beats .. " | (%s);"):format(name == "minimum" and "<" or ">", ties)
  self:line("%s", expand(code, of[1], table.unpack(values)))
  for index = 1, 2 do
    self:line("total%d = %s;", index, apply("where", of[index], "wins", values[index], "total" .. index))
  end
  self:line "}"
end

--- Leaves the total of all lanes in each.
---@param name string
---@param of clengine.tensor.Type[]
function Writer:fold_lanes(name, of)
  local distance = self.width // 2
  while distance > 0 do
    local lanes = ".s"
    for lane = 0, self.width - 1 do
      lanes = lanes .. ("%x"):format(lane ~ distance)
    end
    self:line "{"
    for index, type in ipairs(of) do
      local code = type.kind == "complex" and "make_$T($1.re$2, $1.im$2)" or "$1$2"
      self:line("const %sv other%d = %s;", type.name, index, expand(code, type, "total" .. index, lanes))
    end
    self:accumulate(name, of, { "other1", "other2" })
    self:line "}"
    distance = distance // 2
  end
end

---@param name string
---@param of clengine.tensor.Type[]
---@return string[] neutrals
function Writer:start_totals(name, of)
  local neutrals = {}
  for index, type in ipairs(of) do
    neutrals[index] = neutral(index == 1 and name or "minimum", type)
    self:line("%sv total%d = %s;", type.name, index, neutrals[index])
  end
  return neutrals
end

--- Values with the lanes that are idle, or that an earlier vector had, made neutral.
---@param of clengine.tensor.Type[]
---@param values string[]
---@param neutrals string[]
---@return string[]
function Writer:new_lanes(of, values, neutrals)
  local is_new, taken = ("(simd_lane() >= (int)(next - i%d)) & (simd_lane() < live)"):format(self.lane), {}
  for index, type in ipairs(of) do
    local masked = apply("where", type, is_new, values[index], "idle" .. index)
    self:line("const %sv idle%d = %s;", type.name, index, neutrals[index])
    self:line("%sv taken%d = %s;", type.name, index, values[index])
    self:line("if (__builtin_expect(next + WIDTH > stop, 0)) taken%d = %s;", index, masked)
    taken[index] = "taken" .. index
  end
  return taken
end

---@param name string
---@param is_running boolean
---@param values string[]
function Writer:reduction(name, is_running, values)
  local of, totals, across_lanes = {}, { "total1", "total2" }, self.lane > self.kept and self.width > 1
  for index, result in ipairs(self.form.results) do
    of[index] = self.form.steps[result][2]
  end
  local neutrals = self:start_totals(name, of)
  for loop = self.kept + 1, self.loops do
    self:open(loop)
  end
  self:accumulate(name, of, across_lanes and self:new_lanes(of, values, neutrals) or values)
  if is_running then self:store(totals, "live") end
  for loop = self.loops, self.kept + 1, -1 do
    self:close(loop)
  end
  if across_lanes then self:fold_lanes(name, of) end
  if not is_running then self:store(totals, across_lanes and "1" or "live") end
end

--- A step that is a whole pass over the row. It keeps its terms for the later passes, which then do not compute them.
---@param number integer
---@param type clengine.tensor.Type
---@param terms integer the step
---@param name string
function Writer:row_total(number, type, terms, name)
  local outer, of = self.lines, { type }
  local keeps = self.form.steps[terms][1] ~= "load" and self.levels[terms] > 1
  self.lines = {}
  self:line(
    "%sv v%d, kept%d[%d]; {",
    type.name,
    number,
    number,
    source.LONGEST_ROW // self.width + #self.form.splits + 1
  )
  local neutrals = self:start_totals(name, of)
  self:open(self.lane)
  if keeps then self:line("kept%d[slot] = v%d;", number, terms) end
  self:accumulate(name, of, self:new_lanes(of, { "v" .. terms }, neutrals))
  self:close(self.lane)
  self:fold_lanes(name, of)
  self:line("v%d = total1; }", number)
  self.texts[number], self.levels[number], self.varies[number] = table.concat(self.lines, "\n"), 1, false
  if keeps then self.texts[terms] = ("const %sv v%d = kept%d[slot];"):format(type.name, terms, number) end
  self.lines = outer
end

---@param form clengine.tensor.Form
---@return string
local function parameters(form)
  local declared, is_written = {}, {}
  for _, access in ipairs(form.stores) do
    is_written[access[1]] = true
  end
  for number, kind in ipairs(form.types) do
    local pointer = type(kind) == "table"
      and ("global %s%s *"):format(is_written[number] and "" or "const ", kind.element)
    declared[number] = ("%s p%d"):format(pointer or kind, number)
  end
  return table.concat(declared, ", ")
end

--- The source of a program with one kernel, `fused`.
---@param form clengine.tensor.Form
---@return string
function source.write(form)
  local width, index, reduction, is_running, lane, cut, kept, loops = table.unpack(form.header)
  local self = setmetatable({
    form = form,
    width = width,
    lane = lane,
    cut = cut,
    kept = kept,
    loops = loops,
    in_rows = width > 1 and lane == kept and kept - 1 or kept,
    lines = {},
    includes = { ("#define WIDTH %d\n#define INDEX %s"):format(width, index) },
    texts = {},
    levels = {},
    varies = {},
  }, Writer)
  local values = {}
  for number, step in ipairs(form.steps) do
    self:step(number, step)
  end
  for number, result in ipairs(form.results) do
    values[number] = "v" .. result
  end

  self:line("kernel void fused(%s) {", parameters(form))
  self:line "const INDEX item = get_global_id(0);"
  if width == 1 then self:line "const int live = 1;" end
  self:steps_of(0)
  self:open_rows()
  if self.in_rows < kept then self:open(kept) end
  if reduction then
    self:reduction(reduction, is_running, values)
  else
    self:store(values, "live")
  end
  if self.in_rows < kept then self:close(kept) end
  self:line "}}"
  return table.concat(self.includes, "\n") .. "\n" .. table.concat(self.lines, "\n") .. "\n"
end

return source
