if(NOT KILN_SYCL_CXX)
  return()
endif()

# The module has a compiler of its own, so CMake's rules for C++ do not serve it.
get_filename_component(toolchain ${KILN_SYCL_CXX} DIRECTORY)
get_filename_component(toolchain ${toolchain} DIRECTORY)
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/kiln)
set(flags -fsycl -std=c++20 -O2 -fPIC -fno-fast-math -ffp-contract=off -fvisibility=hidden
          -Wall -Wno-psabi $<$<BOOL:${KILN_WERROR}>:-Werror>)
if(KILN_SYCL_TARGETS)
  list(APPEND flags -fsycl-targets=${KILN_SYCL_TARGETS})
endif()
if(EXISTS ${toolchain}/conda-meta)
  # Against the same C++ library as libkiln. The runtime needs the toolchain's newer one, and
  # workers get this folder first on their search path.
  foreach(part libgcc-file-name sysroot)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-${part} OUTPUT_VARIABLE gcc-${part}
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endforeach()
  get_filename_component(gcc ${gcc-libgcc-file-name} DIRECTORY)
  list(APPEND flags --no-default-config --gcc-install-dir=${gcc} --sysroot=${gcc-sysroot}/)
  file(MAKE_DIRECTORY ${folder}/sycl-libraries)
  foreach(library libstdc++.so.6 libgcc_s.so.1)
    file(CREATE_LINK ${toolchain}/lib/${library} ${folder}/sycl-libraries/${library} SYMBOLIC)
  endforeach()
  install(DIRECTORY ${folder}/sycl-libraries DESTINATION lib/kiln COMPONENT sycl)
endif()

get_target_property(fmt_include fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
set(objects "")
function(sycl_object name source)
  add_custom_command(OUTPUT ${name}.o DEPFILE ${name}.d DEPENDS ${source} COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${KILN_SYCL_CXX} ${flags} ${ARGN} -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
            -isystem ${generated} -idirafter ${fmt_include} -MD -MF ${name}.d -MT ${name}.o
            -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}.o)
  set(objects ${objects} ${CMAKE_CURRENT_BINARY_DIR}/${name}.o PARENT_SCOPE)
endfunction()
sycl_object(backend backend.cpp)
sycl_object(queue queue.cpp)
sycl_object(opencl ../opencl/api.cpp)
sycl_object(for_gpus kernels.cpp)
sycl_object(for_cpus kernels.cpp -DKILN_ON_HOST)

add_custom_command(OUTPUT ${folder}/sycl.so DEPENDS ${objects} kiln COMMAND_EXPAND_LISTS VERBATIM
  COMMAND ${KILN_SYCL_CXX} ${flags} -shared ${objects} $<TARGET_FILE:kiln> $<TARGET_FILE:fmt::fmt>
          -L${toolchain}/lib -lOpenCL "-Wl,-rpath,$ORIGIN/..:${toolchain}/lib" -o ${folder}/sycl.so)
add_custom_target(kiln_sycl ALL DEPENDS ${folder}/sycl.so)
add_dependencies(kiln_programs kiln_sycl)
install(PROGRAMS ${folder}/sycl.so DESTINATION lib/kiln COMPONENT sycl)
