#pragma once

#include "runtime/execution/query_plan.hpp"
#include "sql/query_settings.hpp"

#include <list>
#include <mutex>
#include <unordered_map>

namespace volley {

struct cached_result {
  std::string text; ///< All the pieces, as they were formatted.
  uint64_t rows = 0;
};

/// What tells one result from all others, or nothing if the query's must not be kept.
///
/// A plan names the immutable files of its segments, and holds its lookups, its parameters and the current
/// time as literals. So the same plan has the same answer for ever, and no entry needs to be invalidated.
std::optional<std::string> result_key(const query_plan& plan, const query_settings& settings);

/// Keeps the results that were used last, up to a number of bytes. Thread-safe.
class result_cache {
public:
  explicit result_cache(uint64_t capacity_bytes) : capacity_bytes_{capacity_bytes} {}

  /// Whether a key and a text of this size together are small enough to keep.
  bool takes(uint64_t bytes) const;

  /// Null if there is none.
  std::shared_ptr<const cached_result> find(const std::string& key);
  void store(std::string key, cached_result result);

  uint64_t used_bytes() const;
  uint64_t hits() const;

private:
  struct entry {
    std::string key;
    std::shared_ptr<const cached_result> result;

    uint64_t size_bytes() const;
  };

  uint64_t capacity_bytes_;
  mutable std::mutex mutex_;
  std::list<entry> entries_; ///< The one that was used last comes first.
  std::unordered_map<std::string_view, std::list<entry>::iterator> places_;
  uint64_t used_bytes_ = 0;
  uint64_t hits_ = 0;
};

} // namespace volley
