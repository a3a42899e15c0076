local nifti = require "support.nifti"
local packaged = require "support.packaged"
local support = require "support"

local function shell(script, ...)
  local result = support.run(
    { "sh", "-ec", script, "sh", ... },
    { timeout = 500, env = { MAKEFLAGS = "-j2" } }
  )
  assert.are.equal(0, result.status, result.output .. result.errors)
  return result.output
end

local function draws_the_same(executable)
  local scan, values = support.folder() .. "/scan.nii", {}
  for index = 1, 6 * 6 * 6 do
    values[index] = index
  end
  nifti.write(scan, { dims = { 6, 6, 6 }, type = "uchar", values = values })
  shell(
    [["$1" raycast "$3" --size 32x32 -o one.png; "$2" raycast "$3" --size 32x32 -o other.png; cmp one.png other.png]],
    executable,
    support.executable,
    scan
  )
end

local function loads_in_stock_lua(prefix)
  local code =
    [[require "clengine.volume"; require "clengine.nifti"; print(require("clengine").context():buffer("int", { 7 }):read())]]
  local result = support.run(
    { "lua5.4", "-e", code },
    { env = { LUA_CPATH_5_4 = prefix .. "/lib/lua/5.4/?.so" } }
  )
  assert.are.same({ status = 0, output = "int[1] {7}\n", errors = "" }, result)
end

