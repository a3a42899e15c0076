cmake_minimum_required(VERSION 3.20)
project(clengine VERSION 0.1.0 LANGUAGES C DESCRIPTION "An embeddable OpenCL compute engine, scripted in Lua")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=120)
add_compile_options(-Wall -Wextra -Wshadow)

# The build tree has the shape of the installed one, since products find native modules by relative paths.
set(CLENGINE_LUA_MODULES lib/lua/5.4)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# LuaRocks moves what a rock installs in lib to its tree's lib/lua/5.4.
option(CLENGINE_ROCK "Install only what LuaRocks deploys" OFF)
set(CLENGINE_MODULE_DESTINATION ${CLENGINE_LUA_MODULES})
if(CLENGINE_ROCK)
  set(CLENGINE_MODULE_DESTINATION lib)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

# The core is built without Lua's include path, so that it cannot come to depend on Lua.
file(GLOB core_sources CONFIGURE_DEPENDS engine/core/*.c)
add_library(clengine_core OBJECT ${core_sources})
target_link_libraries(clengine_core PUBLIC OpenCL::OpenCL Threads::Threads m)

file(GLOB bind_sources CONFIGURE_DEPENDS engine/bind/*.c)
list(FILTER bind_sources EXCLUDE REGEX "/product\\.c$")
add_library(clengine_bind OBJECT ${bind_sources})
target_include_directories(clengine_bind PUBLIC engine engine/include)
target_include_directories(clengine_bind SYSTEM PRIVATE ${STB_INCLUDE_DIR})
# stb's JPEG encoder shifts bits out of a signed number.
set_source_files_properties(engine/bind/picture.c PROPERTIES COMPILE_OPTIONS -fwrapv)
target_compile_definitions(clengine_bind PRIVATE CLENGINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(clengine_bind PUBLIC clengine_lua_headers PkgConfig::deflate ${CMAKE_DL_LIBS} OpenCL::OpenCL)

clengine_embed(clengine_engine_files lua/engine/*.lua kernels/simd.h kernels/maths.h)
clengine_embed(clengine_all_files lua/engine/*.lua lua/toolkit/*.lua lua/workloads/*.lua lua/commands/*.lua
               kernels/*.cl kernels/*.h scripts/*.lua)

# module_folder leads from the product's own folder to the native modules.
function(clengine_product target files module_folder)
  target_sources(${target} PRIVATE engine/bind/product.c)
  target_compile_definitions(${target} PRIVATE CLENGINE_MODULE_FOLDER="${module_folder}")
  target_link_libraries(${target} PRIVATE clengine_core clengine_bind ${files})
endfunction()

file(GLOB cli_sources CONFIGURE_DEPENDS engine/cli/*.c)
add_executable(clengine_cli ${cli_sources})
clengine_product(clengine_cli clengine_all_files ../${CLENGINE_LUA_MODULES})
target_link_libraries(clengine_cli PRIVATE PkgConfig::lua)
set_target_properties(clengine_cli PROPERTIES OUTPUT_NAME clengine ENABLE_EXPORTS ON)

add_library(clengine_module MODULE)
clengine_product(clengine_module clengine_all_files .)
set_target_properties(clengine_module PROPERTIES OUTPUT_NAME clengine PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLENGINE_LUA_MODULES})

# Driver threads call back into the engine, possibly after lua_close has unloaded it.
target_link_options(clengine_module PRIVATE LINKER:-z,nodelete)

# A library for hosts: libFILE_NAME.so, which CMake knows as clengine::NAME and pkg-config as FILE_NAME.
function(clengine_library file_name name files)
  add_library(${file_name} SHARED)
  add_library(clengine::${name} ALIAS ${file_name})
  clengine_product(${file_name} ${files} lua/5.4)
  target_link_libraries(${file_name} PUBLIC $<BUILD_INTERFACE:PkgConfig::lua>
                        $<INSTALL_INTERFACE:PkgConfig::clengine_lua>)
  target_include_directories(${file_name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>
                             $<INSTALL_INTERFACE:include>)
  set_target_properties(${file_name} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR})
  target_link_options(${file_name} PRIVATE LINKER:-z,nodelete
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/library.map")
  configure_file(cmake/clengine.pc.in ${file_name}.pc @ONLY)
endfunction()

clengine_library(clengine clengine clengine_all_files)
clengine_library(clengine-engine engine clengine_engine_files)

add_subdirectory(engine/modules)
include(cmake/install.cmake)
