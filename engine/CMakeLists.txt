perfvault_library(engine)
target_link_libraries(engine PUBLIC schema PRIVATE Boost::headers)
# The extension must link without these, which call SQLite directly.
set_source_files_properties(sql/virtual_table.cpp sql/aggregates.cpp sql/run_query.cpp profile/cell_rows.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
list_functions(engine analyses engine/registry/analysis.hpp Analysis describe listed_analyses)
# The extension lists and shows trials, and must link without the rest of that folder, which writes to a store.
set_source_files_properties(upkeep/inventory.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
