option(VOLLEY_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" ON)

# Only the runtime loops over rows. Optimizing the rest lightly keeps a clean build short.
set(CMAKE_CXX_FLAGS_RELEASE "-DNDEBUG")

# Precompiled headers would keep a compiler cache from hitting, and g++ cannot share them between targets.
if(CMAKE_CXX_COMPILER_LAUNCHER OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# What nearly every file includes.
set(volley_common_headers
  <algorithm> <array> <atomic> <bit> <chrono> <cmath> <deque> <functional> <map> <memory> <mutex> <numeric>
  <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h> <kj/string.h>)

# Gives a target our warnings and its optimization level in release builds.
function(volley_compile_options target optimization)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers
    $<$<BOOL:${VOLLEY_WARNINGS_AS_ERRORS}>:-Werror>
    $<$<CONFIG:Release>:${optimization}>)
endfunction()

# In a unity build, the files of each folder under `root` become one unit. The compiler and clang-tidy then go
# through the libraries' headers once for a folder, not once for a file, which takes a third of the time.
function(volley_unite_folders root)
  get_property(targets DIRECTORY ${root} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  endforeach()
  file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} ${root}/*.cpp)
  foreach(source IN LISTS sources)
    # A file of vector kernels includes itself once for each instruction set, so it stays alone.
    file(STRINGS ${source} includes_itself REGEX "^#define HWY_TARGET_INCLUDE")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} DIRECTORY ${root} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Makes a library of every source file under the current folder. Further arguments are headers to precompile.
function(volley_room target optimization)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${target} STATIC ${sources})
  volley_compile_options(${target} ${optimization})
  target_precompile_headers(${target} PRIVATE ${volley_common_headers} ${ARGN})
endfunction()
