file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
add_executable(cli ${cli_sources})
compile_by_folder(cli)
set_target_properties(cli PROPERTIES OUTPUT_NAME perfvault)
target_link_libraries(cli PRIVATE reports importers Boost::program_options PkgConfig::glib PkgConfig::isal
                      nlohmann_json::nlohmann_json)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS PERFVAULT_VERSION="${PROJECT_VERSION}")
target_link_libraries(cli PRIVATE recorder explorer)
