--- The numbers along a colour bar.
local ticks = {}

local MINUS = "−"
local SUPERSCRIPTS = { ["-"] = "⁻" }
for digit, code in ipairs { utf8.codepoint("⁰¹²³⁴⁵⁶⁷⁸⁹", 1, -1) } do
  SUPERSCRIPTS[tostring(digit - 1)] = utf8.char(code)
end

---@param number number above 0
---@return integer
local function exponent_of(number)
  return math.floor(math.log(number, 10) + 1e-9)
end

---@param digits string
---@return string
local function tidy(digits)
  if not digits:find "^%-?%d+$" then digits = digits:gsub("0+$", ""):gsub("%D$", "") end
  return digits == "-0" and "0" or (digits:gsub("^%-", MINUS))
end

--- A value to about a hundredth of the bar's length.
---@param value number
---@param low number
---@param high number
---@return string
function ticks.format(value, low, high)
  if value == 0 then return "0" end
  local largest = math.max(math.abs(low), math.abs(high))
  local last_digit = exponent_of(high > low and high - low or largest) - 2
  if largest >= 1e-3 and largest < 1e6 then
    return tidy(("%%.%df"):format(math.min(math.max(-last_digit, 0), 20)):format(value))
  end
  local decimals = math.min(math.max(exponent_of(math.abs(value)) - last_digit, 0), 16)
  local digits, exponent = ("%%.%de"):format(decimals):format(value):match "^(.*)e(.*)$"
  return tidy(digits) .. "×10" .. tostring(tonumber(exponent)):gsub(".", SUPERSCRIPTS)
end

--- The greatest of 1, 2 and 5 times a power of ten that is at most `limit`.
---@param limit number
---@return number
function ticks.round_below(limit)
  local power = 10.0 ^ exponent_of(limit)
  return power * (limit >= 5 * power and 5 or limit >= 2 * power and 2 or 1)
end

--- Ticks whose labels are apart: the ends, then `edges`, then the multiples of a round step.
---@param low number
---@param high number
---@param edges number[]
---@param bar { length: number, overhang: number, em: number } in pixels; labels may pass its ends by `overhang`
---@param measure clengine.FigureMeasure
---@return { value: number, label: string, at: number, left: number, width: number }[]
function ticks.choose(low, high, edges, bar, measure)
  local chosen, span = {}, high - low
  local function tick_at(value)
    local label = ticks.format(value, low, high)
    local at, width = (span > 0 and (value - low) / span or 0.5) * bar.length, measure(label, bar.em)
    local left = math.max(-bar.overhang, math.min(at - width / 2, bar.length + bar.overhang - width))
    return { value = value, label = label, at = at, left = left, width = width }
  end
  local function offer(value, space)
    local tick = tick_at(value)
    for _, other in ipairs(chosen) do
      if tick.left < other.left + other.width + space and other.left < tick.left + tick.width + space then
        return
      end
    end
    if tick.width <= bar.length + 2 * bar.overhang then chosen[#chosen + 1] = tick end
  end
  offer(low, 0)
  offer(high, bar.em / 2)
  for _, edge in ipairs(edges) do
    offer(edge, bar.em / 2)
  end
  if span < 1e-300 then return chosen end
  if low < 0 and high > 0 then offer(0, 0.8 * bar.em) end
  for _, parts in ipairs { 4, 2, 1 } do
    local step, values, widest = ticks.round_below(span / parts), {}, 0
    local first = -(-low // step)
    for count = 0, math.floor(span / step) do
      local value = (first + count) * step
      if value < high then
        values[#values + 1], widest = value, math.max(widest, tick_at(value).width)
      end
    end
    if step / span * bar.length >= widest + 1.5 * bar.em then
      for _, value in ipairs(values) do
        offer(value, 0.8 * bar.em)
      end
      break
    end
  end
  return chosen
end

return ticks
