-- Fuzzes one target: main.lua TARGET_FILE STEM SECONDS SEED. Findings go to STEM.1, STEM.2 and so on.
-- A target has `seeds`, `words` for the mutator to insert, and `parse(input, path)`, where the path holds the input.
package.path = arg[0]:gsub("main%.lua$", "?.lua;") .. package.path
local judge = require "judge"
local mutate = require "mutate"

local target, stem, seconds = dofile(arg[1]), arg[2], tonumber(arg[3])
local name, current = stem:match "[^/]*$", stem .. ".current"
local MOST_KEPT, LONGEST_KEPT = 500, 2000
if target.missing then return print(("%s: skipped, since %s"):format(name, target.missing)) end
math.randomseed(tonumber(arg[4]))

local function write(path, contents)
  os.remove(path) -- some file systems flush a file that is truncated
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(contents))
end

-- The input is on disk first, so that a crash leaves it there.
local function try(input)
  write(current, input)
  return judge(target.parse, input, current)
end

local pool, seen, cases, accepted, findings = {}, {}, 0, 0, 0
for index, seed in ipairs(target.seeds) do
  local outcome, message = try(seed)
  assert(outcome == "accepted", ("seed %d: %s: %s"):format(index, outcome, message))
  pool[index] = seed
end

local deadline = os.clock() + seconds
repeat
  local sources = math.random(2) == 1 and target.seeds or pool
  local input = mutate(sources[math.random(#sources)], target)
  local outcome, message = try(input)
  cases, accepted = cases + 1, accepted + (outcome == "accepted" and 1 or 0)
  -- A new kind of message stands in for new coverage: its input has reached another branch.
  local wording = message:gsub("%S*/%S*", ""):gsub("[\"'].*", ""):gsub("%A", "")
  local kind = outcome .. wording:sub(1, 32)
  if not seen[kind] and outcome ~= "accepted" and outcome ~= "refused" then
    findings = findings + 1
    write(stem .. "." .. findings, input)
    print(("%s.%d: %s: %s"):format(stem, findings, outcome, message:gsub("^%S*/", ""):sub(1, 200)))
    io.stdout:flush()
  elseif not seen[kind] and #pool < MOST_KEPT and #input <= LONGEST_KEPT then
    pool[#pool + 1] = input
  end
  seen[kind] = true
until os.clock() > deadline

os.remove(current)
print(("%s: %d cases, %d accepted, %d findings"):format(name, cases, accepted, findings))
os.exit(findings == 0, true)
