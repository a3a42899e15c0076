--- Writes MP4 and GIF through the ffmpeg program. docs/figure.md is the reference.
local cl = require "clengine"
local class = require "clengine.class"
local errors = require "clengine.errors"
local native = require "clengine.native"
local options = require "clengine.options"
local shell = require "clengine.shell"

local movie = {}

local OPTIONS = options.declare { { "rate", options.number(0.01, 1000), default = 24 } }
local SIDE = options.integer(1)
local KEEP = "keep"

--- A shell stands between us and ffmpeg. It outlives both a Ctrl-C and ffmpeg and reads to the end, so the pipe never
--- breaks. ffmpeg writes to a file without a name, which leaves nothing behind and no name to misread. The file `state`
--- gets a word from whichever side ends first: from the shell if ffmpeg fails, and from `finish` to keep the result.
local SCRIPT = [[
trap '' INT TERM HUP
path=%s state=%s
exec 2>>%s >/dev/null
scratch=$(mktemp) && command exec 3<>"$scratch" && rm "$scratch" &&
  ffmpeg -nostdin -v error -xerror -f rawvideo -pixel_format rgb0 -video_size %dx%d -framerate %s -i pipe:0 \
    %s -y file:/dev/fd/3 || {
  status=$?
  echo failed >>"$state"
  cat
  exit $status
}
[ -s "$state" ] && path=$(readlink -f -- "$path") || exit
if [ -e "$path" ] && [ ! -f "$path" ]; then exec cat /dev/fd/3 >"$path"; fi
draft=${path%%/*}/.clengine-$$-0.part
trap 'rm -f "$draft"' EXIT
cat /dev/fd/3 >"$draft" || exit
if [ -e "$path" ]; then chmod "$(stat -c %%a "$path")" "$draft"; sync "$draft"; fi
mv -f "$draft" "$path"]]

---@type table<string, { most_side: integer, most_rate: number, arguments: fun(width: integer, height: integer): string }>
local FORMATS = {
  -- 4:2:0 needs even sides, so the last column or row is repeated. The pixels are sRGB.
  mp4 = {
    most_side = 16384,
    most_rate = math.huge,
    arguments = function(width, height)
      local pad = ("format=gbrp,pad=%d:%d,"):format(width + width % 2, height + height % 2)
        .. ("fillborders=right=%d:bottom=%d:mode=smear,"):format(width % 2, height % 2)
      return ("-vf %s"):format((width | height) % 2 == 1 and pad or "")
        .. "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd,format=yuv420p,"
        .. "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1"
        .. " -c:v libx264 -crf 16 -movflags +faststart -f mp4"
    end,
  },
  -- Each frame has its own palette, since one for all would hold every frame in memory. Browsers slow a frame of
  -- under 20 ms to 100.
  gif = {
    most_side = 65535,
    most_rate = 50,
    arguments = function()
      return "-vf 'format=rgb24,split[a][b];[a]palettegen=stats_mode=single:reserve_transparent=0[p];"
        .. "[b][p]paletteuse=new=1:dither=bayer:bayer_scale=5' -gifflags 0 -loop 0 -f gif"
    end,
  },
}

---@class clengine.Movie: clengine.Closable
---@field path string
---@field package format table
---@field package rate number
---@field package width integer?
---@field package height integer?
---@field package pipe file*? to the shell, from the first frame on
---@field package log file*?
---@field package state file*?
local Movie = class.new "movie"

class.closable(Movie, function(self)
  for _, name in ipairs { "pipe", "log", "state" } do
    if io.type(self[name]) == "file" then self[name]:close() end
  end
end)

---@param path string
---@return table?
local function format_of(path)
  return FORMATS[path:lower():match "%.(%w+)$"]
end

--- Whether a name ends in .mp4 or .gif, in any case.
---@param path string
---@return boolean
function movie.is_movie(path)
  errors.expect_types("movie.is_movie", "string", path)
  return format_of(path) ~= nil
end

--- Raises unless ffmpeg is on the PATH. It is not run, since its libraries are slow to load.
function movie.check()
  if assert(io.popen "command -v ffmpeg >/dev/null"):close() then return end
  errors.raise "MP4 and GIF need the program ffmpeg. On Debian: sudo apt install ffmpeg"
end

--- Starts a movie. Nothing happens to the path before `finish`.
---@param path string
---@param given { rate: number? }? frames a second
---@return clengine.Movie
function movie.open(path, given)
  local format = type(path) == "string" and format_of(path)
  errors.expect(format, "movie.open", "a name that ends in .mp4 or .gif", path) ---@cast format table
  local rate = OPTIONS:check("movie.open", given).rate
  if rate > format.most_rate then
    errors.refuse("movie.open", "rate", "a GIF plays at most %d frames a second; use .mp4", format.most_rate)
  end
  local is_writable, reason = cl.can_write(path)
  if not is_writable then errors.raise("%s", reason) end
  movie.check()
  return setmetatable({ path = path, format = format, rate = rate }, Movie)
end

---@param self clengine.Movie
---@param width integer
---@param height integer
local function start(self, width, height)
  if math.max(width, height) > self.format.most_side then
    errors.raise(
      "movie:add: %dx%d is over the limit of %d pixels a side",
      width,
      height,
      self.format.most_side
    )
  end
  local log_path, state_path
  self.log, log_path = native.memory_file()
  self.state, state_path = native.memory_file()
  local arguments = self.format.arguments(width, height)
  local script =
    SCRIPT:format(shell.quote(self.path), state_path, log_path, width, height, self.rate, arguments)
  self.pipe, self.width, self.height = assert(io.popen(script, "w")), width, height
  self.pipe:setvbuf "no"
end

--- Waits for the shell, closes the movie, and raises if it failed.
---@param self clengine.Movie
local function conclude(self)
  local _ <close> = self
  local succeeded, _, status = self.pipe:close()
  if succeeded then return end
  local said = self.log:read("a"):match "^.*%S"
  local cause = said and said:match "%f[^\0\n][^\n]*$" or "status " .. status
  self.state:seek "set"
  if self.state:read "a" ~= KEEP then cause = "ffmpeg failed: " .. cause end
  errors.raise("cannot write %s: %s", errors.escape(self.path), errors.escape(cause))
end

--- Appends a frame, without its alpha.
---@param picture { pixels: clengine.Array|string, width: integer, height: integer } RGBA, top row first
function Movie:add(picture)
  class.check(Movie, self, "add")
  errors.expect(type(picture) == "table", "movie:add", "a table with pixels, width and height", picture)
  local convert = (getmetatable(picture) or {}).__picture
  if convert then picture = convert(picture) end
  local pixels, width, height = picture.pixels, SIDE.accept(picture.width), SIDE.accept(picture.height)
  errors.expect(width, "movie:add: width", SIDE.expected, picture.width)
  errors.expect(height, "movie:add: height", SIDE.expected, picture.height)
  if cl.kind(pixels) == "array" then ---@cast pixels clengine.Array
    errors.expect(pixels.type == "uchar4", "movie:add: pixels", "an array of uchar4", pixels.type)
    pixels = pixels:tostring()
  end
  errors.expect(type(pixels) == "string", "movie:add: pixels", "an array of uchar4 or a string", pixels)
  if #pixels ~= 4.0 * width * height then
    errors.raise(
      "movie:add: %dx%d pixels take %.0f bytes, not %d",
      width,
      height,
      4.0 * width * height,
      #pixels
    )
  end
  if not self.pipe then start(self, width, height) end
  if width ~= self.width or height ~= self.height then
    errors.raise(
      "movie:add: the frame is %dx%d, but the first was %dx%d",
      width,
      height,
      self.width,
      self.height
    )
  end
  -- After part of a frame the rest would be out of step, so a write that is cut short closes the movie.
  local is_written = false
  local _ <close> = setmetatable({}, {
    __close = function()
      if not is_written then self:close() end
    end,
  })
  is_written = self.pipe:write(pixels --[[@as string]]) ~= nil
  if not is_written or self.state:seek "end" > 0 then conclude(self) end
end

--- Puts the whole movie at its path, and closes it.
function Movie:finish()
  class.check(Movie, self, "finish")
  if not self.pipe then errors.raise "movie:finish: there are no frames; add one first" end
  assert(assert(self.state:write(KEEP)):flush())
  conclude(self)
end

return errors.strict("movie", movie)
