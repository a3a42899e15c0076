--- Reads text files as people save them.
local errors = require "clengine.errors"

local text = {}

--- Drops a byte-order mark, and makes every line end in a line feed alone.
---@param contents string
---@return string
function text.normalise(contents)
  if contents:sub(1, 3) == "\xEF\xBB\xBF" then contents = contents:sub(4) end
  return contents:find("\r", 1, true) and contents:gsub("\r\n?", "\n") or contents
end

--- A whole file, normalised; "-" is standard input. A failure names the file and the cause.
---@param path string
---@param limit integer? the most bytes to accept, 256 MiB by default
---@return string
function text.read(path, limit)
  limit = limit or (256 << 20)
  local file, reason = io.open(path == "-" and "/dev/stdin" or path, "rb")
  if not file then errors.raise("cannot read %s", reason) end
  local _ <close> = file ---@cast file -nil
  local function check_size(size)
    if size > limit then errors.raise("%s is larger than the limit of %d bytes", path, limit) end
  end
  -- A file that can be measured is refused unread. A folder cannot be read, and its size means nothing.
  local start = file:seek()
  if start and file:read(0) then
    check_size((file:seek "end" or start) - start)
    file:seek("set", start)
  end
  local pieces, size = {}, 0
  repeat
    local piece
    piece, reason = file:read(1 << 20)
    pieces[#pieces + 1], size = piece, size + #(piece or "")
    if piece and piece:find("\0", 1, true) then
      errors.raise("%s contains NUL bytes, so it is binary or UTF-16; expected text in UTF-8", path)
    end
    check_size(size)
  until not piece
  if reason then errors.raise("cannot read %s: %s", path, reason) end
  return text.normalise(table.concat(pieces))
end

--- Iterates over normalised text, giving each line's number and text.
---@param contents string
---@return fun(): integer?, string?
function text.lines(contents)
  local next_line, number = contents:gmatch "([^\n]*)\n?", 0
  return function()
    local line = contents ~= "" and next_line() or nil
    number = number + 1
    return line and number, line
  end
end

---@param cell string
---@return string
local function trim(cell)
  return cell:match("^.*%S", cell:find "%S" or #cell + 1) or ""
end

--- Splits a row of a table into trimmed cells, less any empty ones at its end. Double quotes protect
--- separators, as in CSV.
---@param line string
---@param separator string one character; a space stands for any run of white space
---@return string[]
function text.cells(line, separator)
  local cells, position = {}, 1
  local plain = separator == " " and "^%s*(%S*)()" or "^([^" .. separator:gsub("%p", "%%%0") .. "]*)()"
  while position <= #line do
    local cell, after = "", position
    local start, stop = line:match('^ *"()[^"]*"()', position)
    while stop do
      after, stop = stop, line:match('^"[^"]*"()', stop)
    end
    if start then cell = line:sub(start, after - 2):gsub('""', '"') end
    local rest
    rest, after = line:match(after > position and separator == " " and "^(%S*)()" or plain, after)
    cells[#cells + 1], position = trim(cell .. rest), after + 1
  end
  while cells[#cells] == "" do
    cells[#cells] = nil
  end
  return cells
end

--- A finite decimal number, written with a point or a comma; otherwise nil.
---@param cell string
---@return number?
function text.number(cell)
  local number = not cell:find "[xX]" and tonumber((cell:gsub(",", "."))) or nil
  return number and math.abs(number) < math.huge and number or nil
end

--- The fewest digits that read back as the same number, so that 0.1 is "0.1".
---@param number number
---@return string
function text.spell(number)
  errors.expect_types("text.spell", "number", number)
  if math.type(number) == "integer" then return tostring(number) end
  for precision = 15, 16 do
    local digits = ("%." .. precision .. "g"):format(number)
    if tonumber(digits) == number then return digits end
  end
  return ("%.17g"):format(number)
end

return errors.strict("text", text)
