#pragma once

#include "runtime/formats/external_input.hpp"
#include "sql/query_settings.hpp"

#include <chrono>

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
  query_context default_context;                         ///< `query.context.<key>`
};

struct engine_options {
  /// Holds the catalog, deep storage and spill files. It is created if need be.
  std::string data_folder;
  uint32_t threads = 0;      ///< 0 for one on each processor that this process may use.
  uint64_t memory_bytes = 0; ///< For the whole process; 0 to derive it from the machine or its cgroup.
  file_access files;
  uint32_t workers = 1; ///< In this process. They share its threads and memory, and nothing else.
  uint32_t max_queued_queries = 1000; ///< Waiting for a slot; any more are refused.
  uint32_t concurrent_ingestions = 2;
  /// How long a client may leave results unread while others wait, before its query gives up its slot.
  std::chrono::milliseconds stall_limit{1000};
  dart_properties dart;
};

} // namespace volley
