# Preloaded into perfvault, so it is not sanitized.
add_library(login_node MODULE login_node.c)
set_target_properties(login_node PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                            COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS "")
target_link_libraries(login_node PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(perfvault_tests login_node)
