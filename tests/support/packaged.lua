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
  support.write(folder .. "/points.csv", "x,y\n1,10\n2,20\n6,60\n")
  assert.are.equal(
    "{{3,30}}",
    run(share .. "/examples/kmeans.lua", "points.csv", 1):gsub("%s", ""):match "{{.*"
  )
end

return packaged
