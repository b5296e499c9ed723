# The tests in python/tests. They skip where scripts/python-env finds no micromamba. A Python that is not
# sanitized itself cannot load a sanitized extension.
if(PERFVAULT_SANITIZE)
  return()
endif()

function(add_pytest name)
  add_test(NAME python.${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/python-env python -B -m pytest -q ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/python)
  set_tests_properties(python.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800 COST 1000
                       ENVIRONMENT "PERFVAULT_PROGRAM=$<TARGET_FILE:cli>;PERFVAULT_EXTENSION=$<TARGET_FILE:extension>")
endfunction()

add_pytest(package tests --ignore tests/lake)
add_pytest(lake tests/lake)
