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
