# Tests that use the real program as people and their tools do.

# Status 77 says that what a test needs is not installed.
function(volley_node_test name script)
  add_test(NAME ${name} COMMAND node ${script} $<TARGET_FILE:volley> ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_test(NAME shell COMMAND python3 -B tests/clients/shell.py $<TARGET_FILE:volley> WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
volley_node_test(console tests/console/console.js)
volley_node_test(client_pydruid tests/clients/pydruid.js ${CMAKE_CURRENT_BINARY_DIR}/pydruid)
foreach(client IN ITEMS cube grafana superset toolkit)
  volley_node_test(client_${client} tests/clients/${client}.js)
endforeach()
