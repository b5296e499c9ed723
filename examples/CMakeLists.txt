# Simulated studies, for the demo, the tests and the benchmark.
add_library(simulation STATIC simulate/ocean_model.cpp simulate/tile.cpp)
target_link_libraries(simulation PUBLIC importers)
target_compile_options(simulation PRIVATE -ffp-contract=off)  # the same values with and without FMA

add_executable(perfvault-simulate simulate/main.cpp)
target_link_libraries(perfvault-simulate PRIVATE simulation Boost::program_options)
