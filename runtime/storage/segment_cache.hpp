#pragma once

#include "runtime/storage/ranking.hpp"
#include "runtime/storage/segment.hpp"
#include "schema/plan.capnp.h"

#include <unordered_map>

namespace volley {

/// A worker's open segments, and the rankings of their columns. Both depend only on files that never change,
/// so neither can be stale. What has not been used for longest is dropped first. Thread-safe.
class segment_cache {
public:
  explicit segment_cache(std::string folder) : folder_{std::move(folder)} {}

  /// Deep storage.
  const std::string& folder() const { return folder_; }

  std::shared_ptr<const segment> open(const std::string& file);
  /// Closes the segments whose files are gone, since the disk keeps a file for as long as it is mapped.
  void close_erased();

  /// Its sources are numbered through the columns' files in order. It may not be built yet.
  std::shared_ptr<ranking> find_ranking(schema::Ranking::Reader wanted);

private:
  template <class Content>
  struct entry {
    std::shared_ptr<Content> content;
    uint64_t last_use = 0;
  };

  void drop_old_rankings();

  std::string folder_;
  std::mutex mutex_;
  uint64_t uses_ = 0;
  std::unordered_map<std::string, entry<const segment>> segments_;
  std::unordered_map<std::string, entry<ranking>> rankings_;
};

} // namespace volley
