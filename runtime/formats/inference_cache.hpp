#pragma once

#include "runtime/formats/external_input.hpp"
#include "runtime/formats/input_description.hpp"

#include <algorithm>
#include <mutex>

namespace volley {

/// Changes whenever one of the files does. Empty if that cannot be told: for a remote file, or one so new
/// that a change might not move its clock.
std::string fingerprint_of(const listed_source& source, const input_format& format);
std::string fingerprint_of(const external_input& input, const std::vector<field>& columns);

/// The latest answers, so that only the first query on some files reads them twice.
template <class Answer>
class inference_cache {
public:
  std::optional<Answer> find(const std::string& fingerprint) {
    const std::scoped_lock lock{mutex_};
    const auto found = std::ranges::find(entries_, fingerprint, &entry::fingerprint);
    return found == entries_.end() ? std::nullopt : std::optional{found->answer};
  }

  void add(std::string fingerprint, const Answer& answer) {
    constexpr size_t max_entries = 64;
    if (fingerprint.empty())
      return;
    const std::scoped_lock lock{mutex_};
    if (entries_.size() == max_entries)
      entries_.erase(entries_.begin());
    entries_.push_back({std::move(fingerprint), answer});
  }

private:
  struct entry {
    std::string fingerprint;
    Answer answer;
  };

  std::mutex mutex_;
  std::vector<entry> entries_;
};

} // namespace volley
