local transcript = require "release.transcript"

describe("the release's flags:", function()
  transcript.replay("flags", it)
end)

describe("work that the release began:", function()
  transcript.replay("resume", it)
end)
