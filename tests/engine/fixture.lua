-- What the engine's specs share: one program, and ways to run a script in a process of its own.
local assert = require "luassert"
local cl = require "clengine"
local support = require "support"

local fixture = {}

local KERNELS = support.root .. "/tests/engine/kernels.cl"

-- Rounds of the kernel `spin` that far outlast a few calls, and that outlast any spec.
fixture.A_WHILE, fixture.FOR_EVER = 200000000, 1 << 60

-- A context and the program, which last until the process ends.
function fixture.open()
  local ctx = cl.context()
  return ctx, ctx:program_file(KERNELS)
end

-- Lua code that finds `cl`, `ctx` and `program` made.
function fixture.script(code)
  local opening =
    'local cl = require "clengine"; local ctx = cl.context(); local program = ctx:program_file(%q); '
  return opening:format(KERNELS) .. code
end

-- Runs such code in the executable, asserts that it ends well and in silence, and returns its output.
function fixture.output_of(code, options)
  local result = support.clengine({ "-e", fixture.script(code) }, options)
  assert.are.same({ status = 0, errors = "" }, { status = result.status, errors = result.errors })
  return result.output
end

-- Asserts that calling `method` on the object raises with all of `parts`, a string or a list of them.
function fixture.refuses(parts, object, method, ...)
  local arguments = table.pack(...)
  return fixture.raises(parts, function()
    object[method](object, table.unpack(arguments, 1, arguments.n))
  end)
end

-- The same for a function.
function fixture.raises(parts, action, ...)
  local arguments = table.pack(...)
  return support.assert_raises(function()
    action(table.unpack(arguments, 1, arguments.n))
  end, table.unpack(type(parts) == "table" and parts or { parts }))
end

-- Asserts what an array, buffer or image holds.
function fixture.holds(expected, object)
  assert.are.same(expected, (cl.kind(object) == "array" and object or object:read()):totable())
end

-- The list 1, 2 ... count.
function fixture.sequence(count)
  local list = {}
  for i = 1, count do
    list[i] = i
  end
  return list
end

-- Starts a command, and sends it Ctrl-C, or the named signal, once it has printed "ready" and then waits or loops.
-- Returns its status and all its later output.
function fixture.interrupt(words, signal)
  local command = { "exec timeout -s KILL 120 sh -c 'echo $$; exec \"$@\"' sh" }
  for _, word in ipairs(words) do
    command[#command + 1] = support.quote(word)
  end
  local pipe = io.popen(table.concat(command, " ") .. " 2>&1")
  local process, first_line = pipe:read("l", "l")
  assert.are.equal("ready", first_line)
  assert(os.execute(support.signal_command(signal or "INT", process)))
  local output = pipe:read "a"
  local _, how, status = pipe:close()
  return { status = how == "exit" and status or how, output = output }
end

-- An event of the context that ends only when the second result is called.
local gate
function fixture.gate(ctx)
  gate = gate or assert(package.loadlib(support.compile "gate", "new_gate"))
  local buffer <close> = ctx:buffer("int", { 0 })
  return gate(buffer)
end

fixture.READY = 'print "ready"; io.stdout:flush(); '

return fixture
