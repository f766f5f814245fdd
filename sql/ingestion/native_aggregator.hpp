#pragma once

#include "sql/ingestion/sql_term.hpp"

namespace volley::native {

struct aggregator {
  std::string aggregate;
  data_type type;
  std::string of_one_row = {}; ///< Empty if only the aggregate can make it.
  std::string estimator =
      {};                ///< The function that makes a number of it, if it is a sketch of distinct values.
  bool is_count = false; ///< Over no rows it is 0, not NULL.
};

/// The rows that aggregators see.
struct aggregated_rows {
  field_reader read_field;
  field_reader read_input; ///< For the field that an aggregator names.
  field_reader read_filtered;
  std::string time;
  bool may_hold_sketches = true;
};

const std::string& aggregator_name(const json& spec);
aggregator translate_aggregator(const json& spec, const aggregated_rows& rows);

} // namespace volley::native
