# The tutorial's test builds its program by the page's own command. This target holds it to our warnings, and
# tells clang-tidy where mpi.h is.
pkg_check_modules(mpi QUIET IMPORTED_TARGET mpi-c)
if(mpi_FOUND)
  add_library(tutorial_program OBJECT ${PROJECT_SOURCE_DIR}/examples/tutorial/heat.c)
  target_link_libraries(tutorial_program PRIVATE PkgConfig::mpi)
endif()
