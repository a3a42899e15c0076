local support = require "support"

local function shell(script, ...)
  local result = support.run({ "sh", "-ec", script, "sh", ... }, { timeout = 500 })
  assert.are.equal(0, result.status, result.output .. result.errors)
end

local function compile_host(build, flags)
  local host = support.folder() .. "/host"
  shell(
    [[cc -std=c11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 $4 -o "$3" "$1/tests/embed/host.c" -I"$1/engine/include" \
      -L"$2/lib" -Wl,-rpath,"$2/lib" -lclengine -lOpenCL -pthread $(pkg-config --cflags --libs lua5.4)]],
    support.root,
    build,
    host,
    flags
  )
  return host
end

describe("a C host", function()
  -- AddressSanitizer notices Lua's longjmp only if the host is built with it too.
  local host = compile_host(support.build, support.is_sanitized and os.getenv "CFLAGS" or "")
  for scenario, behaviour in pairs {
    lend = "lends its memory without a copy, and takes it back safely",
    arrays = "reads a script's arrays and makes its own",
    adopt = "shares its OpenCL queue and buffer",
    handles = "works on a script's buffer through OpenCL, and hands back an event",
    interrupt = "interrupts a loop, a coroutine and a wait from another thread",
    suspended = "exchanges arrays with a coroutine that has yielded",
    signals = "keeps its signal handlers",
    threads = "runs two states in two threads",
    modules = "finds the workloads and native modules",
  } do
    it(behaviour .. ", in silence", function()
      assert.are.same(
        { status = 0, output = "", errors = "" },
        support.run({ host, scenario }, { timeout = 60 })
      )
    end)
  end

  it("can be C++", function()
    shell(
      [[echo 'int main() { lua_State *L = luaL_newstate(); luaL_openlibs(L); clengine_preload(L);
          return luaL_dostring(L, "require \"clengine\""); }' |
        c++ -x c++ -Wall -Wextra -pedantic -Werror -include clengine.h -I"$1/engine/include" - -o host \
          -L"$2/lib" -Wl,-rpath,"$2/lib" -lclengine $(pkg-config --cflags --libs lua5.4) && ./host]],
      support.root,
      support.build
    )
  end)

  if support.full then
    it("is clean under ThreadSanitizer", function()
      local build = support.folder()
      shell(
        [[cmake -S "$1" -B "$2" -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_C_FLAGS=-fsanitize=thread
        cmake --build "$2" --parallel 2 --target clengine]],
        support.root,
        build
      )
      local sanitized = compile_host(build, "-g -fsanitize=thread")
      -- The driver is not instrumented, so what it does through the C library is left out.
      local options = { env = { TSAN_OPTIONS = "ignore_noninstrumented_modules=1 report_thread_leaks=0" } }
      for _, scenario in ipairs { "threads", "interrupt", "lend" } do
        local result = support.run({ "setarch", "-R", sanitized, scenario }, options)
        assert.are.same({ status = 0, output = "", errors = "" }, result)
      end
    end)
  end
end)
