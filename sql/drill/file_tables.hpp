#pragma once

#include "sql/binder/relation.hpp"
#include "sql/compiler.hpp"

/// Files as Drill's SQL reads them.
namespace volley::drill {

/// The folder that a schema such as `cp` or `dfs.tmp` stands for, if it stands for one. Case is ignored.
std::optional<std::string> folder_of_schema(std::string_view schema, const file_access& access);
/// The names of those schemas, as SHOW SCHEMAS lists them.
std::vector<std::string> file_schema_names();

/// The value of a boolean option. Anything but true or false is an error that names it.
bool read_flag(std::string_view option, const std::string& given);

struct file_table {
  std::string path;
  /// The arguments of a table function, by their names in capitals. With no `TYPE`, the extension decides.
  query_context options;
  bool reads_all_as_text = false;
  bool reads_numbers_as_reals = false;
  /// Whether a column of nested JSON should become structs and lists, which takes a pass over the files.
  std::function<bool(const std::string& column)> needs_shape;
};

binding::relation read_files(const file_table& table, file_access access, column_ids& ids);

} // namespace volley::drill
