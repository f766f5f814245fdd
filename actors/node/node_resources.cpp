#include "actors/node/node_resources.hpp"

#include "runtime/base/error.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace volley {
namespace {

constexpr uint64_t mebibyte = uint64_t{1} << 20U;
/// Enough for any operator to finish by spilling.
constexpr uint64_t slot_bytes = 64 * mebibyte;
constexpr const char* cgroup_root = "/sys/fs/cgroup";

/// This process's cgroup and those above it, any of which may set a limit.
std::vector<std::string> cgroup_folders() {
  constexpr std::string_view unified_prefix = "0::";
  std::vector<std::string> folders{cgroup_root};
  std::ifstream memberships{"/proc/self/cgroup"};
  for (std::string line; std::getline(memberships, line);)
    if (line.starts_with(unified_prefix))
      for (std::string path = line.substr(unified_prefix.size()); path.size() > 1 && path.front() == '/';
           path.resize(path.rfind('/')))
        folders.push_back(cgroup_root + path);
  return folders;
}

uint64_t available_memory_bytes() {
  auto least = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  std::vector<std::string> limit_files{std::string{cgroup_root} + "/memory/memory.limit_in_bytes"};
  for (const std::string& folder : cgroup_folders())
    limit_files.push_back(folder + "/memory.max");
  for (const std::string& path : limit_files)
    if (uint64_t limit = 0; std::ifstream{path} >> limit)
      least = std::min(least, limit);
  return least;
}

uint32_t available_processors() {
  cpu_set_t allowed;
  uint64_t least = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                       : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::string& folder : cgroup_folders()) {
    uint64_t quota = 0;
    uint64_t period = 0;
    if (std::ifstream{folder + "/cpu.max"} >> quota >> period && period > 0)
      least = std::min(least, (quota + period - 1) / period);
  }
  return std::max<uint64_t>(least, 1);
}

void require_positive(std::optional<uint32_t> count, std::string_view name) {
  if (count == 0U)
    throw query_error{error_category::invalid_input, "The setting [{}] must be at least 1.", name};
}

void check(const engine_options& options) {
  require_positive(options.workers, "workers");
  require_positive(options.concurrent_ingestions, "concurrent ingestions");
  require_positive(options.dart.controller_concurrent_queries, "controller.concurrentQueries");
  require_positive(options.dart.worker_concurrent_queries, "worker.concurrentQueries");
  const double fraction = options.dart.worker_heap_fraction.value_or(1);
  if (!(fraction > 0 && fraction <= 1))
    throw query_error{error_category::invalid_input,
                      "The setting [worker.heapFraction] must be above 0 and at most 1."};
  read_settings(options.dart.default_context);
}

} // namespace

engine_options resolve_options(engine_options options) {
  check(options);
  if (options.threads == 0)
    options.threads = available_processors();
  if (options.memory_bytes == 0)
    options.memory_bytes = available_memory_bytes() / 4 * 3; // The rest caches segments and spill files.
  if (options.cluster.role == node_role::historical)
    options.result_cache_bytes = 0;
  else if (!options.result_cache_bytes)
    options.result_cache_bytes = std::min(options.memory_bytes / 64, 256 * mebibyte);
  else if (options.result_cache_bytes > options.memory_bytes / 4)
    throw query_error{
        error_category::invalid_input,
        "The setting [volley.resultCacheSize] must be at most a quarter of the memory, [{}] bytes.",
        options.memory_bytes / 4};

  // More slots than threads, so that short queries pass long ones.
  const uint64_t most_slots = std::max<uint64_t>(8, uint64_t{2} * options.threads);
  dart_properties& dart = options.dart;
  if (!dart.worker_concurrent_queries)
    dart.worker_concurrent_queries =
        std::clamp<uint64_t>(query_memory_bytes(options) / slot_bytes, 1, most_slots);
  if (!dart.controller_concurrent_queries)
    dart.controller_concurrent_queries = dart.worker_concurrent_queries;
  return options;
}

uint64_t query_memory_bytes(const engine_options& options) {
  // Stacks, sockets, plans, parsers' buffers and the general allocator's slack.
  const uint64_t total = options.memory_bytes;
  const uint64_t overhead = std::min(total / 2, (48 + uint64_t{4} * options.threads) * mebibyte + total / 10);
  const double share = options.dart.worker_heap_fraction.value_or(1) * static_cast<double>(total);
  return std::min(total - overhead - options.result_cache_bytes.value_or(0), static_cast<uint64_t>(share));
}

} // namespace volley
