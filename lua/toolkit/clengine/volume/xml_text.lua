--- What the readers of flat XML share. Only XML's own five entities and character numbers are replaced: those that
--- a document declares are never expanded.
local xml_text = {}

local ENTITIES = { amp = "&", lt = "<", gt = ">", quot = '"', apos = "'" }
local LAST_CODE_POINT = 0x10FFFF

---@param name string what stands between & and ;
---@return string?
local function entity(name)
  local code = name:find "^#x?%x+$" and math.tointeger(tonumber("0" .. name:sub(2)))
  return code and code > 0 and code <= LAST_CODE_POINT and utf8.char(code) or ENTITIES[name]
end

--- The document without its comments, and with CDATA as ordinary escaped text.
---@param xml string
---@return string
function xml_text.simplify(xml)
  local pieces, position = {}, 1
  while true do
    local start, stop, kind = xml:find("<!([%[-])", position)
    local close = start and xml:find(kind == "[" and "]]>" or "-->", stop, true)
    pieces[#pieces + 1] = xml:sub(position, close and start - 1)
    if not close then return table.concat(pieces) end
    if kind == "[" then
      pieces[#pieces + 1] = xml:sub(start + #"<![CDATA[", close - 1):gsub("&", "&amp;"):gsub("<", "&lt;")
    end
    position = close + 3
  end
end

---@param escaped string
---@return string
function xml_text.unescape(escaped)
  return (escaped:gsub("&(#?%w+);", entity))
end

return xml_text
