local mpi = require "support.mpi"
local transcript = require "release.transcript"

describe("the release's examples:", function()
  transcript.replay("examples", it)
end)

describe("the release's docs:", function()
  transcript.replay("docs", it)
end)

describe("the release's programs for MPI:", function()
  transcript.replay("mpi", mpi.available and it or pending)
end)
