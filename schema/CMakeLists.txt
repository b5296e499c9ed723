perfvault_library(schema)
target_link_libraries(schema PUBLIC fmt::fmt SQLite3::SQLite3
                      PRIVATE PkgConfig::zstd PkgConfig::xxhash PkgConfig::glib Threads::Threads)
set_source_files_properties(blocks/block.cpp folded_cells.cpp trace/trace_blocks.cpp trial.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)  # their loops vectorise
# The extension must link without these, which call SQLite directly.
set_source_files_properties(store/current_views.cpp store/database.cpp store/lock_file.cpp store/query.cpp store/store.cpp
                            store/trial_writer.cpp store/upkeep.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
