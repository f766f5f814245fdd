#pragma once

#include "runtime/columns/data_type.hpp"
#include "runtime/formats/text_blocks.hpp"

#include <map>
#include <tuple>

namespace volley {

/// The kinds of value met in a column. Its type is the narrowest that holds them all unchanged.
class type_evidence {
public:
  enum kind : uint16_t {
    boolean = 1U << 0U,
    integer = 1U << 1U,
    wide_integer = 1U << 2U, ///< Fits 64 bits, but not a double.
    real = 1U << 3U,
    special_real = 1U << 4U,
    comma_real = 1U << 5U,
    comma_number = 1U << 6U, ///< Such as `1,234`, where the comma may mean either thing.
    timestamp = 1U << 7U,
    text = 1U << 8U,
    // How the values lay:
    single = 1U << 9U, ///< In JSON, outside an array.
    list = 1U << 10U,
    nested = 1U << 11U,
  };

  /// The kind of a raw field, or none if it is blank.
  static uint16_t kind_of(std::string_view field);
  /// A JSON string is text even if it spells a number.
  static uint16_t kind_of_json_string(std::string_view field);

  void add(uint16_t kinds) { kinds_ |= kinds; }
  void add_fields(std::span<const std::string_view> fields);
  void merge(const type_evidence& other) { add(other.kinds_); }

  bool has(uint16_t kinds) const { return (kinds_ & kinds) != 0; }
  bool is_empty() const { return kinds_ == 0; }
  bool needs_decimal_commas() const;
  data_type type(bool has_decimal_commas) const;

private:
  type_kind scalar_kind(bool has_decimal_commas) const;

  uint16_t kinds_ = 0;
};

/// What one thread has learnt of the columns of some files.
class table_survey {
public:
  /// `position` orders the columns that first appear in one block. The answer stays in place.
  type_evidence& column(const std::string& name, const text_block& block, size_t position);
  void add_rows(size_t count) { rows_ += count; }
  void merge(const table_survey& other);

  uint64_t rows() const { return rows_; }
  /// In the order in which they first appear in the files.
  std::vector<std::pair<std::string, type_evidence>> columns() const;

private:
  using place = std::tuple<const input_file*, uint64_t, size_t>;
  struct entry {
    place first_seen;
    type_evidence evidence;
  };

  type_evidence& column_at(const std::string& name, const place& seen);

  std::map<std::string, entry> entries_;
  uint64_t rows_ = 0;
};

} // namespace volley
