# Libraries that the tests of `record` preload. The recorded commands load them too, so they are not sanitized.
foreach(name scripted_papi software_pmu)
  add_library(${name} MODULE ${name}.c)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                           COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS "")
  target_include_directories(${name} PRIVATE ${papi_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(perfvault_tests ${name})
endforeach()

if(TARGET triangle)
  add_dependencies(perfvault_tests triangle)
endif()

target_link_libraries(perfvault_tests PRIVATE PkgConfig::papi)
