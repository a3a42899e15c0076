--- Rules for an option's value: each tests one, and says what it expects.
local rules = {}

---@class clengine.raycast.Rule
---@field expected string
---@field accepts fun(value: any): any
---@field take (fun(value: any): any)? what is kept of it, if not a copy

---@param low number
---@param high number
---@param expected string?
---@return clengine.raycast.Rule
function rules.between(low, high, expected)
  return {
    expected = expected or ("a number from %g to %g"):format(low, high),
    accepts = function(value)
      return type(value) == "number" and value >= low and value <= high
    end,
  }
end

---@param count integer
---@param element clengine.raycast.Rule
---@param expected string
---@param also (fun(list: number[]): any)?
---@return clengine.raycast.Rule
function rules.list_of(count, element, expected, also)
  local function accepts(value)
    if type(value) ~= "table" or #value ~= count then return false end
    for position = 1, count do
      if not element.accepts(value[position]) then return false end
    end
    return not also or also(value)
  end
  return { expected = expected, accepts = accepts }
end

---@param ... string|integer
---@return clengine.raycast.Rule
function rules.one_of(...)
  local choices = {}
  for _, choice in ipairs { ... } do
    choices[choice] = true
  end
  return {
    expected = table.concat({ ... }, ", "):gsub(", ([^,]*)$", " or %1"),
    accepts = function(value)
      return choices[value]
    end,
  }
end

---@param high number
---@param expected string
---@return clengine.raycast.Rule
function rules.count_to(high, expected)
  local is_within = rules.between(1, high).accepts
  return {
    expected = expected,
    accepts = function(value)
      return is_within(value) and value % 1 == 0
    end,
  }
end

---@type clengine.raycast.Rule
rules.flag = {
  expected = "true or false",
  accepts = function(value)
    return type(value) == "boolean"
  end,
}

return rules
