#pragma once

#include <cstdint>
#include <string>

namespace volley {

struct s3_options {
  std::string endpoint; ///< Such as `https://host:9000`; empty for Amazon's own in `region`.
  std::string region = "us-east-1";
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

/// Where the catalog and the segments are. All nodes of a cluster must name the same.
struct storage_options {
  /// A `postgresql://` address; empty for SQLite in the data folder.
  std::string catalog;
  /// A folder, or `s3://bucket/prefix`; empty for a folder in the data folder.
  std::string deep_storage;
  s3_options s3;
  /// For copies of segments in S3, kept in the data folder. Those that running queries need may exceed it.
  uint64_t cache_bytes = uint64_t{10} << 30U;
  /// The least time for which replaced segments are kept. A query that runs for longer holds a lease on them.
  int64_t erasure_grace_millis = 120'000;
  /// A process that is silent for this long loses its tasks, and its hold on replaced segments.
  int64_t lease_millis = 60'000;
};

} // namespace volley
