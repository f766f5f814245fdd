#include "actors/flow/result_cache.hpp"

#include <fmt/core.h>

namespace volley {
namespace {

constexpr uint64_t least_cached_results = 8;
/// A hit goes to its client in one piece, so this is the usual credit of a channel.
constexpr uint64_t most_cached_result_bytes = uint64_t{4} << 20U;

} // namespace

std::optional<std::string> result_key(const query_plan& plan, const query_settings& settings) {
  bool reads_table = false;
  for (const auto stage : plan.root().getStages()) {
    if (stage.getSource().isExternal()) // A file may change under the same name.
      return std::nullopt;
    reads_table |= stage.getSource().isTable();
  }
  if (!reads_table || !plan.stage(plan.stage_count() - 1).getOutput().isResult())
    return std::nullopt;
  // Whoever varies how a query runs wants to see it run.
  std::string key =
      fmt::format("{} {} {} {} ", settings.max_concurrent_stages, settings.partitions_per_worker.value_or(0),
                  settings.max_non_leaf_workers.value_or(0), settings.channel_credit_bytes);
  return key.append(plan.bytes().data(), plan.bytes().size());
}

uint64_t result_cache::entry::size_bytes() const {
  constexpr uint64_t bookkeeping_bytes = 256;
  return key.capacity() + result->text.capacity() + bookkeeping_bytes;
}

bool result_cache::takes(uint64_t bytes) const {
  return bytes < std::min(capacity_bytes_ / least_cached_results, most_cached_result_bytes);
}

std::shared_ptr<const cached_result> result_cache::find(const std::string& key) {
  const std::scoped_lock lock{mutex_};
  const auto found = places_.find(key);
  if (found == places_.end())
    return nullptr;
  ++hits_;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->result;
}

void result_cache::store(std::string key, cached_result result) {
  if (!takes(key.size() + result.text.size()))
    return;
  result.text.shrink_to_fit();
  const std::scoped_lock lock{mutex_};
  if (places_.contains(key))
    return;
  entries_.push_front({std::move(key), std::make_shared<const cached_result>(std::move(result))});
  places_.emplace(entries_.front().key, entries_.begin());
  for (used_bytes_ += entries_.front().size_bytes(); used_bytes_ > capacity_bytes_; entries_.pop_back()) {
    used_bytes_ -= entries_.back().size_bytes();
    places_.erase(entries_.back().key);
  }
}

uint64_t result_cache::used_bytes() const {
  const std::scoped_lock lock{mutex_};
  return used_bytes_;
}

uint64_t result_cache::hits() const {
  const std::scoped_lock lock{mutex_};
  return hits_;
}

} // namespace volley
