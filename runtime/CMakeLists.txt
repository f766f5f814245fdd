volley_room(volley_runtime -O2)
# Vector kernels are built for AVX-512, AVX2 and the baseline, and chosen at run time.
target_compile_definitions(volley_runtime PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
target_link_libraries(volley_runtime
  PUBLIC volley_schema fmt::fmt Boost::headers Threads::Threads
  PRIVATE PkgConfig::codecs
  PRIVATE hwy::hwy hwy::hwy_contrib simdjson::simdjson PkgConfig::pcre2 PkgConfig::re2 PkgConfig::xxhash ICU::uc
          FastFloat::fast_float LibArchive::LibArchive ZLIB::ZLIB ${CCTZ_LIBRARY}
          SQLite::SQLite3 ${PQ_LIBRARY} ${RDKAFKA_LIBRARY} CURL::libcurl)
