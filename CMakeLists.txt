cmake_minimum_required(VERSION 3.22)
project(perfvault VERSION 2.0.0 LANGUAGES C CXX
        DESCRIPTION "An archive and analyser for HPC performance measurements")

option(PERFVAULT_TESTS "Build the tests and the benchmark" OFF)
option(PERFVAULT_WERROR "Treat warnings as errors" OFF)
option(PERFVAULT_SANITIZE "Build with ASan and UBSan; with clang, also link the fuzz targets" OFF)
option(PERFVAULT_OTF2 "Read OTF2 traces if the OTF2 library is found" ON)
option(PERFVAULT_UNITY "Compile each folder as one unit; without, editors get a command for each file" ON)

include(cmake/settings.cmake)
include(cmake/unity.cmake)
include(cmake/listed_functions.cmake)
include(cmake/dependencies.cmake)

# Every source file under a folder belongs to that folder's target.
function(perfvault_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/(main|extension)\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE SQLITE_CORE)
  compile_by_folder(${name})
endfunction()

foreach(folder schema importers recorder engine reports explorer cli)
  add_subdirectory(${folder})
endforeach()

if(with_libfuzzer)
  foreach(target recorder engine reports explorer cli)
    target_compile_options(${target} PRIVATE ${not_fuzzed})
  endforeach()
endif()

include(cmake/deferred_libraries.cmake)
include(cmake/extension.cmake)
include(cmake/install.cmake)

add_subdirectory(examples)
add_subdirectory(examples/openmp)
if(PERFVAULT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
