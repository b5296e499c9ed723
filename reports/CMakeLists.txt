perfvault_library(reports)
target_link_libraries(reports PUBLIC engine PRIVATE PkgConfig::pangocairo PkgConfig::zstd nlohmann_json::nlohmann_json)
list_functions(reports presentations reports/presentation.hpp Presentations present listed_presentations)
