find_package(Threads REQUIRED)
find_package(SQLite3 3.32 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)  # its name in newer CMake
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
find_package(SQLiteCpp REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)  # keeps fmt::format in the light <fmt/core.h>, as up to 11
endif()
find_package(EXPAT REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(FastFloat REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(pangocairo REQUIRED IMPORTED_TARGET pangocairo)
pkg_check_modules(papi REQUIRED IMPORTED_TARGET papi)

# conda-forge lacks it. Without it, importing such a trace says what is missing.
if(PERFVAULT_OTF2)
  pkg_check_modules(otf2 IMPORTED_TARGET otf2>=3.0)
endif()
