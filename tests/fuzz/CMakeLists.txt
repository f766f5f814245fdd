# libFuzzer steers by the branches that it sees, and the parsers are in these rooms.
foreach(room volley_runtime volley_sql)
  target_compile_options(${room} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzer ${fuzz_sources} ../sql_runner/test_file.cpp)
target_link_libraries(fuzzer PRIVATE volley_test_support volley_sql -fsanitize=fuzzer)
volley_compile_options(fuzzer -O1)
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
