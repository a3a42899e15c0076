--- Chooses how coarsely to draw while things move, from what the last frame cost.
local pace = {}

--- For the rays. The rest of a thirtieth of a second goes to preparing and showing them, and to frames that vary.
local BUDGET_SECONDS = 0.024
--- Every pixel is worth a slower frame, down to twenty a second.
local WHOLE_SECONDS = 0.042
--- A picture's side changes by these shares of the window's, so that it does not shimmer from frame to frame.
local NOTCHES = 16

--- The share of the window's side that fits the budget.
---@param share number of the last frame
---@param seconds number that its rays took
---@return number
function pace.next_share(share, seconds)
  if seconds / share ^ 2 <= WHOLE_SECONDS then return 1 end
  local ideal = share * math.sqrt(BUDGET_SECONDS / math.max(seconds, 1e-6))
  local notches = math.max(1, math.min(math.floor(ideal * NOTCHES + 0.25), NOTCHES))
  local is_near = math.abs(ideal / share - 1) < 0.08 and share <= 1
  return is_near and share or notches / NOTCHES
end

return pace
