#include "sql/drill/file_tables.hpp"

#include "runtime/formats/nested_types.hpp"
#include "runtime/json/json.hpp"
#include "runtime/text/ascii.hpp"
#include "sql/binder/query_binder.hpp"
#include "sql/parser/parser.hpp"

#include <algorithm>

namespace volley::drill {
namespace {

class format_options {
public:
  explicit format_options(const query_context& given) : given_{given} {}

  void allow(std::string_view name) { known_.emplace_back(name); }

  std::string text(std::string_view name, std::string_view fallback) {
    const auto found = given_.find(in_capitals(name));
    allow(name);
    if (found == given_.end())
      return std::string{fallback};
    return plain_text(found->second);
  }

  bool flag(std::string_view name) { return read_flag(name, text(name, "false")); }

  /// For an option that has only its default.
  void require(std::string_view name, std::initializer_list<std::string_view> allowed) {
    if (const std::string given = text(name, *allowed.begin()); std::ranges::count(allowed, given) == 0)
      throw query_error{error_category::unsupported, "Format option [{}] cannot be [{}].", name, given}.hint(
          "Leave it out.");
  }

  void refuse_others() const {
    for (const auto& [name, content] : given_)
      if (std::ranges::find(known_, name, in_capitals) == known_.end())
        binding::refuse_name({error_category::invalid_input, "This format has no option [{}].", name}, name,
                             known_, "Start with type => 'text', 'json' or 'parquet'.");
  }

private:
  const query_context& given_;
  std::vector<std::string> known_;
};

json text_format(format_options& options, std::string_view delimiter, bool has_header) {
  options.require("quote", {"\""});
  options.require("escape", {"\""});
  options.require("lineDelimiter", {"\n", "\r\n", "\\n", "\\r\\n"});
  const std::string written = options.text("fieldDelimiter", delimiter);
  json format = json::object{{"type", "csv"},       {"delimiter", written == "\\t" ? "\t" : written},
                             {"listDelimiter", ""}, {"comment", options.text("comment", "#")},
                             {"emptyAsText", true}, {"inferTypes", false}};
  const bool skips_first_line = options.flag("skipFirstLine");
  if (options.flag("extractHeader") || has_header)
    return format.set("findColumnsFromHeader", true);
  return format.set("fieldsColumn", "columns").set("skipHeaderRows", skips_first_line ? 1 : 0);
}

/// What tells the format: `a.json.gz` is JSON.
std::string extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  const std::string last =
      dot == std::string_view::npos || path[dot] == '/' ? "" : in_capitals(path.substr(dot + 1));
  const bool is_compression = last == "GZ" || last == "BZ2" || last == "XZ" || last == "ZST" || last == "ZIP";
  return is_compression ? extension_of(path.substr(0, dot)) : last;
}

/// Druid's `inputFormat` for the table. Options of JSON go into `table`.
json choose_format(file_table& table, std::string_view first_path) {
  format_options options{table.options};
  const std::string type = in_capitals(options.text("type", extension_of(first_path)));
  json format;
  if (type == "JSON" || type == "JSONL" || type == "NDJSON") {
    table.reads_all_as_text |= options.flag("allTextMode");
    table.reads_numbers_as_reals |= options.flag("readNumbersAsDouble");
    if (options.flag("skipMalformedJSONRecords"))
      throw query_error{error_category::unsupported,
                        "Format option [skipMalformedJSONRecords] cannot be true."}
          .hint("Option [maxParseExceptions] skips that many bad rows, and -1 any number.");
    format = json::object{{"type", "json"},
                          {"bareKeys", true},
                          {"inferTimes", false},
                          {"inferTypes", !table.reads_all_as_text}};
  } else if (type == "PARQUET") {
    format = json::object{{"type", "parquet"}};
  } else if (type == "TEXT" || type == "CSV" || type == "CSVH") {
    format = text_format(options, ",", type == "CSVH");
  } else if (type == "TSV" || type == "TBL" || type == "PSV") {
    format = text_format(options, type == "TSV" ? "\t" : "|", false);
  } else {
    throw query_error{error_category::invalid_input, "The format of [{}] is not known.", first_path}.hint(
        "Name it: table(dfs.`path`(type => 'text')), with 'text', 'json' or 'parquet'.");
  }
  options.allow("schema");
  options.refuse_others();
  if (format.at("type").text() != "json")
    table.reads_all_as_text = table.reads_numbers_as_reals = false;
  return format;
}

data_type as_options_ask(const data_type& type, const file_table& table) {
  if (type.physical_layout() == layout::lists)
    return data_type::list_of(as_options_ask(type.element(), table));
  if (type.kind() == type_kind::structure) {
    std::vector<field> members = type.fields();
    for (field& member : members)
      member.type = as_options_ask(member.type, table);
    return data_type::structure_of(std::move(members));
  }
  if (table.reads_all_as_text && type.kind() != type_kind::json)
    return type_kind::text;
  return table.reads_numbers_as_reals && type.is_numeric() ? type_kind::float64 : type;
}

std::vector<field> declared_columns(const file_table& table) {
  const auto found = table.options.find("SCHEMA");
  if (found == table.options.end())
    return {};
  try {
    return parse_inline_schema(found->second.is_text() ? found->second.text() : "");
  } catch (const query_error& error) { // Its place is inside the option.
    throw query_error{error_category::invalid_input, "Format option [schema] is malformed. {}",
                      error.message()}
        .hint("Write it like 'inline=(a INT, b VARCHAR)'.");
  }
}

/// An empty field of text is NULL in any other type.
expression as_declared(const expression& read, const data_type& type) {
  const bool parses = read.type().kind() == type_kind::text && type.kind() != type_kind::text;
  return binding::drill_cast(parses ? make_call("NULLIF", {read, binding::text_constant("")}) : read, type,
                             {});
}

/// The declared columns come first. They take the fields of text that has no header by position.
plan with_declared_columns(const plan& files, const std::vector<field>& declared, bool by_position,
                           column_ids& ids) {
  std::vector<plan_column> others = files.columns();
  binding::projection typed{files, ids};
  for (size_t position = 0; position < declared.size(); ++position) {
    const auto& [name, type] = declared[position];
    const auto found = std::ranges::find(others, in_capitals(name),
                                         [](const plan_column& column) { return in_capitals(column.name); });
    expression read;
    if (by_position) {
      read = make_call(
          "ITEM", {others.front().reference(), binding::integer_constant(static_cast<int64_t>(position))});
    } else if (found != others.end()) {
      read = found->reference();
      others.erase(found);
    }
    typed.add(as_declared(read, type), name);
  }
  for (const plan_column& column : std::span{others}.subspan(by_position ? 1 : 0))
    typed.add(column.reference(), column.name);
  return typed.finish();
}

} // namespace

