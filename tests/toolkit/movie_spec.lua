local cl = require "clengine"
local movie = require "clengine.movie"
local support = require "support"

local COLOURS = { "\200\30\60", "\20\180\90", "\20\180\90", "\255\255\255" }

local function picture(colour, width, height)
  return { pixels = (colour .. "\0"):rep(width * height), width = width, height = height }
end

local function shoot(path, width, height)
  local film <close> = movie.open(path, { rate = 12.5 })
  for _, colour in ipairs(COLOURS) do
    film:add(picture(colour, width, height))
  end
  film:finish()
end

local function assert_frames(path, area)
  local command =
    'ffmpeg -v error -i - -vsync passthrough -sws_flags accurate_rnd -f rawvideo -pix_fmt rgb24 - <"$1"'
  local decoded = support.run({ "sh", "-c", command, "sh", path }).output
  assert.are.equal(3 * area * #COLOURS, #decoded)
  for offset = 0, #decoded - 1 do
    assert.are.near(COLOURS[offset // (3 * area) + 1]:byte(offset % 3 + 1), decoded:byte(offset + 1), 4)
  end
end

local function listing(folder)
  return support.run({ "ls", "-A", folder }).output
end

-- Runs a script in a folder that has an old a.mp4, with a shell script as ffmpeg, and asserts that nothing changes there.
local function failing(source, ffmpeg)
  local folder, tools = support.folder(), support.folder()
  support.write(folder .. "/a.mp4", "old")
  support.run { "chmod", "+x", support.write(tools .. "/ffmpeg", "#!/bin/sh\n" .. ffmpeg) }
  local result = support.clengine({
    "-e",
    [[local film <close> = require("clengine.movie").open "a.mp4"
      local frame = { pixels = ("x"):rep(1 << 20), width = 512, height = 512 }]] .. source,
  }, { folder = folder, env = { PATH = tools .. ":" .. os.getenv "PATH", TMPDIR = folder } })
  assert.are.same({ "a.mp4\n", "old" }, { listing(folder), support.read(folder .. "/a.mp4") })
  return result
end

describe("a movie", function()
  it("is known by its name", function()
    assert.is_true(movie.is_movie "a.MP4" and movie.is_movie "b.gif")
    assert.is_false(movie.is_movie "mp4" or movie.is_movie "a.gif.png")
  end)

  it("in MP4 is tagged H.264 of even sides, with the colours given", function()
    local path = support.folder() .. "/a.mp4"
    shoot(path, 1, 1)
    assert_frames(path, 2 * 2)
    shoot(path, 6, 3)
    assert_frames(path, 6 * 4)
    support.assert_contains(
      support.run({ "ffprobe", "-v", "error", "-show_streams", path }).output,
      "codec_name=h264",
      "pix_fmt=yuv420p",
      "color_space=bt709",
      "r_frame_rate=25/2"
    )
  end)

  it("in GIF has every frame and loops, under any name", function()
    local folder, name = support.folder(), "-pipe:a 'b\" %d\n$x.GIF"
    shoot(folder .. "/" .. name, 5, 3)
    assert.are.equal(name .. "\n", listing(folder))
    assert_frames(folder .. "/" .. name, 5 * 3)
    support.assert_contains(support.read(folder .. "/" .. name), "NETSCAPE2.0\3\1\0\0")
  end)

  it("refuses frames that do not match, and leaves nothing unless finished", function()
    local folder = support.folder()
    local film = movie.open(folder .. "/a.gif")
    local function assert_refused(frame, cause)
      support.assert_raises(function()
        film:add(frame)
      end, cause)
    end
    film:add { pixels = cl.array("uchar4", 4), width = 2, height = 2 }
    assert_refused(picture("abc", 4, 1), "the frame is 4x1, but the first was 2x2")
    assert_refused({ pixels = "abc", width = 2, height = 2 }, "take 16 bytes, not 3")
    film:close()
    assert_refused(picture("abc", 2, 2), "the movie is closed")
    assert.are.equal("", listing(folder))
  end)

  it("names the package if there is no ffmpeg", function()
    local script = 'PATH=/absent exec "$1" -e "require(\'clengine.movie\').check()"'
    local result = support.run { "/bin/sh", "-c", script, "sh", support.executable }
    support.assert_contains(result.errors, "sudo apt install ffmpeg")
  end)

  it("gives ffmpeg's last line as soon as that dies", function()
    local dying = 'printf "first\\nlast\\n" >&2; exit 1'
    local result = failing("while true do film:add(frame) end", dying)
    assert.are.equal(1, result.status)
    support.assert_contains(result.errors, "cannot write a.mp4: ffmpeg failed: last\n")
  end)

  it("keeps the older file after Ctrl-C or a kill", function()
    for signal, status in pairs { INT = 130, KILL = 137 } do
      local source = ('film:add(frame) io.popen("kill -%s $PPID"):close() while true do end'):format(signal)
      assert.are.equal(status, failing(source, "cat").status)
    end
  end)
end)
