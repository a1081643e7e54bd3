set(generated ${PROJECT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/version.hpp CONTENT [[
#pragma once
namespace kiln { inline constexpr const char* version = "@PROJECT_VERSION@"; }
]] @ONLY)

# Modules and libkiln share C++ types. Their build id changes whenever those may have.
file(GLOB interface CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/kiln/* device/*.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${interface})
set(build_id ${PROJECT_VERSION})
foreach(header IN LISTS interface)
  file(SHA1 ${header} hash)
  string(SHA1 build_id ${build_id}${hash})
endforeach()
file(CONFIGURE OUTPUT ${generated}/build_id.hpp CONTENT [[
#pragma once
namespace kiln { inline constexpr const char* build_id = "@build_id@"; }
]] @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$|/adapters/|/backends/(cuda|opencl|sycl)/")
add_library(kiln SHARED ${sources})
add_library(kiln::kiln ALIAS kiln)
target_compile_features(kiln PUBLIC cxx_std_20)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

# What the library, its modules and its tests need beyond the public headers.
add_library(kiln_internal INTERFACE)
target_include_directories(kiln_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(kiln_internal SYSTEM INTERFACE ${generated})
target_link_libraries(kiln_internal INTERFACE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
# Checks depend on how each operation rounds, so the compiler fuses none by itself.
target_compile_options(kiln_internal INTERFACE -ffp-contract=off)

target_link_libraries(kiln PRIVATE $<BUILD_INTERFACE:kiln_internal> hwy::hwy ${hwloc_LIBRARY} CLI11::CLI11
                                   nlohmann_json::nlohmann_json simdjson::simdjson)
target_include_directories(kiln SYSTEM PRIVATE ${hwloc_INCLUDE_DIR})
target_compile_options(kiln PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden $<$<CONFIG:>:-O2>)
# The kernels hold vectors in arrays, which SVE forbids. Highway's one-lane fallback lacks
# operations that they use, so the emulated one takes its place.
set(unused_targets HWY_SSSE3 HWY_AVX3_DL HWY_SVE HWY_SVE2 HWY_SVE_256 HWY_SVE2_128)
if(hwy_VERSION VERSION_GREATER_EQUAL 1.0.5)
  list(APPEND unused_targets HWY_SSE2 HWY_AVX3_ZEN4 HWY_AVX3_SPR HWY_NEON_WITHOUT_AES)
endif()
if(hwy_VERSION VERSION_GREATER_EQUAL 1.3)
  list(APPEND unused_targets HWY_AVX10_2 HWY_NEON_BF16)
endif()
list(JOIN unused_targets | unused_targets)
target_compile_definitions(kiln PRIVATE "HWY_DISABLED_TARGETS=(${unused_targets})" HWY_BROKEN_EMU128=0)
file(GLOB kernels simd/*.cpp workloads/memory/host_forms.cpp)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)

# These read floating-point elements as words of the same size.
file(GLOB kernels simd/tensor/*.cpp)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -fno-strict-aliasing)

# A folder's files are compiled together, since the standard headers take most of each one's time.
set_target_properties(kiln PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
list(FILTER sources EXCLUDE REGEX "/simd/|/cli/options\\.cpp$|/memory/host_forms\\.cpp$|/tensor/reference\\.cpp$")
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

add_executable(kiln_program cli/main.cpp)
set_target_properties(kiln_program PROPERTIES OUTPUT_NAME kiln)
target_link_libraries(kiln_program PRIVATE kiln)

add_library(kiln_main STATIC adapters/main.cpp)
set(exported kiln kiln_main)
find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_library(kiln_google_benchmark STATIC adapters/google_benchmark.cpp)
  target_link_libraries(kiln_google_benchmark PUBLIC benchmark::benchmark PRIVATE $<BUILD_INTERFACE:kiln_internal>)
  list(APPEND exported kiln_google_benchmark)
endif()
foreach(name main google_benchmark)
  if(TARGET kiln_${name})
    add_library(kiln::${name} ALIAS kiln_${name})
    set_target_properties(kiln_${name} PROPERTIES EXPORT_NAME ${name} ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(kiln_${name} PUBLIC kiln)
    add_dependencies(kiln_${name} kiln_programs)
  endif()
endforeach()

include(CMakePackageConfigHelpers)
configure_file(${PROJECT_SOURCE_DIR}/cmake/kilnConfig.cmake.in kilnConfig.cmake @ONLY)
write_basic_package_version_file(kilnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS kiln_program)
install(TARGETS ${exported} EXPORT kiln LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kiln DESTINATION include)
install(EXPORT kiln NAMESPACE kiln:: FILE kilnTargets.cmake DESTINATION lib/cmake/kiln)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kilnConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/kilnConfigVersion.cmake
              ${PROJECT_SOURCE_DIR}/cmake/kernels.cmake DESTINATION lib/cmake/kiln)

# All that run.sh needs.
add_custom_target(kiln_programs DEPENDS kiln_program)

# And all that is installed.
add_custom_target(kiln_libraries DEPENDS kiln_programs ${exported})

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS *.kernel.h)
kiln_embed_text(${generated}/kernel_text ${kernel_files} ${PROJECT_SOURCE_DIR}/include/kiln/prelude.h
                ${CMAKE_CURRENT_SOURCE_DIR}/views/page_style.css)

function(kiln_module name)
  add_library(kiln_${name} MODULE ${ARGN})
  set_target_properties(kiln_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN/.."
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/kiln CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(kiln_${name} PRIVATE kiln kiln_internal)
  add_dependencies(kiln_programs kiln_${name})
  install(TARGETS kiln_${name} LIBRARY DESTINATION lib/kiln)
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(backends/opencl)
endif()
add_subdirectory(backends/cuda)
add_subdirectory(backends/sycl)
