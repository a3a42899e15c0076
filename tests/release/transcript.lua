-- Replays the transcripts in frozen/. README.md has their format.
local assert = require "luassert"
local support = require "support"

local transcript = {}

transcript.FROZEN = support.root .. "/tests/release/frozen"

local NUMBER = "%d+%.%d+e?[-+]?%d*"

-- Devices round differently, so a decimal fraction has to agree to three digits only.
local function is_same_word(expected, actual)
  if expected == actual or (expected == "..." and actual) then return true end
  if not actual or expected:gsub(NUMBER, "#") ~= actual:gsub(NUMBER, "#") then return false end
  local next_number = actual:gmatch(NUMBER)
  for number in expected:gmatch(NUMBER) do
    if math.abs(next_number() - number) > 1e-3 * number then return false end
  end
  return true
end

local function is_same_output(expected, actual)
  local next_word = actual:gsub("\n", " \0 "):gmatch "%S+"
  for word in expected:gsub("\n", " \0 "):gmatch "%S+" do
    if not is_same_word(word, next_word()) then return false end
  end
  return next_word() == nil
end

-- Runs shell commands in a folder, with this build as `clengine`, and returns their output.
function transcript.shell(folder, commands)
  local env = require("support.desktop").isolation(folder)
  env.PATH, env.FROZEN = support.build .. "/bin:" .. os.getenv "PATH", transcript.FROZEN
  env.OMPI_ALLOW_RUN_AS_ROOT, env.OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1", "1"
  local result = support.run({ "sh", "-ec", commands }, { folder = folder, env = env })
  assert.are.equal(0, result.status, commands .. "\n" .. result.output .. result.errors)
  return result.output
end

-- Writes a transcript's files into a new folder, and calls it(name, body) for each of its commands.
function transcript.replay(name, it)
  local folder = support.folder()
  local sections = support.read(("%s/%s.txt"):format(transcript.FROZEN, name)):gsub("%f[^\n%z]@@ ", "\0")
  for kind, heading, body in sections:gmatch "%z(%a+) ([^\n]*)\n(%Z*)" do
    if kind == "file" then
      support.write(folder .. "/" .. heading, body)
    else
      it(heading, function()
        local output = transcript.shell(folder, heading)
        if not is_same_output(body, output) then assert.are.equal(body, output) end
      end)
    end
  end
end

return transcript
