-- What specs share: paths, files, commands and a few assertions.
local assert = require "luassert"

local support = {}

support.root = os.getenv "CLENGINE_ROOT"
support.build = os.getenv "CLENGINE_BUILD_DIR"
support.executable = support.build .. "/bin/clengine"
support.full = os.getenv "CLENGINE_TEST_FULL" ~= nil
support.is_sanitized = (os.getenv "CFLAGS" or ""):find "sanitize=address" ~= nil
support.widths = { 1, 4, 8, 16 }

-- The path of an outside file, or nil if there are none: `if not path then return pending(support.NO_DATA) end`.
function support.data(path)
  local folder = os.getenv "CLENGINE_TEST_DATA"
  return folder and folder ~= "" and folder .. "/" .. path or nil
end
support.NO_DATA = "set CLENGINE_TEST_DATA to run this"

support.ONE_DEVICE = "only PoCL can offer several devices"
function support.is_pocl()
  return require("clengine").select_devices()[1].platform == "Portable Computing Language"
end

function support.quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

-- A new empty folder, which tests/run.sh removes.
function support.folder()
  local pipe <close> = io.popen("mktemp -d " .. support.quote(os.getenv "CLENGINE_TEST_WORK" .. "/XXXXXX"))
  return pipe:read "l"
end

function support.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

support.is_bundle = support.read(support.root .. "/bundle.txt") ~= nil

function support.write(path, contents)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(contents))
  return path
end

-- In a bundle, a tool that is carried or stood in for replaces the machine's, even where a spec gives its path.
local function located(word)
  local name = support.is_bundle and tostring(word):match "^/usr/bin/(.+)"
  local path = name and os.getenv "CLENGINE_TEST_TOOLS" .. "/" .. name
  return path and support.read(path) and path or word
end

-- Open MPI's launcher, which the ping-pong also starts by itself, logs the connections that it loses while it ends a job.
-- Version 5 adds an account of a failed one, which no setting turns off.
local function without_launcher(errors)
  local rule = ("%-"):rep(74) .. "\n"
  for _, pattern in ipairs {
    rule .. "prterun .-" .. rule,
    "%[warn%] Epoll [^\n]*\n",
    "%[%S+%] PMIX ERROR[^\n]*\n",
  } do
    errors = errors:gsub(pattern, "")
  end
  return errors
end

-- Runs a list of words, and returns { status, output, errors }. Options: folder, env, input, timeout.
function support.run(words, options)
  options = options or {}
  local scratch = support.folder()
  local command = { "cd", support.quote(options.folder or scratch), "&& exec env" }
  for name, value in pairs(options.env or {}) do
    local inherited = name == "LD_PRELOAD" and os.getenv(name)
    command[#command + 1] = support.quote(name .. "=" .. value .. (inherited and " " .. inherited or ""))
  end
  command[#command + 1] = "timeout -k 2 " .. (options.timeout or 240)
  for _, word in ipairs(words) do
    command[#command + 1] = support.quote(located(word))
  end
  command[#command + 1] = "<" .. support.quote(support.write(scratch .. "/.input", options.input or ""))
  command[#command + 1] = "2>" .. support.quote(scratch .. "/.errors")
  local pipe = io.popen(table.concat(command, " "))
  local output = pipe:read "a"
  local _, how, code = pipe:close()
  return {
    status = how == "signal" and 128 + code or code,
    output = output,
    errors = without_launcher(support.read(scratch .. "/.errors")),
  }
end

-- The same, for the executable's arguments.
function support.clengine(words, options)
  return support.run({ support.executable, table.unpack(words) }, options)
end

-- A shell command that signals a process once that waits or loops. `process` may be a variable such as $PPID.
function support.signal_command(signal, process)
  return ("sh %s %s %s"):format(support.quote(support.root .. "/tests/support/signal.sh"), signal, process)
end

-- Compiles tests/support/NAME.c into NAME.so in a new folder, and returns that file.
function support.compile(name)
  local library = ("%s/%s.so"):format(support.folder(), name)
  if support.is_bundle then
    return support.write(library, assert(support.read(("%s/libexec/%s.so"):format(support.root, name))))
  end
  local command =
    'cc -shared -fPIC -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 $(pkg-config --cflags lua5.4) "$@"'
  local result = support.run {
    "sh",
    "-c",
    command,
    "sh",
    ("%s/tests/support/%s.c"):format(support.root, name),
    "-o",
    library,
  }
  assert.are.equal(0, result.status, result.errors)
  return library
end

-- The variables under which a command meets another kind of driver; driver_shim.c lists the kinds.
local shim
function support.acting_driver(kind)
  shim = shim or support.compile "driver_shim"
  return { LD_PRELOAD = shim, SHIM = kind }
end

function support.assert_contains(text, ...)
  for _, part in ipairs { ... } do
    assert.is_true(text:find(part, 1, true) ~= nil, ("expected %q in: %s"):format(part, text))
  end
end

-- Asserts that a function raises a message with all the given parts, and returns the message.
function support.assert_raises(action, ...)
  local succeeded, message = pcall(action)
  assert.is_false(succeeded, "expected an error")
  support.assert_contains(tostring(message), ...)
  return message
end

-- Asserts that a command ended with the status and one line on standard error that has all the parts.
function support.assert_refused(result, status, ...)
  assert.are.equal(status, result.status, result.errors)
  assert.is_truthy(result.errors:find "^[^\n]+\n$", "expected one line, got: " .. result.errors)
  support.assert_contains(result.errors, ...)
end

return support
