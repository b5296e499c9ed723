perfvault_library(importers)
target_link_libraries(importers PUBLIC schema
                      PRIVATE PkgConfig::archive PkgConfig::isal PkgConfig::xxhash PkgConfig::glib PkgConfig::papi EXPAT::EXPAT
                              nlohmann_json::nlohmann_json FastFloat::fast_float Boost::headers)
