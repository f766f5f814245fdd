#pragma once

#include "runtime/columns/column_builder.hpp"
#include "runtime/storage/symbol_table.hpp"

namespace volley {

/// Texts in order, each stored as how many bytes it shares with the one before, and the rest of it. They come
/// in groups whose first is stored whole, so any entry can be read without decoding more than its group.
struct front_coded_texts {
  uint32_t count = 0;
  uint32_t longest_bytes = 0;
  uint32_t decoded_bytes = 0;
  uint32_t group_bits = 0; ///< A group has two to this power of entries.
  shared_array<uint32_t> group_starts;
  shared_array<char> bytes;
  symbol_table compression; ///< Of each group's bytes, unless it is empty.

  /// Of flat text. Both buffers are padded as a message needs.
  static front_coded_texts of(const column& texts);

  /// The number of the first entry that does not sort before `text`.
  uint32_t lower_bound(std::string_view text) const;
  /// Adds `length` entries from `first` on.
  void decode(size_t first, size_t length, column_builder& output) const;
  std::string text_at(uint32_t entry) const;
  /// Asks the processor to start loading what `text_reader::read` will need for an entry.
  void prefetch(uint32_t entry) const;

  /// As it is stored.
  std::span<const char> bytes_of_group(size_t group) const;
};

/// Decodes entries. It is quickest when they come in order.
class text_reader {
public:
  /// Valid until the next call.
  std::string_view read(const front_coded_texts& texts, uint32_t entry);

private:
  void start_group(const front_coded_texts& texts, size_t group);

  const front_coded_texts* texts_ = nullptr;
  uint32_t next_entry_ = 0;
  const char* next_byte_ = nullptr;
  buffer<char> expanded_group_;
  buffer<char> current_;
};

} // namespace volley
