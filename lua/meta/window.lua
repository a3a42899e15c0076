---@meta clengine.window

---@class clengine.WindowEvent
---@field type "key"|"key_up"|"press"|"release"|"motion"|"wheel"|"redraw"|"close"
---@field key string? in lower case, such as "a", "escape" or "left shift"
---@field shift boolean? with a key
---@field x integer? pixels from the left
---@field y integer? pixels from the top
---@field button "left"|"middle"|"right"|nil in a motion, the one that is held
---@field steps integer? of the wheel, away from the user

---@class clengine.Window
local Window = {}

--- Stretches a picture over the window, and writes a caption at the top left.
---@param pixels clengine.Array grey, RGB or RGBA bytes, top row first
---@param width integer
---@param height integer
---@param caption string?
---@overload fun(self: clengine.Window, picture: table, caption: string?)
function Window:show(pixels, width, height, caption) end

--- The next event, if there is one within `seconds` and within 0.1 s.
---@param seconds number?
---@return clengine.WindowEvent?
function Window:poll(seconds) end

---@return integer width
---@return integer height
function Window:size() end

---@param title string
function Window:set_title(title) end

function Window:close() end

local window = {}

---@param title string
---@param width integer
---@param height integer
---@return clengine.Window
function window.open(title, width, height) end

return window
