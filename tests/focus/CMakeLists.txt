# The one part of the tests that needs cairo's headers.
add_library(test_images STATIC images.cpp)
target_link_libraries(test_images PRIVATE reports PkgConfig::pangocairo)
target_link_libraries(perfvault_tests PRIVATE test_images)
