-- A private X server with real input events, for the viewer's specs and benchmark.
local cl = require "clengine"
local shell = require "clengine.shell"

local Desktop = {}
Desktop.__index = Desktop

local PATIENCE_SECONDS = 120

local function quote(word)
  return shell.quote(tostring(word))
end

-- Starts a shell command, and returns its output and its process id. It cannot outlive a test that crashes.
local function spawn(command)
  local pipe = assert(io.popen("echo $$; exec timeout 600 " .. command))
  return pipe, pipe:read "l"
end

-- The variables that keep a program away from the user's own display and message buses.
function Desktop.isolation(folder, display)
  return {
    DISPLAY = display or "",
    WAYLAND_DISPLAY = "none",
    XDG_RUNTIME_DIR = folder,
    DBUS_SESSION_BUS_ADDRESS = "unix:path=" .. folder .. "/none",
    DBUS_SYSTEM_BUS_ADDRESS = "unix:path=" .. folder .. "/none",
  }
end

-- Programs run in `folder`.
function Desktop.start(folder)
  local server, id = spawn "Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 1024x900x24 2>/dev/null"
  local self = setmetatable({ server = server, server_id = id, prefix = "env -C " .. quote(folder) }, Desktop)
  local display = ":" .. assert(server:read "l", "Xvfb did not start")
  for name, value in pairs(Desktop.isolation(folder, display)) do
    self.prefix = self.prefix .. " " .. quote(name .. "=" .. value)
  end
  return self
end

function Desktop:shell(command)
  local pipe <close> = assert(io.popen(self.prefix .. " " .. command))
  return pipe:read "a"
end

-- Calls `check` until it gives something, and returns that.
function Desktop.await(what, check)
  local deadline = cl.clock() + PATIENCE_SECONDS
  repeat
    local result = check()
    if result then return result end
    os.execute "sleep 0.05"
  until cl.clock() > deadline
  error("gave up waiting for " .. what, 2)
end

-- Starts a program, waits until its window has a title that matches, and gives it the keyboard.
function Desktop:open(words, title)
  local quoted = {}
  for position, word in ipairs(words) do
    quoted[position] = quote(word)
  end
  self.program, self.program_id = spawn(("%s %s 2>&1"):format(self.prefix, table.concat(quoted, " ")))
  self.window = Desktop.await("a window", function()
    assert(os.execute(("ps -o stat= -p %s | grep -qv Z"):format(self.program_id)), "the program ended")
    return self:shell("xdotool search --onlyvisible --name " .. quote(title)):match "%d+"
  end)
  self:input "windowmove WINDOW 0 0 mousemove 50 50 windowfocus --sync WINDOW sleep 0.3"
end

-- Runs xdotool's commands. The window lies at the screen's corner.
function Desktop:input(commands)
  return self:shell("xdotool " .. commands:gsub("WINDOW", self.window))
end

-- What the window shows: a function from a column and a row to red, green and blue.
function Desktop:screenshot()
  local dump = self:shell("xwd -silent -nobdrs -id " .. self.window)
  local row_bytes = string.unpack(">I4", dump, 49)
  local first = string.unpack(">I4", dump) + 12 * string.unpack(">I4", dump, 77) + 1
  return function(column, row)
    local blue, green, red = string.unpack("BBB", dump, first + row * row_bytes + 4 * column)
    return red, green, blue
  end
end

-- Waits for the program to end, and returns its status and all that it printed.
function Desktop:result()
  local output = self.program:read "a"
  local _, _, status = self.program:close()
  self.program = nil
  return status, output
end

function Desktop:close()
  if self.program then
    os.execute("kill " .. self.program_id)
    self:result()
  end
  os.execute("kill " .. self.server_id)
  self.server:close()
end

Desktop.__close = Desktop.close

return Desktop
