volley_room(volley_app -O1)
target_compile_definitions(volley_app PRIVATE VOLLEY_VERSION="${PROJECT_VERSION}")
target_link_libraries(volley_app
  PUBLIC volley_actors
  PRIVATE Boost::url CLI11::CLI11 ICU::uc PkgConfig::libedit spdlog::spdlog
          OpenSSL::SSL PkgConfig::prometheus PkgConfig::sodium ${NCURSES_LIBRARY})

include(console/console.cmake)

add_executable(volley main.cpp)
# mimalloc takes over `malloc` and `new`; nothing names it, so the linker must be told to keep it.
# The loader looks for each symbol through some 70 libraries in order, so those that hold the most come next.
if(NOT VOLLEY_SANITIZED)
  target_link_libraries(volley PRIVATE -Wl,--push-state,--no-as-needed mimalloc
    ${CAF_CORE_LIBRARY} ${CAF_IO_LIBRARY} -Wl,-lstdc++,-lc OpenSSL::Crypto -Wl,--pop-state)
endif()
target_link_libraries(volley PRIVATE volley_app)
volley_compile_options(volley -O1)
