add_library(volley_test_main OBJECT test_main.cpp)
target_compile_definitions(volley_test_main PUBLIC BOOST_TEST_DYN_LINK)
target_link_libraries(volley_test_main PUBLIC Boost::unit_test_framework)
volley_compile_options(volley_test_main -O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(volley_test_support STATIC ${support_sources})
target_link_libraries(volley_test_support PUBLIC volley_runtime Boost::unit_test_framework)
volley_compile_options(volley_test_support -O0)
target_compile_definitions(volley_test_support PRIVATE BOOST_TEST_DYN_LINK)
target_precompile_headers(volley_test_support PRIVATE ${volley_common_headers} <boost/test/unit_test.hpp>)

# A program of Boost.Test cases that links `room` and the rooms before it.
function(volley_test_program program room)
  add_executable(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE volley_test_main volley_test_support volley_${room})
  volley_compile_options(${program} -O0)
  target_precompile_headers(${program} REUSE_FROM volley_test_support)
endfunction()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Each folder under unit/<room>/ is one test program, linked with that room and those before it.
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*.cpp)
foreach(source IN LISTS unit_sources)
  string(REGEX MATCH "^unit/([^/]+)/([^/]+)/" folder ${source})
  set(program test_${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
  if(NOT TARGET ${program})
    volley_test_program(${program} ${CMAKE_MATCH_1})
    add_test(NAME ${program} COMMAND ${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()

add_executable(sql_runner sql_runner/main.cpp sql_runner/record_check.cpp sql_runner/test_file.cpp)
target_link_libraries(sql_runner PRIVATE volley_test_support volley_app)
volley_compile_options(sql_runner -O0)

# Runs every file under sql/ with some settings. None of them may change an answer.
function(volley_sql_test name)
  add_test(NAME sql_${name} COMMAND sql_runner ${ARGN} tests/sql WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

volley_sql_test(default)
volley_sql_test(tiny_frames frameBytes=64 channelCreditBytes=1)
volley_sql_test(spilling alwaysSpill=true)
volley_sql_test(one_stage maxConcurrentStages=1)
volley_sql_test(many_partitions targetPartitionsPerWorker=7)
volley_sql_test(unoptimized optimize=false)
volley_sql_test(broadcast sqlJoinAlgorithm=broadcast)
volley_sql_test(sort_merge sqlJoinAlgorithm=sortMerge)
volley_sql_test(partitioned_hash sqlJoinAlgorithm=partitionedHash)
volley_sql_test(three_workers --workers=3)

add_test(NAME generated_queries COMMAND python3 -B tests/generated/compare.py $<TARGET_FILE:volley> --count 1000
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

include(clients/clients.cmake)

# Each file in integration/ holds one suite, named after it, that drives the real program.
file(GLOB integration_suites CONFIGURE_DEPENDS integration/*.cpp)
file(GLOB integration_support CONFIGURE_DEPENDS integration/support/*.cpp)
volley_test_program(test_integration app ${integration_suites} ${integration_support})
set_source_files_properties(integration/support/process.cpp PROPERTIES
  COMPILE_DEFINITIONS VOLLEY_BINARY="${PROJECT_BINARY_DIR}/volley")
set_source_files_properties(integration/cluster.cpp PROPERTIES
  COMPILE_DEFINITIONS SQL_RUNNER_BINARY="${CMAKE_CURRENT_BINARY_DIR}/sql_runner")
add_library(forgetful_disk MODULE integration/preload/forgetful_disk.cpp)
volley_compile_options(forgetful_disk -O1)
set_source_files_properties(integration/durability.cpp PROPERTIES
  COMPILE_DEFINITIONS FORGETFUL_DISK_LIBRARY="${CMAKE_CURRENT_BINARY_DIR}/libforgetful_disk.so")
add_dependencies(test_integration forgetful_disk volley sql_runner)
foreach(source IN LISTS integration_suites)
  cmake_path(GET source STEM suite)
  add_test(NAME integration_${suite} COMMAND test_integration --run_test=${suite}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
