-- What scripts/docs.sh runs: writes the generated tables, and then the pictures of the guides that are named.
local cl = require "clengine"
local guide = require "docs.guide"
local page = require "bench.page"
local reference = require "docs.reference"
local support = require "support"

for path in support.run({ "find", support.root .. "/docs", "-name", "*.md" }).output:gmatch "[^\n]+" do
  cl.write_file(path, reference.fill(support.read(path)))
end

page.update(support.root)

for _, name in ipairs(arg[1] == "--all" and guide.names() or arg) do
  local folder, pictures = guide.follow(name)
  local images = ("%s/docs/images/%s/"):format(support.root, name)
  for _, picture in ipairs(pictures) do
    support.run { "mkdir", "-p", images }
    cl.write_file(images .. picture, support.read(folder .. "/" .. picture))
  end
  print(("%s: followed, %d pictures"):format(name, #pictures))
end
