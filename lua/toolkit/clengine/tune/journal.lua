--- Keeps a sweep's rows as they finish, so that it can resume. The file is JSON lines: a header, then
--- an entry as each configuration begins and another as it ends.
local cl = require "clengine"
local errors = require "clengine.errors"
local json = require "clengine.json"
local text = require "clengine.text"

local journal = {}

local FORMAT, VERSION = "clengine.tune journal", 1
--- One death may have been a kill or a power cut.
local MAX_CRASHES = 2

---@class clengine.Journal
---@field rows table<string, clengine.Row> those of earlier runs, by key
---@field crashes table<string, integer> how often each began and never ended
---@field running string? the key that has begun
---@field file file*
---@field path string
local Journal = {}
Journal.__index = Journal

--- FNV-1a.
---@param contents string
---@return string
local function fingerprint(contents)
  local hash = 0xcbf29ce484222325
  for position = 1, #contents do
    hash = (hash ~ contents:byte(position)) * 0x100000001b3
  end
  return ("%016x"):format(hash)
end

--- A line that does not parse was cut short by a kill, a full disk or a power cut; its configuration runs again.
---@param path string
---@param subject string a fingerprint
---@return table<string, clengine.Row> rows
---@return boolean has_header
---@return table<string, integer> crashes
local function read(path, subject)
  local existing <close> = io.open(path)
  local rows, has_header, crashes = {}, false, {}
  if not existing then return rows, has_header, crashes end
  for saved in existing:lines() do
    local line = text.normalise(saved)
    local entry = json.decode(line)
    entry = type(entry) == "table" and entry or {}
    if has_header then
      local key = entry.began or entry.key
      if type(key) == "string" then crashes[key] = entry.began and (crashes[key] or 0) + 1 or nil end
      if type(entry.key) == "string" and type(entry.row) == "table" then rows[entry.key] = entry.row end
    elseif line:find "%S" then
      if entry.format ~= FORMAT then
        errors.raise("tune.sweep: %s exists and is not a sweep's journal", path)
      end
      if entry.version ~= VERSION then
        errors.raise("tune.sweep: %s is a journal of version %s; expected %d", path, entry.version, VERSION)
      end
      if entry.subject ~= subject then
        errors.raise(
          "tune.sweep: %s is from another kernel, or other options or label; delete it to start again",
          path
        )
      end
      has_header = true
    end
  end
  return rows, has_header, crashes
end

--- Opens a journal, or starts one.
---@param path string
---@param subject string all that the rows depend on besides their configurations
---@return clengine.Journal
function journal.open(path, subject)
  subject = fingerprint(subject)
  local rows, has_header, crashes = read(path, subject)
  if not has_header then
    cl.write_file(path, json.encode { format = FORMAT, version = VERSION, subject = subject })
  end
  local file, reason = io.open(path, "ab")
  if not file then errors.raise("tune.sweep: cannot write %s", reason) end
  ---@cast file -nil
  file:setvbuf "no"
  return setmetatable({ rows = rows, crashes = crashes, file = file, path = path }, Journal)
end

--- Each entry starts its own line, so that one cut short cannot spoil the next.
---@private
---@param entry table
function Journal:append(entry)
  local written, reason = self.file:write("\n" .. json.encode(entry))
  if not written then errors.raise("tune.sweep: cannot write %s: %s", self.path, reason) end
end

--- The outcome of a configuration that need not run; or nil, after noting that it has begun.
---@param key string
---@return table?
function Journal:begin(key)
  if self.rows[key] then return self.rows[key] end
  if (self.crashes[key] or 0) >= MAX_CRASHES then
    return {
      status = "failed",
      reason = "the process died twice while running it; check the kernel for a stray access",
    }
  end
  self.running = key
  self:append { began = key }
end

---@param key string
---@param row clengine.Row? nil if it was abandoned
function Journal:add(key, row)
  self.running = nil
  self:append { key = key, row = row }
end

function Journal:__close()
  local _ <close> = self.file
  if self.running then self:add(self.running) end
end

return journal
