local native = require "clengine.native"
local reference = require "docs.reference"
local support = require "support"

local pages = { ["README.md"] = support.read(support.root .. "/README.md") }
for page in support.run({ "find", "docs", "-name", "*.md" }, { folder = support.root }).output:gmatch "[^\n]+" do
  pages[page] = support.read(support.root .. "/" .. page)
end

describe("a Lua sample", function()
  for page, text in pairs(pages) do
    for start, code in text:gmatch "()```lua\n(.-)```" do
      local place = ("%s:%d"):format(page, select(2, text:sub(1, start):gsub("\n", "")) + 1)
      -- A sample that starts by requiring the engine is a whole program, and "-->" gives what it prints.
      -- One that is a spec, that waits for its window to be closed, or that needs two ranks cannot run alone.
      local is_whole = code:gsub("^%-%-[^\n]*\n", ""):find '^local [%w_]+ = require "clengine'
        and not page:find "/guides/" -- guides_spec.lua runs those
        and not code:find "describe%("
        and not code:find "clengine%.window"
        and not code:find "clengine%.pingpong"
      it((is_whole and "runs at " or "compiles at ") .. place, function()
        assert(load(code, "=" .. place))
        if not is_whole then return end
        if support.is_bundle and code:find "/usr/share/" then return pending "needs Debian's data files" end
        local result = support.clengine({ "-" }, { input = code })
        assert.are.equal(0, result.status, result.errors)
        for printed in code:gmatch "%-%-> ([^\n]+)" do
          support.assert_contains(result.output:gsub("%s+", " "), (printed:gsub("%s+", " ")))
        end
      end)
    end
  end
end)

describe("the samples and examples", function()
  it("quote kernels with [=[ ]=], which x[c[k]] does not end", function()
    local found = {}
    local function check(name, code)
      if code:find("[[", 1, true) then found[#found + 1] = name end
    end
    for page, text in pairs(pages) do
      for code in text:gmatch "```lua\n(.-)```" do
        check(page, code)
      end
    end
    local examples = support.run({ "find", support.root .. "/examples", "-name", "*.lua" }).output
    support.assert_contains(examples, "saxpy.lua")
    for path in examples:gmatch "[^\n]+" do
      check(path, support.read(path))
    end
    assert.are.same({}, found)
  end)
end)

describe("the docs", function()
  local everything = ""
  for _, text in pairs(pages) do
    everything = everything .. text
  end

  local function undocumented(names, pattern)
    local missing = {}
    for name, value in pairs(names) do
      if type(value) == "function" and not everything:find(pattern:format(name)) then
        missing[#missing + 1] = name
      end
    end
    return missing
  end

  it("name every function of every module that they name", function()
    local checked, missing = {}, {}
    for module in everything:gmatch '["` ](clengine%.[%l.]*%l)["`\n]' do
      checked[module] = package.preload[module] and module:match "%l+$" or nil
    end
    for alias, module in everything:gmatch 'local (%l+) = require "(clengine[%l.]*)"' do
      checked[module] = checked[module] or alias
    end
    assert.is_truthy(checked.clengine and checked["clengine.raycast"] and checked["clengine.tiles"])
    for module, alias in pairs(checked) do
      -- A function counts as module.name anywhere, or as `name` in the section that names its module.
      local own = ""
      for section in (everything:gsub("\n##? ", "\0")):gmatch "%Z+" do
        if section:find(module .. "[^%w.]") then own = own .. section end
      end
      local loaded, names = pcall(require, module) -- an optional module may be left out
      for _, name in
        ipairs(
          undocumented(loaded and type(names) == "table" and names or {}, alias .. '"?%%)?%%.%s%%f[^%%w_]')
        )
      do
        if not own:find("`" .. name .. "[`( ]") then missing[#missing + 1] = module .. "." .. name end
      end
    end
    assert.are.same({}, missing)
  end)

  it("describe every module that a workload takes from the engine", function()
    local count = 0
    for workload in support.run({ "ls", support.root .. "/scripts" }).output:gmatch "([^\n]+)%.lua" do
      local own = ("%s/lua/workloads/clengine/%s"):format(support.root, workload)
      local script = ("%s/scripts/%s.lua"):format(support.root, workload)
      for module in
        support.run({ "grep", "-rh", "require", own, script }).output:gmatch '"(clengine%.[%w_.]+)"'
      do
        count = count + 1
        local is_own = (module .. "."):find("clengine." .. workload .. ".", 1, true)
        assert.is_truthy(is_own or everything:find(module .. "[^%w_.]"), workload .. " uses " .. module)
      end
    end
    assert.is_true(count > 100)
  end)

  it("name every method", function()
    for class, methods in pairs(native.methods) do
      assert.are.same({}, undocumented(methods, "[:`]%s%%f[^%%w_]"), class)
    end
  end)

  it("name every function of the C header", function()
    for name in
      support.read(support.root .. "/engine/include/clengine.h"):gmatch "\nCLENGINE_API [^(\n]-([%w_]+)%("
    do
      support.assert_contains(pages["docs/embedding.md"], name)
    end
  end)

  it("link only to files that exist, and the README to every page", function()
    for page, text in pairs(pages) do
      for target in text:gsub("```.-```", ""):gmatch "%]%(([^)#:]+)[#)]" do
        local file <close> = io.open(("%s/%s%s"):format(support.root, page:match "^.*/" or "", target))
        assert.is_truthy(file, page .. " links to " .. target)
      end
      if page ~= "README.md" then support.assert_contains(pages["README.md"], "(" .. page .. ")") end
    end
  end)

  it("link only to headings that exist", function()
    local broken = {}
    for page, text in pairs(pages) do
      for target, anchor in text:gsub("```.-```", ""):gmatch "%]%(([^)#:]*)#([^)]+)%)" do
        local linked = target == "" and text
          or support.read(("%s/%s%s"):format(support.root, page:match "^.*/" or "", target))
        local anchors = {}
        for heading in ("\n" .. (linked or "")):gmatch "\n#+ ([^\n]+)" do
          anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
        end
        broken[#broken + 1] = not anchors[anchor] and ("%s: %s#%s"):format(page, target, anchor) or nil
      end
    end
    assert.are.same({}, broken)
  end)

  it("have the tables that scripts/docs.sh would write", function()
    for page, text in pairs(pages) do
      assert.is_true(reference.fill(text) == text, page .. " is out of date")
    end
  end)

  it("have a C sample that builds and runs", function()
    local source =
      support.write(support.folder() .. "/sample.c", pages["docs/embedding.md"]:match "```c\n(.-)```")
    local script =
      [[cc $CFLAGS "$1" -I"$2/engine/include" -L"$3/lib" -Wl,-rpath,"$3/lib" -lclengine $(pkg-config --cflags --libs lua5.4) && ./a.out]]
    local result = support.run { "sh", "-c", script, "sh", source, support.root, support.build }
    assert.are.same({ status = 0, output = "float[4] {1, 2, 3, 4}\n", errors = "" }, result)
  end)
end)
