# For each file NAME.*, writes FOLDER/NAME.hpp, where kiln::kernel_text::NAME is the file's text.
function(kiln_embed_text folder)
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME_WE)
    file(READ ${file} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(CONFIGURE OUTPUT ${folder}/${name}.hpp @ONLY CONTENT [[
#pragma once
namespace kiln::kernel_text {
inline constexpr const char* @name@ = R"kiln_text(@text@)kiln_text";
}
]])
  endforeach()
endfunction()

# kiln_add_kernel(TARGET NAME [PORTABLE file] [CUDA file] [OPENCL file] [NO_CPU])
#
# Gives TARGET the header kernels/NAME.hpp, where kiln::kernels::NAME is the kernel NAME in each
# form that a file was given for. A portable file is also compiled for the CPU, unless NO_CPU says
# that it has barriers or needs defines.
function(kiln_add_kernel target name)
  cmake_parse_arguments(PARSE_ARGV 2 given NO_CPU "PORTABLE;CUDA;OPENCL" "")
  foreach(form PORTABLE CUDA OPENCL)
    set(${form} "")
    if(given_${form})
      get_filename_component(file ${given_${form}} ABSOLUTE)
      file(READ ${file} ${form})
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    endif()
  endforeach()
  set(host nullptr)
  set(host_form "")
  if(given_PORTABLE AND NOT given_NO_CPU)
    get_filename_component(file ${given_PORTABLE} ABSOLUTE)
    set(host_form "#include \"${file}\"")
    set(host "item_kernel<form::${name}>")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels)
  file(CONFIGURE OUTPUT ${folder}/kernels/${name}.hpp @ONLY CONTENT [[
#pragma once
#include <kiln/kernel.hpp>
namespace kiln::kernels {
extern const KernelSource @name@;
}
]])
  file(CONFIGURE OUTPUT ${folder}/${name}.cpp @ONLY CONTENT [[
#include <kiln/host_form.hpp>
#include "kernels/@name@.hpp"
namespace kiln::kernels {
namespace {
namespace form {
using std::abs, std::cos, std::exp, std::fabs, std::fma, std::fmax, std::fmin, std::log, std::max, std::min, std::pow, std::sin, std::sqrt, std::tanh;
@host_form@
}
}
const KernelSource @name@{"@name@", R"kiln_text(@PORTABLE@)kiln_text", @host@,
                          R"kiln_text(@CUDA@)kiln_text", R"kiln_text(@OPENCL@)kiln_text"};
}
]])
  target_sources(${target} PRIVATE ${folder}/${name}.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
  set_source_files_properties(${folder}/${name}.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno")
endfunction()
