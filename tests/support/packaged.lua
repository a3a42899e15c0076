-- What any packaged executable must do, away from the checkout.
local assert = require "luassert"
local support = require "support"

local packaged = {}

-- `share` is the package's folder that has examples/.
function packaged.assert_draws_and_computes(executable, share, env)
  local folder = support.folder()
  local function run(...)
    local result = support.run({ executable, ... }, { folder = folder, env = env })
    assert.are.equal(0, result.status, result.errors)
    return result.output
  end
  run("raycast", "--panels", "ortho", "--title", "Phantom", "--size", "300x100", "-o", "figure.pdf")
  support.assert_contains(support.run({ "pdftotext", folder .. "/figure.pdf", "-" }).output, "Phantom")
  local example = "/examples/kmeans.lua"
  assert.are.equal(support.clengine({ support.root .. example }).output, run(share .. example))
  local product =
    'local a = require("clengine.tensor").new(require("clengine").context(), {{1, 2}, {3, 4}}); print(a:matmul(a))'
  assert.are.equal("{{7,10},{15,22}}", run("-e", product):gsub("%s", ""):match "{{.*")
end

return packaged
