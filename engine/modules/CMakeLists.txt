# Optional modules: one shared object each, loaded by require, with an option that is AUTO, ON or OFF.

# Sets `wanted` to whether the module is built. `found` says whether what it needs is here.
function(clengine_option option found package)
  set(${option} AUTO CACHE STRING "AUTO, ON or OFF; needs ${package}")
  set(wanted FALSE PARENT_SCOPE)
  if(found AND ${option})
    set(wanted TRUE PARENT_SCOPE)
  elseif("${${option}}" STREQUAL AUTO)
    message(STATUS "${option} is left out. On Debian it needs: ${package}")
  elseif(${option})
    message(FATAL_ERROR "${option} is ON, and needs what Debian has in: ${package}")
  endif()
endfunction()

# `name` is what require takes; the other arguments are sources.
function(clengine_native_module target name)
  string(REPLACE . / path ${name})
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME file)
  add_library(${target} MODULE ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/engine/include)
  target_link_libraries(${target} PRIVATE clengine_lua_headers)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/module.map")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLENGINE_LUA_MODULES}/${folder})
  install(TARGETS ${target} LIBRARY DESTINATION ${CLENGINE_MODULE_DESTINATION}/${folder})
endfunction()

# A program that clengine.voxels finds beside itself and runs, for a library that may abort on a bad file.
function(clengine_reader_program format)
  add_executable(clengine_${format} ${ARGN})
  set_target_properties(clengine_${format} PROPERTIES OUTPUT_NAME ${format}-reader
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLENGINE_LUA_MODULES}/clengine)
  install(TARGETS clengine_${format} RUNTIME DESTINATION ${CLENGINE_MODULE_DESTINATION}/clengine)
endfunction()

file(GLOB modules CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
