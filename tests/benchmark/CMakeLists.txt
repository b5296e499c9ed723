# Each file holds cases that register themselves: see benchmark.hpp.
file(GLOB benchmark_sources CONFIGURE_DEPENDS *.cpp)
add_executable(perfvault-benchmark ${benchmark_sources})
compile_by_folder(perfvault-benchmark)
target_link_libraries(perfvault-benchmark PRIVATE test_support simulation PkgConfig::papi)
add_dependencies(perfvault-benchmark cli)
if(PERFVAULT_SANITIZE)
  set_target_properties(perfvault-benchmark PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
