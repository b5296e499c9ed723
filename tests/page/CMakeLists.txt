# The tests in explorer/web/tests, a file each. They skip without Node.js or Chromium. The sanitizers would learn
# nothing from them that the server's own tests do not show.
if(PERFVAULT_SANITIZE OR NOT PERFVAULT_PAGE)
  return()
endif()

file(GLOB page_tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/explorer/web/tests/*.test.mjs)
foreach(file ${page_tests})
  cmake_path(GET file STEM name)
  add_test(NAME page.${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/web-env --browser node --test ${file})
  set_tests_properties(page.${name} PROPERTIES SKIP_RETURN_CODE 77 COST 100
                       ENVIRONMENT "PERFVAULT_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
