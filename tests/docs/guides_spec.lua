local guide = require "docs.guide"
local support = require "support"

-- The others are followed under --full.
local QUICK = { kernels = true, knapsack = true }

describe("the guide", function()
  for _, name in ipairs(guide.names()) do
    if support.full or QUICK[name] then
      it(name .. " works as it is written", function()
        if support.is_bundle then return pending "needs Debian's tools and data files" end
        guide.follow(name)
      end)
    end
  end
end)
