--- The text of a generated kernel as it grows: its includes, its loops, and its loads and stores.
---
--- A work-item takes some rows, which are combinations of the kept loops' counters. On a CPU the lanes' loop stays a
--- loop, cut into segments at the bounds of rolls and concatenations. A segment's last vector overlaps the one
--- before, so only a segment shorter than a vector has idle lanes. Each step stands in the outermost loop that it can:
--- level 0 is outside them all, level 1 is a row, and a loop inside that has its number plus one.
local binding = require "clengine.tensor.binding"
local operations = require "clengine.tensor.operations"
local types = require "clengine.tensor.types"

local GEOMETRY, NONE, UNIT, named = binding.GEOMETRY, binding.NONE, binding.UNIT, types.named
local expand, splat = operations.expand, operations.splat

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

---@param form clengine.tensor.Form
---@return clengine.tensor.Writer
function Writer.new(form)
  local width, index, _, _, lane, cut, kept, loops = table.unpack(form.header)
  return setmetatable({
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
end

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

return Writer
