# The files that call SQLite are compiled again, to call the host's. Linking the libraries as plain files, and
# SQLite not at all, makes any direct call a link error.
add_library(extension MODULE engine/sql/extension.cpp engine/sql/virtual_table.cpp engine/sql/aggregates.cpp
            schema/store/query.cpp schema/store/current_views.cpp)
set_target_properties(extension PROPERTIES OUTPUT_NAME perfvault PREFIX "")
target_include_directories(extension PRIVATE ${PROJECT_SOURCE_DIR} ${SQLite3_INCLUDE_DIRS})
target_link_libraries(extension PRIVATE $<TARGET_FILE:engine> $<TARGET_FILE:schema> fmt::fmt PkgConfig::zstd
                      PkgConfig::xxhash PkgConfig::glib Threads::Threads)
add_dependencies(extension engine schema)
# It stays loaded, because its thread-local buffers outlive the connection.
target_link_options(extension PRIVATE -Wl,-z,nodelete)
if(NOT PERFVAULT_SANITIZE)
  target_link_options(extension PRIVATE -Wl,--no-undefined)
endif()
