#pragma once

#include "runtime/columns/data_type.hpp"
#include "runtime/formats/local_notation.hpp"

#include <span>

namespace volley {

using value_kinds = uint32_t;

/// The kinds of value met in a column. Its type is the narrowest that holds them all unchanged.
///
/// `1,234` and `01/02/2024` read in two ways, so each value also tells which notations it rules out. The
/// notation of a table is settled from all its columns, and only then their types.
class type_evidence {
public:
  enum kind : value_kinds {
    boolean = 1U << 0U,
    number = 1U << 1U,
    special_real = 1U << 2U,
    timestamp = 1U << 3U,
    missing_mark = 1U << 4U,
    text = 1U << 5U,
    // Of a number:
    wide_integer = 1U << 6U,   ///< Fits 64 bits, but not a double.
    point_fraction = 1U << 7U, ///< Is a real, if the decimal mark is a point.
    comma_fraction = 1U << 8U,
    needs_point = 1U << 9U,
    needs_comma = 1U << 10U,
    lone_comma = 1U << 11U, ///< As in `1,234`.
    // Of a timestamp:
    needs_order = 1U << 12U,
    needs_day_first = 1U << 13U,
    needs_month_first = 1U << 14U,
    // How the values lay:
    single = 1U << 15U, ///< In JSON, outside an array.
    list = 1U << 16U,
    nested = 1U << 17U,
    local_spelling = 1U << 18U, ///< Of a number with a point: it has groups, or another kind of minus.
  };

  /// The kinds of a raw field, or none if it is blank.
  static value_kinds kind_of(std::string_view field);

  void add(value_kinds kinds) { kinds_ |= kinds; }
  void add_fields(std::span<const std::string_view> fields);
  /// A JSON string is text even if it spells a number.
  void add_json_string(std::string_view field);
  void merge(const type_evidence& other);

  bool has(value_kinds kinds) const { return (kinds_ & kinds) != 0; }
  bool is_empty() const { return kinds_ == 0; }
  /// Whether no further field can change the type, save by being a list.
  bool is_settled() const { return has(text) && fields_tallied_ >= tallied_fields; }

  value_kinds kinds() const { return kinds_; }
  /// Whether the other columns can change its type or its values.
  bool depends_on_notation() const { return !has(text) && has(needs_comma | lone_comma | needs_order); }

  /// The notation without which the column would be text, as far as there is one.
  notation needed_notation() const;
  data_type type(const notation& used) const;

  /// Why a column that looks typed is text, and what to do about it. Empty for any other column.
  std::string explain(const notation& used) const;
  /// Whether that is down to how its values are spelled, and not to a stray one.
  bool is_unclear() const;
  /// Whether its first values, as a spreadsheet's days, would all be dates from 1954 to 2064.
  bool may_count_days() const { return days_tallied_ > 0 && days_tallied_ == fields_tallied_; }

private:
  /// Of the first fields, to tell a column of text from one that holds a stray word.
  static constexpr uint32_t tallied_fields = 100;

  bool holds_only(value_kinds kinds) const;
  type_kind scalar_kind(const notation& used) const;
  void keep_example(std::string_view field, value_kinds kinds);

  value_kinds kinds_ = 0;
  uint32_t fields_tallied_ = 0;
  uint32_t texts_tallied_ = 0;
  uint32_t days_tallied_ = 0;
  std::string example_; ///< The first text, or else the first value that depends on the notation.
};

} // namespace volley
