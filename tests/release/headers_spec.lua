local transcript = require "release.transcript"

describe("the release's C header:", function()
  transcript.replay("host", it)
end)

describe("the release's kernel headers:", function()
  transcript.replay("kernels", it)
end)
