cmake_minimum_required(VERSION 3.25)
project(volley VERSION 0.1.0 DESCRIPTION "A distributed SQL engine for analytics" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/dependencies.cmake)
include(cmake/rooms.cmake)
include(cmake/sanitizers.cmake)

# Each room may use only those before it.
add_subdirectory(schema)
add_subdirectory(runtime)
add_subdirectory(sql)
add_subdirectory(actors)
add_subdirectory(app)

enable_testing()
add_subdirectory(tests)
if(VOLLEY_SANITIZED)
  add_subdirectory(tests/fuzz)
endif()

foreach(room IN ITEMS schema runtime sql actors app tests)
  volley_unite_folders(${PROJECT_SOURCE_DIR}/${room})
endforeach()

include(cmake/packaging.cmake)
