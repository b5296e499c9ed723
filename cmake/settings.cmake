if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The libraries also go into the loadable extension.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Designated initialisers leave the remaining members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
  add_compile_options(-Wno-restrict)  # GCC 12 raises it falsely on `"text" + std::string`
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND PERFVAULT_UNITY)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)  # it takes a unit's sources for headers
endif()
if(PERFVAULT_WERROR)
  add_compile_options(-Werror)
endif()
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)  # the same objects from any checkout
add_link_options(-Wl,--as-needed)

if(PERFVAULT_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(with_libfuzzer ON)
    add_compile_options(-fsanitize=fuzzer-no-link)
    set(not_fuzzed -O0 -fno-sanitize=fuzzer-no-link)  # builds twice as fast
  endif()
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # With a base folder, checkouts in different places share cached objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
