find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# A build without the OTF2 library leaves out the files and the folder that are named after it.
macro(keep_what_builds sources)
  if(NOT TARGET PkgConfig::otf2)
    list(FILTER ${sources} EXCLUDE REGEX "/otf2[_/][a-z_]+\\.cpp$")
  endif()
endmacro()

# Runs programs and writes inputs, for the tests, the benchmark and the fuzzers' seeds. No GoogleTest here.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
keep_what_builds(support_sources)
add_library(test_support STATIC ${support_sources})
compile_by_folder(test_support)
target_link_libraries(test_support PUBLIC simulation nlohmann_json::nlohmann_json)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
keep_what_builds(test_sources)
add_executable(perfvault_tests ${test_sources})
compile_by_folder(perfvault_tests)
target_link_libraries(perfvault_tests PRIVATE test_support reports GTest::gmock GTest::gtest_main rapidcheck)
target_compile_options(perfvault_tests PRIVATE -O0 ${not_fuzzed})  # compiling the tests takes longer than running them
if(PERFVAULT_SANITIZE)
  target_compile_definitions(perfvault_tests PRIVATE PERFVAULT_SANITIZED)
endif()
add_dependencies(perfvault_tests cli extension perfvault-simulate)
gtest_discover_tests(perfvault_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" ENVIRONMENT_MODIFICATION
                     "LSAN_OPTIONS=set:print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/known_leaks.txt")

# Folders that build programs of their own.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(program ${programs})
  cmake_path(GET program PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
