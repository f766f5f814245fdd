#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/expressions/calls.hpp"

namespace volley {

struct grouping_key {
  data_type type;
  value_bounds bounds;
};

/// Packs the keys of a grouping into as few 64-bit words as their bounds allow. Keys that are not numbers
/// follow the words as texts, and then the last word is their hash. This is the form that `group_table`
/// takes.
class key_packing {
public:
  explicit key_packing(std::span<const grouping_key> keys);

  size_t word_count() const { return word_count_; }
  size_t text_count() const { return text_count_; }
  size_t column_count() const { return word_count_ + text_count_; }

  /// If the keys fit in one word and that is small enough to count: every such word is below this.
  std::optional<uint64_t> domain() const { return domain_; }

  std::vector<column> pack(std::span<const column> keys) const;
  std::vector<column> unpack(std::span<const column> packed) const;

private:
  struct bit_field {
    uint64_t greatest = 0;
    size_t word = 0;
    unsigned shift = 0;

    unsigned bits() const;
  };

  struct packed_key {
    data_type type;
    bool nullable = false;
    int64_t base = 0;
    /// Indexes into `fields_`. A nullable number without a flag is 0 for NULL.
    std::optional<size_t> number;
    std::optional<size_t> null_flag;
  };

  void add_key(const grouping_key& key);
  size_t add_field(uint64_t greatest);
  void place_fields();
  column pack_word(size_t word, std::span<const column> values_of_fields) const;
  column extract(size_t number, int64_t base, std::span<const column> packed) const;

  std::vector<packed_key> keys_;
  std::vector<bit_field> fields_;
  std::vector<size_t> placement_order_;
  std::vector<int64_t> field_bases_;
  size_t word_count_ = 0;
  size_t text_count_ = 0;
  std::optional<uint64_t> domain_;
};

} // namespace volley
