perfvault_library(reports)
target_link_libraries(reports PUBLIC engine PRIVATE PkgConfig::pangocairo nlohmann_json::nlohmann_json)
