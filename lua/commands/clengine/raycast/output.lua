--- Where the raycast command's frames go: files, a movie, or standard output.
local cl = require "clengine"
local cli = require "clengine.cli"
local figure = require "clengine.figure"
local movie = require "clengine.movie"
local panels = require "clengine.raycast.panels"

local output = {}

--- A frame as it goes from any rank to its file: a file's contents, or for a movie its pixels.
---@alias clengine.raycast.Encoded string|{ pixels: string, width: integer, height: integer }

local MAX_JPEG_SIDE = 65500
local STANDARD = { ["-"] = true, ["/dev/stdout"] = true, ["/dev/fd/1"] = true, ["/proc/self/fd/1"] = true }

--- Whether the picture takes standard output, which must then have nothing else.
---@param path string
---@return boolean
function output.is_standard(path)
  return STANDARD[path] == true
end

--- A path with a number before its extension.
---@param path string
---@param number integer
---@param digits integer? at least 3
---@return string
function output.numbered(path, number, digits)
  local stem, extension = cli.split_path(path)
  return ("%s_%0" .. math.max(3, digits or 3) .. "d%s"):format(stem, number, extension)
end

---@param path string
---@param parsed table
---@param frames integer?
local function check_format(path, parsed, frames)
  local format, is_movie = figure.format_of(path), movie.is_movie(path)
  if not (format or is_movie) then
    cli.usage_error(
      "-o: pictures are PNG or JPEG, SVG or PDF, and movies MP4 or GIF; end %s with .png, .jpg, .svg, .pdf, .mp4 or .gif",
      path
    )
  end
  if is_movie and not frames then cli.usage_error("-o: %s is a movie, so give --frames or --time", path) end
  if parsed.rate and not is_movie then
    cli.usage_error("--rate is for a movie, and %s is not named .mp4 or .gif", path)
  end
  if parsed.view and (panels.is_vector(path) or output.is_standard(path)) then
    cli.usage_error "-o: the viewer saves PNG or JPEG files; the command that it saves beside one takes any -o"
  end
  if output.is_standard(path) and (frames or parsed.json) then
    cli.usage_error(
      "-o: standard output takes one picture alone, so leave out %s",
      frames and "--frames and --time" or "--json"
    )
  end
  if (format == "jpeg" or is_movie) and parsed.background == "transparent" then
    cli.usage_error(
      "%s has no transparency; write a .png file, or give --background a colour",
      is_movie and "a movie" or "JPEG"
    )
  end
  if format == "jpeg" and parsed.size and math.max(table.unpack(parsed.size)) > MAX_JPEG_SIDE then
    cli.usage_error("--size: JPEG has at most %d pixels a side; write a .png file", MAX_JPEG_SIDE)
  end
  if parsed.quality and format ~= "jpeg" then
    cli.usage_error("--quality is for JPEG, and %s is not named so", path)
  end
end

--- The files to write, once the first is known to be writable.
---@param path string
---@param parsed table
---@param frames integer?
---@return string[]
function output.paths(path, parsed, frames)
  check_format(path, parsed, frames)
  local paths = { path }
  if movie.is_movie(path) then movie.check() end
  for index = 1, not movie.is_movie(path) and frames or 0 do
    paths[index] = output.numbered(path, index - 1, #tostring(frames - 1))
  end
  if not (parsed.view or output.is_standard(path)) then cli.check_outputs { paths[1] } end
  return paths
end

--- Each rank compresses its own frames.
---@param drawn any a picture, or a figure
---@param path string
---@param quality integer?
---@return clengine.raycast.Encoded
function output.encode(drawn, path, quality)
  local format = figure.format_of(path)
  if drawn.encode and format then return drawn:encode(format, { quality = quality }) end
  local picture = drawn.encode and drawn:picture() or drawn --[[@as clengine.raycast.Picture]]
  local _ <close> = drawn.encode and picture.pixels or nil
  if format == "jpeg" then return cl.encode_jpeg(picture.pixels, picture.width, picture.height, quality) end
  if format then return cl.encode_png(picture.pixels, picture.width, picture.height) end
  return { pixels = picture.pixels:tostring(), width = picture.width, height = picture.height }
end

--- Writes one frame's file.
---@param path string
---@param contents string
function output.write(path, contents)
  cl.write_file(output.is_standard(path) and "/dev/stdout" or path, contents)
end

return output
