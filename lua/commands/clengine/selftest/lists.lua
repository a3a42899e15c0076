--- Inputs and answers on the host.
local lists = {}

--- The list of what a function gives for 1, 2 and so on.
---@generic T
---@param count integer
---@param element fun(position: integer): T
---@return T[]
function lists.tabulate(count, element)
  local list = {}
  for position = 1, count do
    list[position] = element(position)
  end
  return list
end

--- Whole numbers from `low` to `high`. Each check starts from the same seed.
---@param count integer
---@param low integer
---@param high integer
---@return integer[]
function lists.random(count, low, high)
  return lists.tabulate(count, function()
    return math.random(low, high)
  end)
end

return lists
