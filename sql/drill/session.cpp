#include "sql/drill/session.hpp"

#include "runtime/formats/file_listing.hpp"
#include "runtime/json/json.hpp"
#include "runtime/text/ascii.hpp"
#include "sql/binder/function_names.hpp"
#include "sql/drill/file_tables.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

namespace volley::drill {
namespace {

using binding::columns_named;
using binding::listed_table;
using binding::relation;
using syntax::statement_form;

constexpr const char* all_text_option = "store.json.all_text_mode";
constexpr const char* reals_option = "store.json.read_numbers_as_double";

std::string option_text(const query_context& context, std::string_view name) {
  const auto found = context.find(name);
  if (found == context.end() || found->second.is_null())
    return "";
  return plain_text(found->second);
}

bool option_flag(const query_context& context, std::string_view name) {
  const std::string given = option_text(context, name);
  return !given.empty() && read_flag(name, given);
}

std::vector<std::string> schema_names() {
  std::vector<std::string> names = file_schema_names();
  names.insert(names.end(), {"druid", "information_schema", "sys"});
  return names;
}

listed_table list_schemas() {
  listed_table listed{columns_named({"CATALOG_NAME", "SCHEMA_NAME", "SCHEMA_OWNER", "TYPE", "IS_MUTABLE"})};
  for (const std::string& name : schema_names())
    listed.rows.push_back(
        {"DRILL", name, "<owner>", name.find('.') == std::string::npos ? name : "file", "NO"});
  return listed;
}

listed_table list_functions() {
  listed_table listed{columns_named({"name", "source"})};
  for (const binding::routine& function : binding::list_routines())
    listed.rows.push_back({function.name, "built-in"});
  return listed;
}

/// The tables that Drill has and Druid lacks, or has with other columns. Both names are in capitals.
std::optional<listed_table> find_own_table(const std::string& schema, const std::string& name) {
  if (schema == "INFORMATION_SCHEMA" && name == "SCHEMATA")
    return list_schemas();
  if (schema == "INFORMATION_SCHEMA" && name == "CATALOGS")
    return listed_table{columns_named({"CATALOG_NAME", "CATALOG_DESCRIPTION", "CATALOG_CONNECT"}),
                        {{"DRILL", "", ""}}};
  if (schema == "INFORMATION_SCHEMA" && name == "VIEWS")
    return listed_table{columns_named({"TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "VIEW_DEFINITION"})};
  if (schema == "SYS" && name == "VERSION")
    return listed_table{columns_named({"version"}), {{version}}};
  if (schema == "SYS" && name == "FUNCTIONS")
    return list_functions();
  if (schema == "SYS" && name == "DRILLBITS")
    return listed_table{{{"hostname", type_kind::text},
                         {"current", type_kind::boolean},
                         {"version", type_kind::text},
                         {"state", type_kind::text}},
                        {{"localhost", 1, version, "ONLINE"}}};
  return std::nullopt;
}

value::list describe_file(const std::string& name, const std::string& path) {
  constexpr int64_t millis_per_second = 1000;
  struct stat status = {};
  if (::stat(path.c_str(), &status) != 0)
    throw_system_error("examine", path);
  std::string permissions = "rwxrwxrwx";
  for (size_t place = 0; place < permissions.size(); ++place)
    if ((status.st_mode & (unsigned{S_IRUSR} >> place)) == 0)
      permissions[place] = '-';
  const int is_folder = S_ISDIR(status.st_mode) ? 1 : 0;
  return {name,
          is_folder,
          1 - is_folder,
          status.st_size,
          std::to_string(status.st_uid),
          std::to_string(status.st_gid),
          permissions,
          status.st_atime * millis_per_second,
          status.st_mtime * millis_per_second};
}

/// The entries of a folder that hold something to read. At the top of `dfs`, those are the read roots.
listed_table list_files(const std::string& folder, const file_access& access) {
  listed_table listed{{{"name", type_kind::text},
                       {"isDirectory", type_kind::boolean},
                       {"isFile", type_kind::boolean},
                       {"length", type_kind::bigint},
                       {"owner", type_kind::text},
                       {"group", type_kind::text},
                       {"permissions", type_kind::text},
                       {"accessTime", type_kind::timestamp},
                       {"modificationTime", type_kind::timestamp}}};
  std::map<std::string, std::string> paths;
  if (folder.find_first_not_of('/') == std::string::npos) {
    for (const std::string& root : access.read_roots)
      if (std::error_code failure; std::filesystem::exists(root, failure))
        paths.emplace(std::filesystem::absolute(root), root);
    if (paths.empty())
      throw query_error{error_category::invalid_input, "There is no read root to list."}.hint(
          "Name a folder: SHOW FILES FROM dfs.`/folder`.");
  } else {
    for (const input_file& file : list_paths(std::array{folder}, access)) {
      if (file.folders.empty())
        paths.emplace(file.path.substr(file.path.rfind('/') + 1), file.path);
      else
        paths.emplace(file.folders.front(), folder + "/" + file.folders.front());
    }
  }
  for (const auto& [name, path] : paths)
    listed.rows.push_back(describe_file(name, path));
  return listed;
}

listed_table acknowledgement(std::string summary) {
  return {{{"ok", type_kind::boolean}, {"summary", type_kind::text}}, {{1, std::move(summary)}}};
}

std::string path_in(const std::string& folder, const std::string& name) {
  return name.find("://") == std::string::npos ? folder + "/" + name : name;
}

/// Lists are real arrays in Drill, so no column stays multi-value.
relation with_arrays(const relation& table, column_ids& ids) {
  binding::projection converted{table.rows, ids};
  for (const plan_column& column : table.rows.columns()) {
    const data_type& type = column.type;
    converted.add(
        make_cast(column.reference(), type.is_multi_value() ? data_type::list_of(type.element()) : type),
        column.name);
  }
  relation bound = binding::relation_of(converted.finish());
  for (binding::named_column& column : bound.columns)
    column.has_known_peers = true;
  return bound;
}

} // namespace

session::session(const syntax::statement& written, const query_context& context,
                 const planning_environment& environment, binding::query_binder& queries)
    : written_{written}, environment_{environment}, queries_{queries},
      default_schema_{option_text(context, "defaultSchema")},
      reads_all_as_text_{option_flag(context, all_text_option)},
      reads_numbers_as_reals_{option_flag(context, reals_option)} {
  if (!default_schema_.empty())
    check_schema(default_schema_);
  queries.find_tables_with([this](const syntax::source& table) { return find_table(table); });
}

void session::check_schema(const std::string& schema) const {
  const std::vector<std::string> known = schema_names();
  if (!folder_of_schema(schema, environment_.files) &&
      std::ranges::find(known, in_capitals(schema), in_capitals) == known.end())
    binding::refuse_name({error_category::invalid_input, "There is no schema [{}].", schema}, schema, known,
                         "SHOW SCHEMAS lists them.");
}

listed_table session::list_tables(const std::string& schema) const {
  check_schema(schema);
  listed_table listed{columns_named({"TABLE_SCHEMA", "TABLE_NAME"})};
  const listed_table all = binding::find_listed_table("INFORMATION_SCHEMA", "TABLES", environment_).value();
  for (const value::list& row : all.rows)
    if (in_capitals(row.at(1).text()) == in_capitals(schema))
      listed.rows.push_back({row.at(1), row.at(2)});
  return listed;
}

listed_table session::list_options() const {
  const auto spelled = [](bool flag) { return flag ? "true" : "false"; };
  return {columns_named({"name", "kind", "val"}),
          {{all_text_option, "BIT", spelled(reads_all_as_text_)},
           {reals_option, "BIT", spelled(reads_numbers_as_reals_)}}};
}

std::optional<listed_table> session::answer() {
  const syntax::source& subject = written_.subject;
  const std::string whole = subject.schema.empty() ? subject.name : subject.schema + "." + subject.name;
  const std::string& schema = whole.empty() ? default_schema_ : whole;
  switch (written_.kind) {
  case statement_form::show_schemas: {
    listed_table listed{columns_named({"SCHEMA_NAME"})};
    for (const std::string& name : schema_names())
      listed.rows.push_back({name});
    return listed;
  }
  case statement_form::show_tables:
    return list_tables(schema.empty() ? "druid" : schema);
  case statement_form::show_files: {
    if (const auto folder = folder_of_schema(schema, environment_.files))
      return list_files(*folder, environment_.files);
    if (const auto folder =
            folder_of_schema(subject.schema.empty() ? default_schema_ : subject.schema, environment_.files))
      return list_files(path_in(*folder, subject.name), environment_.files);
    throw query_error{error_category::invalid_input, "SHOW FILES needs a schema of files."}.hint(
        "Write SHOW FILES FROM cp, or FROM dfs.`/folder`.");
  }
  case statement_form::use_schema: {
    check_schema(schema);
    return acknowledgement(
        fmt::format("Schema [{}] exists. A request keeps nothing: send it as [defaultSchema].", schema));
  }
  case statement_form::set_option:
    return acknowledgement(
        fmt::format("A request keeps nothing: send [{}] in [options].", written_.settings.back().name));
  default:
    return std::nullopt;
  }
}

std::optional<relation> session::find_table(const syntax::source& written) {
  const std::string& schema = written.schema.empty() ? default_schema_ : written.schema;
  if (const std::optional<std::string> folder = folder_of_schema(schema, environment_.files))
    return read_file_table(written, *folder);
  if (!written.arguments.empty())
    throw binding::invalid(written.span, "Only files take format options.")
        .hint("Name them as dfs.`path` or cp.`path`.");
  const std::string capitals = in_capitals(schema);
  if (schema.empty() || capitals == "DRUID")
    return with_arrays(binding::relation_of(queries_.scan_table(written.name, written.span)), queries_.ids());
  const std::string name = in_capitals(written.name);
  std::optional<listed_table> listed =
      capitals == "SYS" && name == "OPTIONS" ? list_options() : find_own_table(capitals, name);
  if (!listed && capitals == "INFORMATION_SCHEMA")
    listed = binding::find_listed_table(capitals, name, environment_);
  for (const system_table& offered : environment_.system_tables)
    if (!listed && capitals == "SYS" && in_capitals(offered.name) == name)
      listed = listed_table{offered.columns, offered.list_rows()};
  if (!listed)
    return std::nullopt;
  return binding::relation_of(binding::plan_of(std::move(*listed), queries_.ids()));
}

relation session::read_file_table(const syntax::source& written, const std::string& folder) {
  file_table table{.path = path_in(folder, written.name),
                   .reads_all_as_text = reads_all_as_text_,
                   .reads_numbers_as_reals = reads_numbers_as_reals_,
                   .needs_shape = [&](const std::string& column) {
                     return std::ranges::count(written_.column_names, in_capitals(column)) > 0;
                   }};
  for (const auto& [content, name] : written.arguments) {
    if (name.empty())
      throw binding::invalid(content.span, "A format option needs a name.")
          .hint("Write it like type => 'text'.");
    table.options[in_capitals(name)] = queries_.bind_constant(content, "a format option").constant();
  }
  queries_.allow_unknown_columns();
  relation bound = read_files(table, environment_.files, queries_.ids());
  table.options.erase("SCHEMA"); // It is applied above the files.
  reads_.push_back({written.schema.empty() ? default_schema_ : written.schema, written.name, table.options,
                    nodes_of(bound.rows).front().as<logical::external>()->input});
  return bound;
}

const session::file_read* session::find_read(const external_input& input) const {
  const auto found = std::ranges::find_if(reads_, [&](const file_read& read) {
    return read.input.input_source == input.input_source && read.input.input_format == input.input_format;
  });
  return found == reads_.end() ? nullptr : &*found;
}

listed_table describe(const std::vector<field>& columns) {
  listed_table listed{columns_named({"COLUMN_NAME", "DATA_TYPE", "IS_NULLABLE"})};
  for (const auto& [name, type] : columns) {
    const bool is_map = type.kind() == type_kind::structure || type.kind() == type_kind::json;
    const std::string other = type.kind() == type_kind::list ? "ARRAY" : type.sql_name();
    listed.rows.push_back({name, is_map ? "MAP" : other, "YES"});
  }
  return listed;
}

listed_table explanation(const std::string& plan_json) {
  return {columns_named({"text", "json"}), {{json::parse(plan_json).to_pretty_string(), plan_json}}};
}

std::string metadata_name(const data_type& type) {
  constexpr int most_decimal_digits = 18;
  if (type.physical_layout() == layout::lists)
    return type.element().kind() == type_kind::list ? "LIST" : metadata_name(type.element());
  switch (type.kind()) {
  case type_kind::boolean:
    return "BIT";
  case type_kind::null:
  case type_kind::integer:
    return "INT";
  case type_kind::float32:
    return "FLOAT4";
  case type_kind::float64:
    return "FLOAT8";
  case type_kind::decimal:
    return fmt::format("VARDECIMAL({}, {})", most_decimal_digits, type.scale());
  case type_kind::binary:
  case type_kind::sketch:
    return "VARBINARY";
  case type_kind::structure:
  case type_kind::json:
    return "MAP";
  default:
    return type.sql_name();
  }
}

} // namespace volley::drill
