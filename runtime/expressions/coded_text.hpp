#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/memory/buffer.hpp"

#include <optional>

/// Choices between the two forms of text, coded and flat.
namespace volley::evaluation {

/// Whether reading its entries at random would mostly miss the processor's cache.
bool has_large_dictionary(const column& texts);

/// Flat text in place of codes into a large dictionary. Copying a whole batch lets its cache misses overlap,
/// which those of a loop that also computes cannot.
column with_texts_at_hand(column values);

/// Finds out whether rows share the entries of one large dictionary. If they seldom do, an answer that is
/// kept for an entry saves nothing.
class sharing_gauge {
public:
  /// False until the rows so far have shown it.
  bool shows_sharing(const column& coded);

private:
  buffer<uint64_t> seen_; ///< A bit for each entry.
  size_t rows_ = 0;
  size_t repeats_ = 0;
  std::optional<bool> verdict_;
};

/// Gives some texts one dictionary, which it keeps for as long as theirs stay the same.
class dictionary_joiner {
public:
  /// False, and they stay as they are, unless each is one row or is coded with a small dictionary.
  bool recode(std::span<column> parts);

private:
  bool was_joined_from(std::span<const column> entries) const;

  std::vector<column> sources_;
  std::shared_ptr<const column> joined_;
};

} // namespace volley::evaluation
