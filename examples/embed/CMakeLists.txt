cmake_minimum_required(VERSION 3.20)
project(rod LANGUAGES C)

find_package(clengine REQUIRED)
add_executable(rod rod.c)
target_link_libraries(rod PRIVATE clengine::clengine)
