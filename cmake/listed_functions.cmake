# Adds to `target` a function `list_name` that returns the functions PREFIX_NAME, one for each FOLDER/NAME.cpp.
# Objects that registered themselves would be dropped from a static library, since nothing refers to them.
function(list_functions target folder header type prefix list_name)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(file ${files})
    cmake_path(GET file STEM name)
    string(APPEND declarations "${type} ${prefix}_${name}();\n")
    list(APPEND functions ${prefix}_${name})
  endforeach()
  list(JOIN functions ", " functions)
  file(CONFIGURE OUTPUT ${list_name}.cpp @ONLY CONTENT [[
#include "@header@"

namespace perfvault {
@declarations@
std::vector<@type@ (*)()> @list_name@() { return {@functions@}; }
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${list_name}.cpp)
endfunction()
