volley_room(volley_app -O1)
target_compile_definitions(volley_app PRIVATE VOLLEY_VERSION="${PROJECT_VERSION}")
target_link_libraries(volley_app
  PUBLIC volley_actors
  PRIVATE Boost::url CLI11::CLI11 ICU::uc PkgConfig::libedit spdlog::spdlog)
