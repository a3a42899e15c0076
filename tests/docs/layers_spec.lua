local support = require "support"

local LAYERS = { "engine", "toolkit", "workloads", "commands" }

-- Each module's layer, and its code without comments.
local modules = {}
for rank, layer in ipairs(LAYERS) do
  local root = ("%s/lua/%s/"):format(support.root, layer)
  for path in support.run({ "find", root, "-name", "*.lua" }).output:gmatch "[^\n]+" do
    local name = path:sub(#root + 1):gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
    assert(not modules[name], name .. " is in two roots")
    modules[name] =
      { name = name, rank = rank, code = ("\n" .. support.read(path)):gsub("%s%-%-[- ][^\n]*", "") }
  end
end

-- What a function finds in the modules of the layers up to `last`.
local function findings(last, find)
  local found = {}
  for name, module in pairs(modules) do
    local finding = module.rank <= last and find(module)
    found[#found + 1] = finding and name .. ": " .. finding or nil
  end
  table.sort(found)
  return found
end

-- pcall(require, NAME) counts too.
local function forbidden_require(module)
  for name in module.code:gmatch "require[%s,(]*[\"'](clengine%.[%w_.]+)[\"']" do
    local other = modules[name]
    if other and other.rank > module.rank then return name end
    local own, others = module.name:match "^clengine%.(%w+)", name:match "^clengine%.(%w+)"
    if other and other.rank == 3 and module.rank == 3 and own ~= others and own ~= "viewer" then
      return name
    end
  end
end

describe("the layers", function()
  it("require nothing above them, and no workload another", function()
    assert.are.same({}, findings(#LAYERS, forbidden_require))
    for rank, name in ipairs { "clengine.tiles", "clengine.cyk", "clengine.miner" } do
      local module = { name = "clengine.raycast", rank = rank, code = ('pcall(require, "%s")'):format(name) }
      assert.are.equal(name, forbidden_require(module))
    end
  end)

  it("below the commands name no flag", function()
    assert.are.same(
      {},
      findings(3, function(module)
        return module.name ~= "clengine.chart.gnuplot" and module.code:match "[\"' (]%-%-%l[%l-]+"
      end)
    )
  end)

  it("below the commands print only through the console, where the docs promise it", function()
    local PROMISED = { "clengine.chart", "clengine.console", "clengine.errors", "clengine.tune" }
    local printing = findings(3, function(module)
      return (
        module.code:find "%sprint[ (]"
        or module.code:find "io%.std[oe]"
        or module.code:find "io%.write"
        or module.code:find '"clengine.console"'
      ) and ""
    end)
    assert.are.equal(table.concat(PROMISED, ": ") .. ": ", table.concat(printing))
  end)

  it("leave os.exit to one module", function()
    assert.are.same(
      { "clengine.exit: rawset(os" },
      findings(#LAYERS, function(module)
        return module.code:match "rawset%(os"
          or module.code:match "function os%."
          or module.code:match "os%.exit ="
          or module.rank < #LAYERS and module.code:match "os%.exit"
      end)
    )
  end)
end)
