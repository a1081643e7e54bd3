find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# A test file's folder mirrors its subject's, and decides which program it joins.
function(kiln_tests name)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} UNITY_BUILD ON
                                           UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE kiln kiln_internal GTest::gmock_main rapidcheck)
  # The code under test is in the library. This only saves compile time.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

kiln_tests(kernel_tests simd workloads)
kiln_tests(unit_tests device measure record run system telemetry)
kiln_tests(conformance backends)
if(TARGET kiln_opencl)
  add_test(NAME conformance_opencl COMMAND conformance --gtest_brief=1)
  set_tests_properties(conformance_opencl PROPERTIES LABELS drivers ENVIRONMENT KILN_TEST_BACKEND=opencl)
endif()
if(TARGET kiln_sycl)
  add_test(NAME conformance_sycl COMMAND conformance --gtest_brief=1)
  set_tests_properties(conformance_sycl PROPERTIES LABELS drivers ENVIRONMENT
    "KILN_TEST_BACKEND=sycl;KILN_TEST_SEEDS=16;LD_LIBRARY_PATH=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/kiln/sycl-libraries")
endif()
# What the stages with sanitizers run.
add_custom_target(kiln_sanitized)
add_dependencies(kiln_sanitized kiln_programs kernel_tests unit_tests conformance misbehaving)

add_subdirectory(doubles)

add_executable(misbehaving programs/misbehaving.cpp)
set_target_properties(misbehaving PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(misbehaving PRIVATE kiln::main)

if(CMAKE_CROSSCOMPILING AND TARGET kiln_cuda)
  # It has loaded the CUDA module if it misses the driver.
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  add_test(NAME program_devices COMMAND kiln_program devices)
  add_test(NAME program_burn COMMAND kiln_program burn -cgemm,40 -d 1)
  set_tests_properties(program_devices program_burn PROPERTIES ENVIRONMENT "KILN_WORKER_PREFIX=${emulator}")
  set_tests_properties(program_devices PROPERTIES PASS_REGULAR_EXPRESSION "neon.*cuda +unavailable: NVIDIA's driver")
endif()
