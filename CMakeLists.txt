cmake_minimum_required(VERSION 3.25)
project(kiln VERSION 0.1.0 DESCRIPTION "Burns in and measures compute nodes" LANGUAGES CXX)

option(KILN_TESTS "Build the tests" OFF)
option(KILN_BENCHMARKS "Build the peers that the scripts in benchmarks/ run" OFF)
option(KILN_WERROR "Treat warnings as errors" OFF)
set(KILN_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree has the installed layout, and both can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion
                    $<$<BOOL:${KILN_WERROR}>:-Werror>)
if(KILN_SANITIZE)
  add_compile_options(-fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${KILN_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_path(hwloc_INCLUDE_DIR hwloc.h REQUIRED)
find_library(hwloc_LIBRARY hwloc REQUIRED)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(src)
if(KILN_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(KILN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
