#pragma once

#include "actors/engine_options.hpp"
#include "app/http/server.hpp"

namespace volley {

inline constexpr uint32_t max_threads = 1024;

struct server_config {
  engine_options engine;
  listen_options listen;
  std::chrono::milliseconds drain_limit{30'000}; ///< How long running work may go on after SIGTERM.
  std::vector<std::string> ignored_keys;         ///< Properties that have no effect here.
};

/// Applies runtime properties. A bad value, or an unknown key under `druid.msq.dart.` or `volley.`, is a
/// `query_error` that names `file_name` and the line.
void apply_properties(std::string_view text, std::string_view file_name, server_config& config);

/// Takes the keys and the region of S3 from the usual `AWS_` variables.
void apply_environment(storage_options& storage);

/// The bytes of a size such as `256M` or `1.5GiB`, in powers of 1024. Anything else is a `query_error`.
uint64_t parse_byte_size(std::string_view text);

} // namespace volley
