find_package(Catch2 REQUIRED)
file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${test_sources})
target_link_libraries(unit_tests PRIVATE flagman_core Catch2::Catch2WithMain)
target_compile_definitions(unit_tests PRIVATE FLAGMAN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising Catch2's macros takes far longer than running them.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE catch.hpp <random>)
add_test(NAME unit COMMAND unit_tests)
