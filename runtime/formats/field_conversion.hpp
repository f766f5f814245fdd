#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/formats/local_notation.hpp"
#include "runtime/formats/raw_fields.hpp"

namespace volley {

class type_evidence;

struct conversion_options {
  bool removes_null_bytes = false;
  notation spelling;
  /// If given, it is told of the fields of a BIGINT or a DOUBLE that are not plainly such numbers.
  type_evidence* unusual_numbers = nullptr;
};

/// The raw fields of one column in one batch.
struct raw_column {
  buffer<std::string_view> values;
  /// Empty if each row has one value. Otherwise the rows are lists of `values`, as in a list column.
  buffer<uint32_t> offsets;
  buffer<uint8_t> null_lists;

  void start_singles(size_t rows);
  void start_lists();
  void close_list(bool is_null) {
    offsets.push_back(static_cast<uint32_t>(values.size()));
    null_lists.push_back(is_null ? 1 : 0);
  }
};

struct bad_value {
  uint32_t row = 0;
  std::string_view text;

  std::string reason_for(const data_type& column_type) const;
};

/// The type of a list's elements, or else the type itself.
data_type scalar_type_of(const data_type& type);

/// The offsets of `rows` lists that each hold one element.
shared_array<uint32_t> single_offsets(size_t rows);

/// Whether `convert_column` can make this type.
bool is_readable_from_text(const data_type& type);

/// Uses up `raw`. For a list type, a single value makes a list of one. A value that cannot be converted
/// without loss is added to `bad_values`.
column convert_column(raw_column& raw, const data_type& type, const conversion_options& options,
                      std::vector<bad_value>& bad_values);

// Each of these takes text without spaces around it.
std::optional<bool> read_boolean(std::string_view text);
/// `NaN`, `inf` and `Infinity`, in any case.
std::optional<double> read_special_real(std::string_view text);
/// A whole date in ISO 8601, and perhaps a time. It is in UTC unless it has an offset.
std::optional<int64_t> read_dated_time(std::string_view text);

} // namespace volley
