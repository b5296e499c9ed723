include(GNUInstallDirs)

# The program writes its own man page and completion, from the same descriptions as its --help.
add_custom_command(OUTPUT perfvault.1.gz perfvault.bash
  COMMAND cli --man-page | gzip -9n > perfvault.1.gz
  COMMAND cli --bash-completion > perfvault.bash
  DEPENDS cli)
add_custom_target(manual ALL DEPENDS perfvault.1.gz perfvault.bash)

set_target_properties(cli extension PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS cli)
install(TARGETS extension DESTINATION lib/perfvault)
install(FILES ${PROJECT_BINARY_DIR}/perfvault.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/perfvault.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME perfvault)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The perfvault maintainers")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/debian_dependencies.cmake)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "fonts-dejavu-core, fonts-dejavu-extra")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Keeps profiles and traces of parallel programs in one SQLite file, and\nanswers imbalance, scaling, regression and SQL questions over it.")
include(CPack)
