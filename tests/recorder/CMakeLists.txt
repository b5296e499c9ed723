# The programs that the tests record are compiled by the tests, with whichever compilers and MPIs are installed.
target_link_libraries(perfvault_tests PRIVATE recorder PkgConfig::dw)
