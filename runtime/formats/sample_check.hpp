#pragma once

#include "runtime/formats/input_description.hpp"
#include "runtime/formats/type_evidence.hpp"

namespace volley {

struct external_input;

/// Reads some columns of a sampled input to its end, and says whether they fit the sample. The answer is
/// remembered until a file changes.
bool sample_holds(const external_input& input, const std::vector<field>& columns);

/// Where the columns were inferred from a sample, checks that the rows being read would not have changed
/// them. If they would, it throws the `sample_misfit_fault`.
class sample_check {
public:
  /// `format` must outlive it.
  sample_check(const input_format& format, std::span<const field> columns);

  /// Where to note the values of a column that is read. Null if they need no check.
  type_evidence* evidence_of(size_t column) {
    return column < columns_.size() && columns_[column].is_open ? &columns_[column].evidence : nullptr;
  }

  /// For each name in a header, or key in a record.
  void check_name(std::string_view name) const;
  /// Call it before reporting bad values, which may be good ones of a wider type.
  void check_types() const;

private:
  struct checked_column {
    type_evidence evidence;
    data_type sampled_type;
    bool is_open = false;
  };

  const input_format& format_;
  std::vector<checked_column> columns_;
};

} // namespace volley
