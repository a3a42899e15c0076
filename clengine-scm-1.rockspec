rockspec_format = "3.0"
package = "clengine"
version = "scm-1"

-- `luarocks make` builds the checkout that it is run in. For `luarocks build`, put your clone's address here.
source = { url = "git+file:///usr/local/src/clengine" }

description = { summary = "An embeddable OpenCL compute engine, scripted in Lua" }
supported_platforms = { "linux" }

-- The libraries, Lua's among them, come from the system: see scripts/packages.txt.
dependencies = { "lua >= 5.4, < 5.5" }

build = {
  type = "cmake",
  variables = { CMAKE_INSTALL_PREFIX = "$(PREFIX)", CLENGINE_ROCK = "ON" },
  copy_directories = {},
}
