perfvault_library(explorer)
target_link_libraries(explorer PUBLIC reports nlohmann_json::nlohmann_json
                      PRIVATE Boost::headers PkgConfig::glib PkgConfig::isal Threads::Threads)
list_functions(explorer server/routes explorer/server/route.hpp Routes routes listed_routes)
# Beast is slow to compile, and to optimise, so it stays in this unit. Its time is little of a request's.
set_source_files_properties(server/http_server.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(server/routes/catalogue.cpp PROPERTIES
                            COMPILE_DEFINITIONS PERFVAULT_VERSION="${PROJECT_VERSION}")

include(page.cmake)
