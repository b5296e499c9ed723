perfvault_library(recorder)
target_link_libraries(recorder PUBLIC importers PRIVATE PkgConfig::dw PkgConfig::glib PkgConfig::papi)
