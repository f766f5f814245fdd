#pragma once

#include "runtime/catalog/storage_options.hpp"
#include "runtime/formats/external_input.hpp"
#include "sql/query_settings.hpp"

#include <chrono>
#include <functional>

namespace volley {

/// The `druid.msq.dart.*` properties, each named in its comment. One that is not set is derived from the
/// threads and the memory.
struct dart_properties {
  bool enabled = true;                                   ///< `enabled`
  std::optional<uint32_t> controller_concurrent_queries; ///< `controller.concurrentQueries`
  std::optional<uint32_t> worker_concurrent_queries;     ///< `worker.concurrentQueries`; leave unset for -1
  std::optional<double> worker_heap_fraction;            ///< `worker.heapFraction`, above 0 and at most 1
  uint32_t max_retained_reports = 100;                   ///< `controller.maxRetainedReportCount`
  std::chrono::milliseconds max_retained_report_age{0};  ///< `controller.maxRetainedReportDuration`; 0: any
  uint64_t max_report_bytes = 100'000'000;               ///< `controller.maxQueryReportSize`
  query_context default_context;                         ///< `query.context.<key>`
};

enum class node_role : uint8_t {
  all,
  broker,     ///< Takes queries, and has historicals run them.
  historical, ///< Runs other nodes' queries, and takes none of its own.
};

/// Paths of PEM files. Names are not checked, so the authority must be private to the cluster.
struct tls_files {
  std::string certificate;
  std::string key;
  std::string authority;
};

/// With the role `all`, no port and nothing to join, a node stands alone and opens no socket.
struct cluster_options {
  node_role role = node_role::all;
  std::optional<uint16_t> port; ///< For other nodes. A member with none, or 0, takes any free one.
  std::string listen_address = "127.0.0.1"; ///< Off loopback it needs `tls`.
  std::string advertised_host;   ///< How others reach this node; by default, the address or the host's name.
  std::vector<std::string> join; ///< `host:port` of any other nodes. They need not be up yet.
  std::optional<tls_files> tls;
  /// A node that is silent for this long is taken for dead. Give all nodes the same.
  std::chrono::milliseconds peer_timeout{5000};
  uint16_t http_port = 0; ///< Only shown in lists of nodes.

  bool is_member() const { return role != node_role::all || port || !join.empty(); }
};

struct engine_options {
  /// Holds spill files, and by default the catalog and deep storage. It is created if need be.
  std::string data_folder;
  uint32_t threads = 0;      ///< 0 for one on each processor that this process may use.
  uint64_t memory_bytes = 0; ///< For the whole process; 0 to derive it from the machine or its cgroup.
  std::optional<uint64_t> spill_limit_bytes;  ///< By default, most of what the disk has free at the start.
  std::optional<uint64_t> result_cache_bytes; ///< 0 for no cache. By default, a small share of the memory.
  file_access files;
  uint32_t workers = 1; ///< In this process. They share its threads and memory, and nothing else.
  uint32_t max_queued_queries = 1000; ///< Waiting for a slot; any more are refused.
  uint32_t concurrent_ingestions = 2;
  /// How long a client may leave results unread while others wait, before its query gives up its slot.
  std::chrono::milliseconds stall_limit{1000};
  /// The most of a node's slots that the queries of each lane may hold, in percent and rounded up. A query
  /// that names no lane is in `low` if its priority is negative, and in `long` if it has many rows to handle.
  std::map<std::string, uint32_t> lane_percent{{"low", 50}, {"long", 75}};
  /// Whether this node merges small segments, publishes realtime ones, and applies retention rules.
  bool keeps_tables = false;
  /// The `host:port`s that supervisors may name. The node runs them if it keeps tables.
  std::vector<std::string> kafka_servers;
  dart_properties dart;
  storage_options storage;
  cluster_options cluster;
  /// Hears, from any thread, of nodes that join, leave or are refused, of retries, and of failed upkeep.
  std::function<void(const std::string& line)> log;
};

} // namespace volley
