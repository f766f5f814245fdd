#pragma once

#include "sql/compiler.hpp"
#include "sql/ingestion/sql_term.hpp"

#include <map>

namespace volley::native {

/// The fields that a spec's `ioConfig` gives, flattened ones included, and the FROM clause that reads them.
///
/// A file's field is best read in the type that it is used in, since then a bad value is named by its file
/// and line. So a spec is translated twice: once to learn the uses, and again after `settle_types`.
class spec_input {
public:
  spec_input(const json& io_config, const planning_environment& environment);

  sql_term read(const std::string& name, const std::optional<data_type>& wanted);
  void settle_types() { is_settled_ = true; }

  /// For schema discovery. It reads every row of the files.
  std::vector<field> discover();

  std::string from_clause() const;
  /// What an input that is a table asks of its rows, or nothing.
  std::vector<std::string> conditions();

private:
  sql_term read_stored(const std::string& name, const std::optional<data_type>& wanted);
  const std::vector<field>& stored_fields();
  void add_flattened(const json& description);

  struct flattened_field {
    std::string root;
    std::string path; ///< Within the root; empty for the root itself.
  };

  json source_;
  json format_;
  bool is_table_ = false;
  bool holds_only_text_ = false;
  bool discovers_stored_fields_ = true;
  external_input files_;
  std::optional<std::vector<field>> stored_fields_;
  std::map<std::string, flattened_field> flattened_;
  std::map<std::string, data_type> declared_;
  bool is_settled_ = false;
};

} // namespace volley::native
