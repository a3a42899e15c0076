--- The parts of a generated kernel that take totals: a reduction, a running total, or a pass over a row.
local operations = require "clengine.tensor.operations"

local reducing = {}

--- The most elements of a row whose total a kernel takes in passing. It keeps a copy of them on its stack.
reducing.LONGEST_ROW = 4096

local expand, splat = operations.expand, operations.splat

---@param name string
---@param type clengine.tensor.Type
---@param ... string
---@return string
local function apply(name, type, ...)
  return expand(operations.named[name].code[type] --[[@as string]], type, ...)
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
---@param writer clengine.tensor.Writer
---@param name string
---@param of clengine.tensor.Type[]
---@param values string[]
local function accumulate(writer, name, of, values)
  if not of[2] then return writer:line("total1 = %s;", apply(name, of[1], "total1", values[1])) end
  local beats = "CONVERT(int, ($1 %s total1) | (($1 != $1) & (total1 == total1)))"
  local ties = "CONVERT(int, ($1 == total1) | (($1 != $1) & (total1 != total1))) & CONVERT(int, $2 < total2)"
  local code = ("{ const boolv wins = " .. beats .. " | (%s);"):format(name == "minimum" and "<" or ">", ties)
  writer:line("%s", expand(code, of[1], table.unpack(values)))
  for index = 1, 2 do
    writer:line("total%d = %s;", index, apply("where", of[index], "wins", values[index], "total" .. index))
  end
  writer:line "}"
end

--- Leaves the total of all lanes in each.
---@param writer clengine.tensor.Writer
---@param name string
---@param of clengine.tensor.Type[]
local function fold_lanes(writer, name, of)
  local distance = writer.width // 2
  while distance > 0 do
    local lanes = ".s"
    for lane = 0, writer.width - 1 do
      lanes = lanes .. ("%x"):format(lane ~ distance)
    end
    writer:line "{"
    for index, type in ipairs(of) do
      local code = type.kind == "complex" and "make_$T($1.re$2, $1.im$2)" or "$1$2"
      writer:line("const %sv other%d = %s;", type.name, index, expand(code, type, "total" .. index, lanes))
    end
    accumulate(writer, name, of, { "other1", "other2" })
    writer:line "}"
    distance = distance // 2
  end
end

---@param writer clengine.tensor.Writer
---@param name string
---@param of clengine.tensor.Type[]
---@return string[] neutrals
local function start_totals(writer, name, of)
  local neutrals = {}
  for index, type in ipairs(of) do
    neutrals[index] = neutral(index == 1 and name or "minimum", type)
    writer:line("%sv total%d = %s;", type.name, index, neutrals[index])
  end
  return neutrals
end

--- Values with the lanes that are idle, or that an earlier vector had, made neutral.
---@param writer clengine.tensor.Writer
---@param of clengine.tensor.Type[]
---@param values string[]
---@param neutrals string[]
---@return string[]
local function new_lanes(writer, of, values, neutrals)
  local is_new, taken = ("(simd_lane() >= (int)(next - i%d)) & (simd_lane() < live)"):format(writer.lane), {}
  for index, type in ipairs(of) do
    local masked = apply("where", type, is_new, values[index], "idle" .. index)
    writer:line("const %sv idle%d = %s;", type.name, index, neutrals[index])
    writer:line("%sv taken%d = %s;", type.name, index, values[index])
    writer:line("if (__builtin_expect(next + WIDTH > stop, 0)) taken%d = %s;", index, masked)
    taken[index] = "taken" .. index
  end
  return taken
end

--- The reduced loops, and the store of their totals.
---@param writer clengine.tensor.Writer
---@param name string
---@param is_running boolean
---@param values string[]
function reducing.whole(writer, name, is_running, values)
  local of, totals, across_lanes = {}, { "total1", "total2" }, writer.lane > writer.kept and writer.width > 1
  for index, result in ipairs(writer.form.results) do
    of[index] = writer.form.steps[result][2]
  end
  local neutrals = start_totals(writer, name, of)
  for loop = writer.kept + 1, writer.loops do
    writer:open(loop)
  end
  accumulate(writer, name, of, across_lanes and new_lanes(writer, of, values, neutrals) or values)
  if is_running then writer:store(totals, "live") end
  for loop = writer.loops, writer.kept + 1, -1 do
    writer:close(loop)
  end
  if across_lanes then fold_lanes(writer, name, of) end
  if not is_running then writer:store(totals, across_lanes and "1" or "live") end
end

--- The passes that load and store a row have little else to do, so one that computes fetches the memory meanwhile.
---@param writer clengine.tensor.Writer
local function prefetch_next_row(writer)
  local form = writer.form
  local function prefetch(access, ahead)
    local offset, stride = writer:address(access)
    if stride == "1" then writer:line("PREFETCH(p%d + %s + %s);", access[1], offset, ahead) end
  end
  for _, step in ipairs(form.steps) do
    if step[1] == "load" and not step[3] then prefetch(step[6], "p" .. form.sizes[writer.lane]) end
  end
  for _, access in ipairs(form.stores) do
    prefetch(access, "0")
  end
end

--- A step that is a whole pass over the row. It keeps its terms for the later passes, which then do not compute them.
---@param writer clengine.tensor.Writer
---@param number integer
---@param type clengine.tensor.Type
---@param terms integer the step
---@param name string
function reducing.row(writer, number, type, terms, name)
  local outer, of = writer.lines, { type }
  local keeps = writer.form.steps[terms][1] ~= "load" and writer.levels[terms] > 1
  writer.lines = {}
  writer:line(
    "%sv v%d, kept%d[%d]; {",
    type.name,
    number,
    number,
    reducing.LONGEST_ROW // writer.width + #writer.form.splits + 1
  )
  local neutrals = start_totals(writer, name, of)
  writer:open(writer.lane)
  if keeps then
    writer:line("kept%d[slot] = v%d;", number, terms)
    prefetch_next_row(writer)
  end
  accumulate(writer, name, of, new_lanes(writer, of, { "v" .. terms }, neutrals))
  writer:close(writer.lane)
  fold_lanes(writer, name, of)
  writer:line("v%d = total1; }", number)
  writer.texts[number], writer.levels[number], writer.varies[number] =
    table.concat(writer.lines, "\n"), 1, false
  if keeps then writer.texts[terms] = ("const %sv v%d = kept%d[slot];"):format(type.name, terms, number) end
  writer.lines = outer
end

return reducing
