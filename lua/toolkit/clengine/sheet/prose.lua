--- Tells comments and titles from the rows of a table that may have been typed by hand.
local prose = {}

prose.MOST_LINE_BYTES = 1000

--- Splits off a comment. A # is text in a quoted cell, in a column of names before a row's numbers, and in a
--- spreadsheet's error values, such as #N/A. A last cell that starts with one is a comment even if quoted.
---@param line string
---@param past_names integer? if the row may start with names, how many numbers it has
---@return string content empty if it has only separators
---@return string comment
function prose.split_comment(line, past_names)
  local comment = ""
  if line:find("#", 1, true) then
    local masked = line:gsub('""', "  ")
    masked = masked:gsub('(%b"")()', function(quoted, after)
      return (not quoted:find '^"#' or masked:find("[^%s,;|]", after)) and ("_"):rep(#quoted)
    end)
    local may_have_names = past_names and not masked:find '^[%s,;|"]*#'
    local start = masked:find(
      '"?#',
      may_have_names and line:match("^" .. ("%D*%d+%f[%D]"):rep(past_names or 0) .. "()") or 1
    )
    if start and not (line:find('^"?#N/A', start) or line:find('^"?#%u[%u/0]+[!?]', start)) then
      line, comment = line:sub(1, start - 1), line:sub(start, start + prose.MOST_LINE_BYTES):gsub("#", "", 1)
    end
  end
  return line:find '[^%s,;|"]' and line or "", comment
end

--- Whether a line is a title rather than an attempt at a row. In doubt it is a row, and gets a message.
---@param line string
---@return boolean
function prose.is_title(line)
  local words, figures, starts_with_word = 0, 0, false
  for token in line:lower():gmatch '[^%s,;|"]+' do
    if token:find "[%a\128-\255][%a\128-\255]" and not (token:find "^%W?nan$" or token:find "^%W?inf$") then
      words, starts_with_word = words + 1, starts_with_word or figures == 0
    elseif token:find "%w" then
      figures = figures + 1
    end
  end
  return words + figures == 0 or starts_with_word and (figures < 3 or words > figures)
end

return prose
