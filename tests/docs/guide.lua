-- Follows a page of docs/guides word for word, in an empty folder and one shell. docs/architecture.md has the rules.
local support = require "support"

local guide = {}

function guide.names()
  local names = {}
  for name in support.run({ "ls", support.root .. "/docs/guides" }).output:gmatch "([^\n]+)%.md\n" do
    names[#names + 1] = name
  end
  return names
end

-- Asserts that the commands succeed, print what the page says and draw its pictures. Returns their folder, and the
-- pictures' names.
function guide.follow(name)
  local page = assert(support.read(("%s/docs/guides/%s.md"):format(support.root, name)), "no such guide")
  local folder, script, expected, pictures = support.folder(), { "exec 2>&1" }, "", {}
  for before, language, block in page:gmatch "([^\n]*)\n+```(%l*)\n(.-)```" do
    local file = before:match "`([%w_./-]+%.%w+)`:$"
    if language == "sh" then
      table.insert(script, block)
    elseif language == "output" then
      expected = expected .. block
    elseif file and language ~= "console" then
      table.insert(script, ("printf %%s %s >%s"):format(support.quote(block), file))
    end
  end
  local result = support.run({ "sh", "-ec", table.concat(script, "\n") }, {
    folder = folder,
    timeout = 500,
    env = {
      PATH = support.build .. "/bin:" .. os.getenv "PATH",
      OMPI_ALLOW_RUN_AS_ROOT = 1,
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = 1,
    },
  })
  assert(result.status == 0, ("status %d after:\n%s%s"):format(result.status, result.output, result.errors))
  local printed = result.output:gsub("[ \t]+", " ")
  for line in expected:gmatch "%S[^\n]*" do
    local pattern = line:gsub("%s+", " "):gsub("%p", "%%%0"):gsub(("%%%."):rep(3), "[^\n]-")
    assert(printed:find(pattern), ("expected %q in:\n%s"):format(line, result.output))
  end
  for picture in page:gmatch("%]%(%.%./images/" .. name:gsub("%p", "%%%0") .. "/([^)]+)%)") do
    assert(support.read(folder .. "/" .. picture), "no command writes " .. picture)
    table.insert(pictures, picture)
  end
  return folder, pictures
end

return guide
