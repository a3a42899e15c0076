local json = require "dkjson"
local mpi = require "support.mpi"
local support = require "support"

if not mpi.available then return pending(mpi.MISSING) end

-- Renders alone and on `count` ranks, asserts the same files and samples, and returns the job's report.
local function compare(count, words, input)
  local reports, folders = {}, { support.folder(), support.folder() }
  words = { "raycast", "--json", "--size", "150x100", table.unpack(words) }
  for index, result in ipairs {
    support.clengine(words, { folder = folders[1], input = input }),
    mpi.clengine(count, words, { folder = folders[2], input = input }),
  } do
    assert.are.equal(0, result.status, result.errors)
    assert.is_truthy(result.output:find "^{[^\n]*}\n$", result.output)
    reports[index] = json.decode(result.output)
  end
  assert.is_nil(reports[1].shares)
  assert.is_true(reports[1].samples > 0)
  assert.are.equal(reports[1].samples, reports[2].samples)
  assert.are.equal(#reports[1].files, #reports[2].frame_ms)
  for _, file in ipairs(reports[1].files) do
    local alone = assert(support.read(folders[1] .. "/" .. file))
    assert.is_true(alone == support.read(folders[2] .. "/" .. file), file .. " differs")
  end
  return reports[2]
end

describe("the ray caster under mpirun", function()
  it("shares one picture by tiles, which may pass its edges", function()
    assert.are.same({ 7, 7, 6 }, compare(3, { "--tile", "32" }).shares)
  end)

  it("shares the views of a figure, and the frames of a turn of figures", function()
    assert.are.equal(4, #compare(2, { "--panels", "left,ortho", "--title", "A head" }).panels)
    compare(2, { "--panels", "3d,z=100", "--frames", "2" })
  end)

  it("chooses tiles for every rank, and finishes the picture at rank 0", function()
    local report = compare(2, { "--supersample", "2", "--background", "transparent" })
    assert.is_true(report.shares[2] >= 8)
    assert.is_true(report.exchange_ms > 0)
  end)

  it("works with more ranks than tiles", function()
    assert.are.same({ 1, 0 }, compare(2, { "--tile", "512" }).shares)
  end)

  it("shares a turn by frames, with a transfer function from standard input", function()
    local words = { "--frames", "5", "-o", "turn.jpg", "--transfer", "-" }
    assert.are.same({ 3, 2 }, compare(2, words, "0 0 0 0 0\n255 1 0.5 0.2 0.5\n").shares)
  end)

  it("reports a missing volume once", function()
    support.assert_refused(mpi.clengine(2, { "raycast", "absent.nii" }), 1, "absent.nii")
  end)
end)
