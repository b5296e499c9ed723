# CPack runs this. Its own search finds only the libraries that are loaded at the start, so this adds the deferred ones.
set(folder ${CPACK_PACKAGE_DIRECTORY}/_CPack_Packages/dependencies)
file(WRITE ${folder}/debian/control "")  # dpkg-shlibdeps insists on one

function(dependencies_of program result)
  execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info ${CPACK_PACKAGE_DIRECTORY}/${program}
                  WORKING_DIRECTORY ${folder} OUTPUT_VARIABLE line OUTPUT_STRIP_TRAILING_WHITESPACE
                  ERROR_VARIABLE warnings RESULT_VARIABLE status)
  if(NOT status EQUAL 0 OR NOT line MATCHES "^shlibs:Depends=(.*)")
    message(FATAL_ERROR "dpkg-shlibdeps failed (${status}); run `scripts/packages deb`\n${warnings}")
  endif()
  string(REPLACE ", " ";" packages "${CMAKE_MATCH_1}")
  set(${result} ${packages} PARENT_SCOPE)
endfunction()

execute_process(COMMAND ${CMAKE_COMMAND} --build ${CPACK_PACKAGE_DIRECTORY} --target perfvault-undeferred
                COMMAND_ERROR_IS_FATAL ANY)
dependencies_of(perfvault-undeferred needed)
dependencies_of(perfvault found_by_cpack)
list(REMOVE_ITEM needed ${found_by_cpack})
list(APPEND needed ${CPACK_DEBIAN_PACKAGE_DEPENDS})
list(JOIN needed ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
