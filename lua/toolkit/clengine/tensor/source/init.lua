--- Writes the OpenCL C of a form, over kernels/tensor/: a statement for each step, within the form's loops.
local Writer = require "clengine.tensor.source.writer"
local operations = require "clengine.tensor.operations"
local reducing = require "clengine.tensor.source.reducing"
local types = require "clengine.tensor.types"

local source = {}

---@param writer clengine.tensor.Writer
---@param number integer
---@param step any[]
local function add_step(writer, number, step)
  local op, type, detail = step[1], step[2], step[6]
  local operands, level, varies, code = {}, 0, false, nil
  writer:need(type)
  if op == "row_total" then return reducing.row(writer, number, type, step[3], detail) end
  if op == "load" or op == "range" then
    code, level, varies = writer:load(type, detail, step[3])
  end
  for position = 1, 3 do
    local operand = step[position + 2]
    if not operand then break end
    operands[position] = "v" .. operand
    level, varies = math.max(level, writer.levels[operand]), varies or writer.varies[operand]
  end
  if op == "constant" then
    code = operations.splat(type, "p" .. detail)
  elseif op == "concatenate" then
    code = ("past%d ? %s : %s"):format(detail, operands[2], operands[1])
    level = math.max(level, writer:level(writer.form.splits[detail][1]))
  elseif not code then
    local taken = writer.form.steps[step[2 + #operands]][2]
    local template = op == "cast" and operations.conversion(taken, type) or op.code[taken]
    code = operations.expand(template --[[@as string]], taken, table.unpack(operands))
  end
  if type == types.named.half and op ~= "load" then code = "round_to_half(" .. code .. ")" end
  writer.levels[number], writer.varies[number] = level, varies
  writer.texts[number] = ("const %sv v%d = %s;"):format(type.name, number, code)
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
  local writer, reduction, is_running = Writer.new(form), form.header[3], form.header[4]
  local values = {}
  for number, step in ipairs(form.steps) do
    add_step(writer, number, step)
  end
  for number, result in ipairs(form.results) do
    values[number] = "v" .. result
  end

  writer:line("kernel void fused(%s) {", parameters(form))
  writer:line "const INDEX item = get_global_id(0);"
  if writer.width == 1 then writer:line "const int live = 1;" end
  writer:steps_of(0)
  writer:open_rows()
  if writer.in_rows < writer.kept then writer:open(writer.kept) end
  if reduction then
    reducing.whole(writer, reduction, is_running, values)
  else
    writer:store(values, "live")
  end
  if writer.in_rows < writer.kept then writer:close(writer.kept) end
  writer:line "}}"
  return table.concat(writer.includes, "\n") .. "\n" .. table.concat(writer.lines, "\n") .. "\n"
end

return source
