perfvault_library(importers)
target_link_libraries(importers PUBLIC schema
                      PRIVATE PkgConfig::archive PkgConfig::isal PkgConfig::xxhash PkgConfig::glib PkgConfig::papi EXPAT::EXPAT
                              nlohmann_json::nlohmann_json FastFloat::fast_float Boost::headers simdjson::simdjson)

if(xxhash_has_dispatch)
  set_source_files_properties(common/input.cpp PROPERTIES COMPILE_DEFINITIONS PERFVAULT_XXHASH_DISPATCH)
endif()

if(TARGET PkgConfig::otf2)
  target_link_libraries(importers PUBLIC PkgConfig::otf2)
  set_source_files_properties(otf2/importer.cpp PROPERTIES COMPILE_DEFINITIONS PERFVAULT_OTF2)
else()
  file(GLOB need_otf2 otf2/*.cpp)
  list(FILTER need_otf2 EXCLUDE REGEX "/importer\\.cpp$")
  set_source_files_properties(${need_otf2} PROPERTIES HEADER_FILE_ONLY ON)
endif()