bool read_flag(std::string_view option, const std::string& given) {
  if (const std::optional<bool> flag = parse_flag(given))
    return *flag;
  throw query_error{error_category::invalid_input, "Option [{}] cannot be [{}].", option, given}.hint(
      "It takes true or false.");
}

std::optional<std::string> folder_of_schema(std::string_view schema, const file_access& access) {
  const std::string name = in_capitals(schema);
  if (name == "CP" || name == "CP.DEFAULT")
    return binding::classpath_folder(access);
  if (name == "DFS" || name == "DFS.DEFAULT" || name == "DFS.ROOT")
    return "";
  return name == "DFS.TMP" ? std::optional{"/tmp"} : std::nullopt;
}

std::vector<std::string> file_schema_names() {
  return {"cp.default", "dfs.default", "dfs.root", "dfs.tmp"};
}

binding::relation read_files(const file_table& table, file_access access, column_ids& ids) {
  const std::vector<field> declared = declared_columns(table);
  if (!declared.empty())
    access.took_sample = nullptr; // A declared column that the first rows lack may come later.
  file_table chosen = table;
  json format;
  const inferred_table inferred = infer_table_as(std::array{table.path}, access, [&](std::string_view path) {
    format = choose_format(chosen, path);
    return format.to_string();
  });
  logical::external files{.input = inferred.input};
  std::vector<field> nested;
  for (const field& column : inferred.columns) {
    files.columns.push_back(ids.make(as_options_ask(column.type, chosen), column.name));
    const bool changes_scalars = chosen.reads_all_as_text || chosen.reads_numbers_as_reals;
    if (column.type.kind() == type_kind::json && (changes_scalars || table.needs_shape(column.name)))
      nested.push_back(column);
  }
  for (const auto* path_columns : {&inferred.folder_columns, &inferred.file_columns})
    for (const auto& [name, type] : *path_columns)
      files.columns.push_back(ids.make(type, name));

  const std::vector<data_type> shapes = infer_nested_types(inferred.input, nested);
  binding::projection typed{files, ids};
  for (const plan_column& column : files.columns) {
    const size_t place = std::ranges::find(nested, column.name, &field::name) - nested.begin();
    typed.add(place == nested.size() ? column.reference()
                                     : make_cast(column.reference(), as_options_ask(shapes[place], chosen)),
              column.name);
  }
  const bool by_position = !declared.empty() && format.find("fieldsColumn") != nullptr;
  binding::relation bound =
      binding::relation_of(with_declared_columns(typed.finish(), declared, by_position, ids));
  for (size_t position = 0; position < bound.columns.size(); ++position) {
    binding::named_column& column = bound.columns[position];
    if (position < declared.size())
      column.name = declared[position].name;
    else
      column.is_implicit = std::ranges::count(inferred.file_columns, column.name, &field::name) > 0;
  }
  return bound;
}

} // namespace volley::drill
