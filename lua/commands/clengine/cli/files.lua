--- The files that a command is going to write.
local cl = require "clengine"
local errors = require "clengine.errors"
local run = require "clengine.cli.run"

local files = {}

local HEAD_BYTES = 4096

--- Fails unless every path could be written, so that no work is done for nothing.
---@param paths string[]
function files.check_outputs(paths)
  errors.expect_types("cli.check_outputs", "table", paths)
  for _, path in ipairs(paths) do
    if path == "-" then
      run.usage_error "-o: expected a file's name, got '-'; standard output is /dev/stdout"
    end
    local can_write, reason = cl.can_write(path)
    if not can_write then run.fail("%s", reason) end
  end
end

--- A path's two parts, for naming the files that go beside it. An extension starts with a dot and a letter.
---@param path string
---@return string stem
---@return string extension empty if there is none
function files.split_path(path)
  errors.expect_types("cli.split_path", "string", path)
  local stem, extension = path:match "^(.*[^/])(%.%a[^./]*)$"
  return stem or path, extension or ""
end

--- Fails if a file that the user did not name exists, unless its start shows that this command wrote it.
---@param path string
---@param is_own fun(head: string): any
---@return boolean exists
function files.check_replaceable(path, is_own)
  local file <close> = io.open(path, "rb")
  local head = file and file:read(HEAD_BYTES)
  if head and not is_own(head) then
    run.fail("%s is in the way, and this command did not write it; move it, or give -o another name", path)
  end
  return head ~= nil
end

--- The same, for a file of text.
---@param path string
---@param pattern string how the command's own file starts
---@return boolean exists
function files.check_start(path, pattern)
  return files.check_replaceable(path, function(head)
    return head:find(pattern)
  end)
end

--- The same, for a line chart and for the CSV that replaces it without gnuplot. A chart has no title to read, so it is
--- known by chart.line's default size and by the chunk that gnuplot's PNG writer puts after that.
---@param path string
---@param header string the CSV's
---@param is_foreign boolean? whether something else shows that no picture there is the command's
function files.check_chart(path, header, is_foreign)
  files.check_replaceable(path, function(head)
    return not is_foreign
      and head:sub(13, 24) == string.pack(">c4I4I4", "IHDR", 960, 600)
      and head:sub(38, 41) == "bKGD"
  end)
  files.check_start(path .. ".csv", "^" .. header .. "\n")
end

return files
