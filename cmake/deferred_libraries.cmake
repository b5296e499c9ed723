# Loading Pango, libarchive and what they need would take most of a short command's time. So the program gets a stub
# for each of their functions, which loads the library at the first call. They are still named to the linker, so that
# CMake sets the run path, and --as-needed drops them since the stubs leave nothing to take from them.
# On other processors, and for static libraries, the program is linked as usual.
set(deferred_pattern "/lib(pango|cairo|gobject|archive|expat|dw|elf|papi|otf2|open-trace-format2)[^/]*\\.so")

function(list_deferred_functions file)
  set(libraries ${pangocairo_LINK_LIBRARIES} ${archive_LINK_LIBRARIES} ${dw_LINK_LIBRARIES} ${papi_LINK_LIBRARIES}
                ${otf2_LINK_LIBRARIES} ${EXPAT_LIBRARIES})
  list(FILTER libraries INCLUDE REGEX "${deferred_pattern}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${libraries})
  foreach(library ${libraries})
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE header)
    if(NOT header MATCHES "SONAME +([^\n]+)")
      continue()
    endif()
    set(soname ${CMAKE_MATCH_1})
    execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${library} OUTPUT_VARIABLE symbols)
    string(REGEX MATCHALL " T [A-Za-z][A-Za-z0-9_]*(@@[^\n]+)?\n" functions "${symbols}")
    list(TRANSFORM functions REPLACE " T ([^@\n]+)@*([^\n]*)" "deferred \"${soname}\", \\1, \"\\2\"")
    string(APPEND lines ${functions} "")
  endforeach()
  file(CONFIGURE OUTPUT ${file} CONTENT "${lines}" @ONLY)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  enable_language(ASM)
  list_deferred_functions(deferred/functions.inc)
  add_library(deferred OBJECT cli/common/deferred_libraries.S)
  set_target_properties(deferred PROPERTIES COMPILE_OPTIONS "" INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/deferred)
  target_link_libraries(cli PRIVATE deferred)
endif()
target_link_libraries(cli PRIVATE ${CMAKE_DL_LIBS})

# The program without the stubs, from which the Debian package learns what it depends on.
add_executable(perfvault-undeferred EXCLUDE_FROM_ALL $<TARGET_OBJECTS:cli>)
get_target_property(cli_libraries cli LINK_LIBRARIES)
list(REMOVE_ITEM cli_libraries deferred)
target_link_libraries(perfvault-undeferred PRIVATE ${cli_libraries})
set_target_properties(perfvault-undeferred PROPERTIES LINKER_LANGUAGE CXX)
