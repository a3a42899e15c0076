--- Keeps a sweep's rows as they finish, so that it can resume. The file is JSON lines: a header, then a row a line.
local cl = require "clengine"
local cli = require "clengine.cli"
local errors = require "clengine.errors"
local text = require "clengine.text"

local journal = {}

local FORMAT, VERSION = "clengine.tune journal", 1

---@class clengine.Journal
---@field rows table<string, clengine.Row> those of earlier runs, by key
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

--- A line that does not parse was cut short by the interruption; its configuration runs again.
---@param path string
---@param subject string a fingerprint
---@return table<string, clengine.Row> rows
---@return boolean has_header
local function read(path, subject)
  local existing <close> = io.open(path)
  local decode, rows, has_header = cli.require("dkjson", "lua-dkjson").decode, {}, false
  for _, line in text.lines(existing and text.read(path) or "") do
    local entry = decode(line, 1, nil, nil)
    entry = type(entry) == "table" and entry or {}
    if has_header then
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
  return rows, has_header
end

--- Opens a journal, or starts one.
---@param path string
---@param subject string all that the rows depend on besides their configurations
---@return clengine.Journal
function journal.open(path, subject)
  subject = fingerprint(subject)
  local rows, has_header = read(path, subject)
  if not has_header then
    cl.write_file(path, cli.json { format = FORMAT, version = VERSION, subject = subject })
  end
  local file, reason = io.open(path, "ab")
  if not file then errors.raise("tune.sweep: cannot write %s", reason) end
  return setmetatable({ rows = rows, file = file, path = path }, Journal)
end

--- Each entry starts its own line, so that one cut short cannot spoil the next.
---@param key string
---@param row clengine.Row
function Journal:add(key, row)
  self.file:write("\n", cli.json { key = key, row = row })
  local written, reason = self.file:flush()
  if not written then errors.raise("tune.sweep: cannot write %s: %s", self.path, reason) end
end

function Journal:__close()
  self.file:close()
end

return journal
