--- What the formats share: whole files, and messages about them.
local cl = require "clengine"
local codecs = require "clengine.codecs"
local errors = require "clengine.errors"

local file = {}

local MOST_TEXT_BYTES, PIECE_BYTES = 1 << 32, 1 << 24

--- A file's bytes. text.read would change its line ends, which takes longer than reading its numbers.
---@param path string
---@param limit integer the most bytes
---@return string
function file.read(path, limit)
  local handle <close>, reason = io.open(path, "rb")
  if not handle then errors.raise("cannot read %s", reason) end ---@cast handle -nil
  -- A file that can be measured is refused unread, and else read in one piece.
  local size = handle:seek() and handle:read(0) and handle:seek "end" or 0
  if size > 0 then handle:seek "set" end
  local pieces, total = {}, 0
  repeat
    if math.max(size, total) > limit then
      errors.raise("%s is larger than the limit of %d bytes", path, limit)
    end
    local piece, cause = handle:read(size > 0 and size or PIECE_BYTES)
    if cause then errors.raise("cannot read %s: %s", path, cause) end
    pieces[#pieces + 1], total = piece, total + #(piece or "")
  until size > 0 or not piece
  return #pieces == 1 and pieces[1] or table.concat(pieces)
end

---@param path string
---@return string
function file.read_text(path)
  local contents = file.read(path, MOST_TEXT_BYTES)
  if contents:find("\0", 1, true) then
    errors.raise("%s contains NUL bytes, so it is binary or UTF-16; save it as text in UTF-8", path)
  end
  return contents
end

--- Writes what codecs.format makes of the other arguments.
---@param path string
---@param ... any
function file.write_table(path, ...)
  local room <close>, length = codecs.format(...)
  local contents <close> = room:slice(1, length)
  cl.write_file(path, contents)
end

--- The first elements of an array that may have room to spare.
---@param array clengine.Array
---@param count integer
---@return clengine.Array
function file.trim(array, count)
  return count == #array and array or array:slice(1, count)
end

--- Raises an error about a line.
---@param path string
---@param line integer
---@param format string
---@param ... any
---@return any never
function file.fail(path, line, format, ...)
  errors.raise("%s, line %d: %s", path, line, format:format(...))
end

---@param call string
---@param path string
---@param options table?
function file.check_no_options(call, path, options)
  errors.expect(options == nil or type(options) == "table", call, "a table of options", options)
  local key = next(options or {})
  if key ~= nil then errors.raise("%s: %s takes no options, got %s", call, path, errors.describe(key)) end
end

--- Raises because a format has no place for the data's shape.
---@param path string
---@param data clengine.TensorData
---@param expected string
function file.refuse_shape(path, data, expected)
  errors.raise(
    "cannot write %s: expected %s, got the shape {%s}",
    path,
    expected,
    table.concat(data.shape, ", ")
  )
end

return file
