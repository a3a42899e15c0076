---@meta clengine.codecs
--- The bulk loops behind clengine.tensor.formats.

---@class clengine.ScanLayout
---@field start integer the position in the text of the first row
---@field line integer that row's line
---@field separator string a space stands for any run of spaces and tabs
---@field mark string? the decimal mark, if it is known
---@field comment string the character that may start a comment
---@field is_comment fun(rest_of_line: string): any whether it does
---@field width integer the cells in a row
---@field targets table<integer, integer> for each column that is read, its position in a row of the result
---@field limits table<integer, integer> for each column of indices from 1, the greatest
---@field keeps_empty_rows boolean? whether a line of separators is a row
---@field convert fun(cell: string, line: integer, column: integer): number, string? reads any cell but a plain number, and may settle the mark
---@field ragged fun(row: string, line: integer) raises

local codecs = {}

--- Reads the rows of a table.
---@param text string
---@param layout clengine.ScanLayout
---@return clengine.Array doubles with room to spare for blank lines
---@return integer rows
function codecs.scan(text, layout) end

--- Writes a table, each of whose lines has `width` elements of each array.
---@param head string what comes first
---@param separator string
---@param lines integer
---@param width integer
---@param height integer 1; or the rows of a matrix that is stored by rows and written by columns
---@param ... clengine.Array
---@return clengine.Array text with room to spare
---@return integer length
function codecs.format(head, separator, lines, width, height, ...) end

--- Splits scanned coordinates. With signs, entries off the diagonal get their mirror images, after the rest.
---@param numbers clengine.Array
---@param count integer
---@param lanes integer the numbers in a value; with 0, every value is 1
---@param real_sign number?
---@param imaginary_sign number?
---@return clengine.Array rows
---@return clengine.Array columns
---@return clengine.Array values
function codecs.entries(numbers, count, lanes, real_sign, imaginary_sign) end

--- A square matrix by rows, from its lower triangle by columns.
---@param numbers clengine.Array
---@param side integer
---@param lanes integer
---@param real_sign number
---@param imaginary_sign number
---@return clengine.Array
function codecs.unpack_triangle(numbers, side, lanes, real_sign, imaginary_sign) end

---@param bytes string
---@return integer
function codecs.crc32(bytes) end

---@param contents string a PNG or JPEG
---@return integer? width nil if the header cannot be read
---@return integer height
---@return integer channels
function codecs.measure_picture(contents) end

---@param contents string
---@return clengine.Array? samples of uchar or ushort
---@return string? reason
function codecs.decode_picture(contents) end

return codecs