-- LuaLS finds a module in any folder of its library, by the path that the module's name gives.
local function has_annotations(library)
  local listed = shell([[cd "$1"; ls -d */; find . -name '*.lua']], library)
  support.assert_contains(listed, "commands/\nengine/\nmeta/\ntoolkit/\nworkloads/\n")
  for name in pairs(package.preload) do
    local path = name:gsub("%.", "/")
    local is_found = listed:find("/" .. path .. ".lua\n", 1, true)
      or listed:find("/" .. path .. "/init.lua\n", 1, true)
    assert.is_truthy(is_found or name == "clengine.native" or not name:find "^clengine", name)
  end
  support.assert_contains(
    shell([[cat "$1"/meta/*.lua]], library),
    "---@meta clengine.native",
    "---@class clengine.Buffer"
  )
end

describe("an installed tree that was moved", function()
  local prefix = support.folder() .. "/moved"
  shell([[cmake --install "$1" --prefix "$PWD/first place"; mv "first place" "$2"]], support.build, prefix)

  it("runs a shipped script by name, and has it as a file", function()
    draws_the_same(prefix .. "/bin/clengine")
    assert.are.equal(
      support.read(support.root .. "/scripts/raycast.lua"),
      support.read(prefix .. "/share/clengine/scripts/raycast.lua")
    )
  end)

  it("has every module's annotations for an editor", function()
    has_annotations(prefix .. "/share/clengine/lua")
  end)

  it("serves a stock interpreter without linking another Lua", function()
    loads_in_stock_lua(prefix)
    assert.is_nil(shell([[readelf -d "$1/lib/lua/5.4/clengine.so"]], prefix):find "liblua")
  end)

  it("exports only public symbols", function()
    local names =
      shell([[find "$1" -name '*.so' -exec nm -D --defined-only --format=just-symbols {} \;]], prefix)
    support.assert_contains(names, "clengine_preload\n", "luaopen_clengine\n")
    for name in names:gmatch "%S+" do
      assert.is_truthy(name:find "^clengine_" or name:find "^luaopen_", name)
    end
  end)

  it("builds a host with pkg-config", function()
    shell(
      [[cc "$1/share/clengine/examples/embed/rod.c" $(PKG_CONFIG_PATH="$1/lib/pkgconfig" pkg-config --cflags --libs clengine)
      LD_LIBRARY_PATH="$1/lib" ./a.out "$1/share/clengine/examples/embed/step.lua" 1 0 | grep -x 'step 1: 128 in the middle']],
      prefix
    )
  end)

  describe("has the engine alone, which", function()
    local folder, runner = support.folder(), support.root .. "/tests/embed/runner.c"
    local script = support.write(
      folder .. "/script.lua",
      [=[
      local ctx <close> = require("clengine").context()
      local x = ctx:buffer("int", { 3, 4 })
      ctx:program([[#include "simd.h"
        kernel void square(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }]]):kernel("square"):launch(2, x)
      print(x:read())
      for _, name in ipairs { "algorithms", "cli", "raycast" } do print(select(2, pcall(require, "clengine." .. name))) end
      print(table.concat(require("clengine.native").embedded(), "\n"))]=]
    )

    local function runs_alone(host)
      local output =
        shell([[readelf -d "$1" | grep -F '[libclengine-engine.so.0]' >&2; "$1" "$2"]], host, script)
      support.assert_contains(output, "int[2] {9, 16}\n", "lua/engine/clengine/init.lua\n")
      for _, name in ipairs { "algorithms", "cli", "raycast" } do
        support.assert_contains(
          output,
          ("module 'clengine.%s' is not in libclengine-engine, which has the engine alone; link libclengine "):format(
            name
          )
        )
      end
      for path in output:gmatch "\n(%l+/%S+)" do
        assert.is_truthy(
          path:find "^lua/engine/" or path == "kernels/simd.h" or path == "kernels/maths.h",
          path
        )
      end
    end

    it("is under 500 KB", function()
      if support.is_sanitized then return pending "the sanitizers add their own code" end
      assert.is_true(#support.read(prefix .. "/lib/libclengine-engine.so") < 500000)
    end)

    it("serves a host built with pkg-config", function()
      shell(
        [[cc $CFLAGS "$1" $(PKG_CONFIG_PATH="$2/lib/pkgconfig" pkg-config --cflags --libs clengine-engine) -Wl,-rpath,"$2/lib" -o "$3"]],
        runner,
        prefix,
        folder .. "/by_hand"
      )
      runs_alone(folder .. "/by_hand")
    end)

    it("serves a host built with CMake", function()
      support.write(
        folder .. "/CMakeLists.txt",
        ([[
        cmake_minimum_required(VERSION 3.20)
        project(runner LANGUAGES C)
        find_package(clengine REQUIRED)
        add_executable(runner "%s")
        target_link_libraries(runner PRIVATE clengine::engine)]]):format(runner)
      )
      shell(
        [[cmake -S "$1" -B "$1/build" -DCMAKE_PREFIX_PATH="$2"; cmake --build "$1/build"]],
        folder,
        prefix
      )
      runs_alone(folder .. "/build/runner")
    end)
  end)

  describe("builds examples/embed with CMake, which", function()
    local build = support.folder()
    shell(
      [[cmake -S "$1/examples/embed" -B "$2" -DCMAKE_PREFIX_PATH="$3"; cmake --build "$2"]],
      support.root,
      build,
      prefix
    )
    local step = support.read(support.root .. "/examples/embed/step.lua")
    -- 256 times the middle of row 2n of Pascal's triangle, over 4^n.
    local SPREAD = "step 1: 128 in the middle\nstep 2: 96 in the middle\nstep 3: 80 in the middle\n"

    -- The script replaces itself once it is loaded, as an editor would between two steps.
    local function run_edited(replacement)
      local path = support.folder() .. "/step.lua"
      local edit = ("do local file <close> = io.open(%q, 'w'); file:write(%q) end\n"):format(
        path,
        replacement
      )
      return support.run { build .. "/rod", support.write(path, edit .. step), "3", "0" }
    end

    it("spreads heat", function()
      assert.are.same({ status = 0, output = SPREAD, errors = "" }, run_edited(step))
    end)

    it("takes up an edited script", function()
      support.assert_contains(run_edited("return function(t) t[33] = t[33] + 1 end").output, "step 3: 130 in")
    end)

    it("gives up on a script that never ends", function()
      local result =
        support.run { build .. "/rod", support.write(build .. "/endless.lua", "while true do end"), "1", "1" }
      assert.are.same({ status = 1, output = "", errors = "rod: interrupted\n" }, result)
    end)

    it("goes on with the last good script after a broken one", function()
      for broken, message in pairs {
        ["return function("] = "near <eof>",
        ["return function(t) t[33] = 0; t[99] = 0 end"] = "index 99 is out of range",
        [step:gsub("0%.5f", "half_of")] = "half_of",
      } do
        local result = run_edited(broken)
        assert.are.same({ 0, SPREAD }, { result.status, result.output })
        support.assert_contains(result.errors, message)
      end
    end)
  end)
end)

describe("a package", function()
  it("from CPack names its dependencies and runs", function()
    local folder = support.folder()
    local depends = shell(
      [[cpack --config "$1/CPackConfig.cmake" -B "$2" >&2; cd "$2"
      dpkg-deb --extract clengine_*.deb root; apt-get install --simulate ./clengine_*.deb >&2
      dpkg-deb --field clengine_*.deb Depends]],
      support.build,
      folder
    )
    support.assert_contains(
      depends,
      "liblua5.4-0",
      "libdeflate0",
      "libnifti2",
      "libopencl1",
      "pocl-opencl-icd | opencl-icd",
      "lua-argparse",
      "lua-dkjson"
    )
    draws_the_same(folder .. "/root/usr/bin/clengine")
    packaged.assert_draws_and_computes(
      folder .. "/root/usr/bin/clengine",
      folder .. "/root/usr/share/clengine"
    )
    loads_in_stock_lua(folder .. "/root/usr")
  end)

  it("from LuaRocks builds from a git address and runs", function()
    local folder = support.folder()
    shell(
      [[mkdir clengine; (cd "$1"; tar -c CMakeLists.txt README.md cmake docs engine examples kernels lua scripts) | tar -x -C clengine
      git -C clengine init -q; git -C clengine add .; git -C clengine -c user.name=spec -c user.email= commit -qm snapshot
      sed "s|git+file://[^\"]*|git+file://$PWD/clengine|" "$1/clengine-scm-1.rockspec" >clengine-scm-1.rockspec
      luarocks --lua-version 5.4 build --tree "$2" clengine-scm-1.rockspec; rm -rf clengine]],
      support.root,
      folder
    )
    draws_the_same(folder .. "/bin/clengine")
    loads_in_stock_lua(folder)
    local rock = shell([[luarocks --lua-version 5.4 show --tree "$1" --rock-dir clengine]], folder)
    local share = rock:match "[^\n]+" .. "/share/clengine"
    has_annotations(share .. "/lua")
    packaged.assert_draws_and_computes(folder .. "/bin/clengine", share)
  end)
end)
