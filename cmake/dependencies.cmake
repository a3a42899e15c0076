# Everything comes from the system. A missing piece is named with its Debian package.
function(clengine_require found what package)
  if(NOT found)
    message(FATAL_ERROR "clengine needs ${what}. On Debian: sudo apt install ${package}")
  endif()
endfunction()

find_package(Threads REQUIRED)

find_package(PkgConfig)
clengine_require("${PKG_CONFIG_FOUND}" pkg-config pkg-config)

set(lua_package_names lua5.4 lua-5.4 lua54 lua>=5.4)
pkg_search_module(lua IMPORTED_TARGET ${lua_package_names})
clengine_require("${lua_FOUND}" "Lua 5.4" liblua5.4-dev)

# A module takes Lua's functions from the program that loads it, so it needs only the headers.
add_library(clengine_lua_headers INTERFACE)
target_include_directories(clengine_lua_headers SYSTEM INTERFACE ${lua_INCLUDE_DIRS})

find_package(OpenCL 1.2)
clengine_require("${OpenCL_FOUND}" "the OpenCL headers and loader" "opencl-c-headers ocl-icd-opencl-dev")

pkg_check_modules(deflate IMPORTED_TARGET libdeflate)
clengine_require("${deflate_FOUND}" libdeflate libdeflate-dev)

find_path(STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb)
clengine_require("${STB_INCLUDE_DIR}" stb_image_write libstb-dev)
