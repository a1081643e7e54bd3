# These build inside kiln's tree, or by themselves against an installed kiln.
cmake_minimum_required(VERSION 3.25)
project(kiln_examples LANGUAGES CXX)
if(NOT TARGET kiln::kiln)
  find_package(kiln REQUIRED)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(saxpy saxpy.cpp)
target_link_libraries(saxpy PRIVATE kiln::main)
kiln_add_kernel(saxpy saxpy PORTABLE saxpy.kernel.h)

add_executable(native_text native_text.cpp)
target_link_libraries(native_text PRIVATE kiln::main)
kiln_add_kernel(native_text reverse CUDA reverse.cu OPENCL reverse.cl)

find_package(OpenCL QUIET)
if(OpenCL_FOUND AND NOT CMAKE_CROSSCOMPILING)
  add_executable(native_handles native_handles.cpp)
  target_link_libraries(native_handles PRIVATE kiln::main OpenCL::OpenCL)
endif()

if(TARGET kiln::google_benchmark)
  find_package(benchmark REQUIRED)
  add_executable(google_benchmark google_benchmark.cpp)
  target_link_libraries(google_benchmark PRIVATE kiln::google_benchmark)
  kiln_add_kernel(google_benchmark znormalize PORTABLE znormalize.kernel.h)
endif()
