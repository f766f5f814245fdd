#include "runtime/storage/segment_cache.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/serialization.hpp"

#include <unistd.h>

namespace volley {
namespace {

/// Well below the 65,530 mappings that Linux allows a process by default.
constexpr size_t most_open_segments = 16'384;
constexpr size_t most_rankings = 1024;
constexpr size_t ranking_share_of_memory = 6;

template <class Entries>
auto least_recently_used(Entries& entries) {
  return std::ranges::min_element(entries, {}, [](const auto& each) { return each.second.last_use; });
}

std::string identity_of(schema::Ranking::Reader wanted) {
  std::string identity;
  for (const auto source : wanted.getSources()) {
    identity += fmt::format("{}:{}:{}", source.getFiles().size(), source.getColumn().size(),
                            view_of(source.getColumn()));
    for (const auto file : source.getFiles())
      identity.append(view_of(file)).push_back('\0');
  }
  return identity;
}

front_coded_texts dictionary_of(const stored_column* stored) {
  if (stored == nullptr)
    return {};
  VOLLEY_ASSERT(stored->type.kind() == type_kind::text);
  return (stored->type.is_multi_value() ? stored->data.children.front() : stored->data).dictionary->entries();
}

} // namespace

std::shared_ptr<const segment> segment_cache::open(const std::string& file) {
  std::unique_lock lock{mutex_};
  if (const auto found = segments_.find(file); found != segments_.end()) {
    found->second.last_use = ++uses_;
    return found->second.content;
  }
  lock.unlock();
  auto opened = std::make_shared<const segment>(folder_ + "/" + file);
  lock.lock();
  if (segments_.size() >= most_open_segments)
    segments_.erase(least_recently_used(segments_));
  return segments_.try_emplace(file, entry<const segment>{std::move(opened), ++uses_}).first->second.content;
}

void segment_cache::close_erased() {
  std::vector<std::pair<std::string, std::shared_ptr<const segment>>> erased; // Unmapped outside the lock.
  std::unique_lock lock{mutex_};
  for (const auto& [file, held] : segments_)
    erased.emplace_back(file, held.content);
  lock.unlock();
  std::erase_if(erased,
                [this](const auto& each) { return access((folder_ + "/" + each.first).c_str(), F_OK) == 0; });
  lock.lock();
  for (const auto& each : erased)
    segments_.erase(each.first);
  std::erase_if(rankings_, [&](const auto& held) {
    return std::ranges::any_of(
        erased, [&](const auto& each) { return held.first.find(each.first) != std::string::npos; });
  });
}

std::shared_ptr<ranking> segment_cache::find_ranking(schema::Ranking::Reader wanted) {
  std::string identity = identity_of(wanted);
  const std::scoped_lock lock{mutex_};
  drop_old_rankings();
  entry<ranking>& found = rankings_[std::move(identity)];
  found.last_use = ++uses_;
  if (found.content && !found.content->build_tasks().has_failed())
    return found.content;

  std::vector<std::pair<std::string, std::string>> sources;
  for (const auto source : wanted.getSources())
    for (const auto file : source.getFiles())
      sources.emplace_back(view_of(file), view_of(source.getColumn()));
  const size_t count = sources.size();
  // Only a query runs the tasks, and a query keeps this cache alive.
  found.content = std::make_shared<ranking>(count, [this, sources = std::move(sources)](size_t source) {
    return dictionary_of(open(sources[source].first)->find_column(sources[source].second));
  });
  return found.content;
}

void segment_cache::drop_old_rankings() {
  size_t held_bytes = 0;
  for (const auto& [identity, held] : rankings_)
    held_bytes += held.content->size_bytes();
  while (rankings_.size() > most_rankings || held_bytes > memory::limit_bytes() / ranking_share_of_memory) {
    const auto oldest = least_recently_used(rankings_);
    held_bytes -= std::min(held_bytes, oldest->second.content->size_bytes());
    rankings_.erase(oldest);
  }
}

} // namespace volley
