cmake_minimum_required(VERSION 3.22)
project(perfvault VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "An archive and analyser for HPC performance measurements")

option(PERFVAULT_TESTS "Build the tests and the benchmark" OFF)
option(PERFVAULT_WERROR "Treat warnings as errors" OFF)
option(PERFVAULT_SANITIZE "Build with ASan and UBSan; with clang, also link the fuzz targets" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

# Every source file under a folder belongs to that folder's target.
function(perfvault_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main|extension)\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE SQLITE_CORE)
endfunction()

perfvault_library(schema)
target_link_libraries(schema PUBLIC fmt::fmt SQLite3::SQLite3
                      PRIVATE SQLiteCpp PkgConfig::zstd PkgConfig::xxhash PkgConfig::glib TBB::tbb)
set_source_files_properties(schema/blocks/block.cpp schema/trial.cpp PROPERTIES COMPILE_OPTIONS -O3)  # their loops vectorise

perfvault_library(importers)
target_link_libraries(importers PUBLIC schema
                      PRIVATE PkgConfig::isal PkgConfig::xxhash PkgConfig::glib PkgConfig::papi EXPAT::EXPAT
                              nlohmann_json::nlohmann_json FastFloat::fast_float)

perfvault_library(engine)
target_link_libraries(engine PUBLIC schema PRIVATE Boost::headers)

perfvault_library(reports)
target_link_libraries(reports PUBLIC engine PRIVATE PkgConfig::pangocairo nlohmann_json::nlohmann_json)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(cli ${cli_sources})
set_target_properties(cli PROPERTIES OUTPUT_NAME perfvault)
target_link_libraries(cli PRIVATE reports importers Boost::program_options)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS PERFVAULT_VERSION="${PROJECT_VERSION}")

if(with_libfuzzer)
  foreach(target engine reports cli)
    target_compile_options(${target} PRIVATE ${not_fuzzed})
  endforeach()
endif()

include(cmake/extension.cmake)
include(cmake/install.cmake)

add_subdirectory(examples)
add_subdirectory(examples/openmp)
if(PERFVAULT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
