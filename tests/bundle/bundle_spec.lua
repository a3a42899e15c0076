-- The bundle on this machine, with the system's Lua libraries out of reach. tests/in_bundle.sh tries a bare one.
local json = require "dkjson"
local packaged = require "support.packaged"
local support = require "support"

if support.is_sanitized or support.is_bundle then
  return pending "the bundle is made from an ordinary build"
end

if not support.full then return pending "only with --full" end

describe("the bundle", function()
  local SCRIPT = support.root .. "/scripts/bundle.sh"
  local folder = support.folder()
  local archive, bundle = folder .. "/b.tar.xz", folder .. "/a place/clengine"

  local function shell(script)
    local env = { LUA_PATH = "", LUA_CPATH = "", LD_LIBRARY_PATH = os.getenv "LD_LIBRARY_PATH" }
    local result = support.run({ "sh", "-ec", script }, { folder = bundle, env = env })
    assert.are.equal(0, result.status, result.output .. result.errors)
    return result.output
  end

  setup(function()
    -- The quickest compression only makes it larger.
    local made = support.run({ SCRIPT, archive }, { env = { XZ_OPT = "-0" }, timeout = 500 })
    assert.are.equal(0, made.status, made.errors)
    local unpack = 'mkdir "a place" && tar -C "a place" -xf b.tar.xz && ls "a place"'
    assert.are.equal("clengine\n", support.run({ "sh", "-c", unpack }, { folder = folder }).output)
  end)

  it("is under 45 MiB", function()
    assert.is_true(#support.read(archive) < 45 << 20)
  end)

  it("takes no library from the machine but glibc's and MPI's", function()
    local glibc, count = shell "dpkg-query --listfiles libc6", 0
    local listing =
      shell "find bin lib libexec -type f ! -name '*.lua' ! -name native.so -exec ldd {} + 2>&1 || true"
    for name, path in listing:gmatch "\t(%S+) => ([^\n]+)" do
      count = count + 1
      assert.is_truthy(
        path:find(bundle, 1, true) or glibc:find("/" .. name .. "\n", 1, true),
        name .. " is " .. path
      )
    end
    assert.is_true(count > 20)
  end)

  it("has the licence of each library, and says which glibc it needs", function()
    local licences =
      shell "cat licences/ocl-icd-libopencl1 licences/liblua5.4-0 licences/lua-busted licences/libdeflate0"
    support.assert_contains(licences, "Videau", "PUC-Rio", "Olivine", "Biggers")
    assert.is_truthy(support.read(bundle .. "/bundle.txt"):find "bin/clengine +needs glibc 2%.%d+\n")
  end)

  it("runs a command that needs each Lua library, through a link too", function()
    shell [[printf "S -> S S | 'a'\n" >../a.cfg; ln -s "$PWD/bin/clengine" ../link]]
    local report = json.decode(shell "echo a a a a | ../link cyk ../a.cfg - --count --json")
    assert.are.equal(5, tonumber(report.results[1].count))
  end)

  it("keeps its C++ library apart from the driver's, when its own is loaded first", function()
    assert.is_nil(shell("readelf --wide --dyn-syms lib/bundled/*"):match "[^\n]* UNIQUE [^\n]*")
    local product = [[
      require "clengine.clblast"
      local ones = require("clengine.tensor").new(require("clengine").context(), "float", { 4, 4 }) + 1
      print(ones:matmul(ones):sum():item())]]
    assert.are.equal("64.0\n", shell("CLENGINE_WIDTH=1 bin/clengine -e " .. support.quote(product)))
  end)

  it("draws a figure and runs a tensor example", function()
    packaged.assert_draws_and_computes(bundle .. "/bin/clengine", bundle, { LUA_PATH = "", LUA_CPATH = "" })
  end)

  it("runs specs, and reports as pending only those that fail for want of a tool", function()
    support.write(
      bundle .. "/../own_spec.lua",
      [[
      local support = require "support"
      describe("own", function()
        it("builds", function() assert.are.equal(0, support.run({ "cmake", "--version" }).status) end)
        it("is wrong", function() assert.are.equal(1, 2) end)
        it("preloads", function() assert.are.equal("\127ELF", support.read(support.compile "fork"):sub(1, 4)) end)
      end)]]
    )
    local output = shell "! tests/run.sh ../own_spec.lua"
    support.assert_contains(
      output,
      "pending: own builds: needs cmake",
      "FAILED own is wrong",
      "1 passed, 1 failed"
    )
  end)

  it("refuses a place that it cannot write, in one line", function()
    support.assert_refused(support.run { SCRIPT, folder .. "/none/b.tar.xz" }, 1, "cannot write")
  end)
end)
