# A folder's sources are compiled as one unit, since most of the time goes into the headers and templates that they
# share. So names that are private to a file must differ within its folder.
# CMake leaves out a file that has compile options or definitions of its own.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PERFVAULT_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
    cmake_path(GET relative PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
