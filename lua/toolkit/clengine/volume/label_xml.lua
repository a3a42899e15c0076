--- Labels in XML: the label table of Caret and Connectome Workbench, and FSL's atlases. Both are flat lists of one
--- element, so this looks for that and passes over whatever else there is, sound or not.
local grid = require "clengine.volume.grid"
local xml_text = require "clengine.volume.xml_text"

local label_xml = {}

--- A label table for each volume that a document describes, in order.
---@param xml string
---@return clengine.LabelTable[]
function label_xml.parse(xml)
  xml = xml_text.simplify(xml)
  -- A probabilistic atlas numbers its volumes from 0, and its summary image has each as the next label.
  local shift = xml:lower():find "<type>%s*probabi?l?istic" and 1 or 0
  local tables = {}
  for tag, attributes, content in xml:gmatch "<(%a+)%f[%A]([^<>]*)>([^<]*)" do
    if tag == "LabelTable" or tag == "atlas" then tables[#tables + 1] = { names = {}, colours = {} } end
    local found, numbers = tables[#tables], {}
    for key, value in (tag:lower() == "label" and attributes or ""):gmatch "%f[%a](%a+)%s*=%s*[\"']([^\"']*)" do
      numbers[key:lower()] = tonumber(value)
    end
    local label = numbers.key or numbers.index and numbers.index + shift
    if found and grid.is_count(label) then
      local name = xml_text.unescape(content):gsub("[%c ]+", " "):match "^ ?(.-) ?$"
      local red, green, blue = numbers.red or -1, numbers.green or -1, numbers.blue or -1
      label = math.floor(label)
      found.names[label] = name ~= "" and utf8.len(name) and name or nil
      if math.min(red, green, blue) >= 0 and math.max(red, green, blue) <= 1 then
        table.insert(found.colours, { label, red, green, blue })
      end
    end
  end
  return tables
end

return label_xml
