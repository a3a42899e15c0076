-- Two Monte Carlo estimates, with no kernel to write. Run it with: clengine examples/monte_carlo.lua
local algorithms = require "clengine.algorithms"
local cl = require "clengine"

local SAMPLES = 4000000

local ctx <close> = cl.context()
local random = algorithms.random(42) -- the same seed gives the same numbers

-- Prints the mean of some samples, and its standard error.
local function report(name, samples)
  local mean = algorithms.reduce(samples, "sum") / #samples
  local squares = algorithms.map("float", "(x - mean) * (x - mean)", { x = samples, mean = mean })
  local variance = algorithms.reduce(squares, "sum") / (#samples - 1)
  print(("%-6s %.4f +/- %.4f"):format(name, mean, math.sqrt(variance / #samples)))
end

-- A quarter of the unit circle covers pi / 4 of the unit square.
local x = random:uniform(ctx:buffer("float", SAMPLES))
local y = random:uniform(ctx:buffer("float", SAMPLES))
report("pi", algorithms.map("float", "x * x + y * y < 1 ? 4 : 0", { x = x, y = y }))

-- The right to buy a share at 100 in a year's time. The Black-Scholes formula gives 10.4506.
local spot, strike, rate, volatility = 100, 100, 0.05, 0.2
local growth = random:normal(x, { mean = rate - volatility ^ 2 / 2, deviation = volatility })
local payoffs = algorithms.map("float", "discount * max(spot * exp(growth) - strike, 0.0f)", {
  discount = math.exp(-rate),
  growth = growth,
  spot = spot,
  strike = strike,
})
report("price", payoffs)

algorithms.sort(payoffs)
print(
  ("one payoff in twenty exceeds %.1f"):format(payoffs:read({ first = SAMPLES * 19 // 20, count = 1 })[1])
)
