#include "sql/ingestion/spec_input.hpp"

#include "runtime/base/error.hpp"
#include "sql/ingestion/native_filter.hpp"
#include "sql/parser/quoting.hpp"

#include <algorithm>

namespace volley::native {
namespace {

/// A type from which both uses can be served.
data_type type_for_both(const data_type& one, const data_type& other) {
  if (one == other)
    return one;
  const auto is_nested = [](const data_type& type) {
    return type.kind() == type_kind::json || type.kind() == type_kind::list;
  };
  if (is_nested(one) || is_nested(other))
    return type_kind::json;
  return one.is_real() && other.is_real() ? type_kind::float64 : type_kind::text;
}

[[noreturn]] void refuse_path(const std::string& path) {
  throw query_error{error_category::unsupported, "The flattenSpec cannot follow [{}].", path}.hint(
      "A path is made of keys and positions, such as $.a['b'][0], or .a.b[0] for jq.");
}

} // namespace

spec_input::spec_input(const json& io_config, const planning_environment& environment)
    : source_{io_config.at("inputSource")}, is_table_{source_.text_or("type", "") == "druid"} {
  if (is_table_) {
    const std::string& name = source_.at("dataSource").text();
    const auto table = environment.catalog->find_table(name);
    if (!table)
      throw query_error{error_category::invalid_input, "There is no table [{}] to read.", name};
    stored_fields_.emplace();
    for (const table_column& column : table->columns)
      stored_fields_->push_back({column.name, column.type});
    return;
  }
  format_ = io_config.at("inputFormat");
  if (const json* const flatten = format_.find("flattenSpec")) {
    discovers_stored_fields_ = flatten->boolean_or("useFieldDiscovery", true);
    if (const json* const fields = flatten->find("fields"))
      for (const json& description : fields->elements())
        add_flattened(description);
    format_.set("flattenSpec", nullptr);
  }
  const std::string type = format_.text_or("type", "");
  holds_only_text_ = (type == "csv" || type == "tsv") && !format_.boolean_or("tryParseNumbers", false);
  format_.set("inferTimes", false).set("inferTypes", !holds_only_text_);
  files_ = resolve_input(source_.to_string(), format_.to_string(), environment.files);
}

void spec_input::add_flattened(const json& description) {
  const std::string& name = description.is_text() ? description.text() : description.at("name").text();
  const std::string type = description.is_text() ? "root" : description.text_or("type", "root");
  if (type == "root") {
    flattened_[name] = {.root = description.is_text() ? name : description.text_or("expr", name)};
    return;
  }
  const std::string path = (type == "jq" ? "$" : "") + description.at("expr").text();
  const bool is_bracketed = path.starts_with("$['");
  if ((type != "path" && type != "jq") || !(is_bracketed || path.starts_with("$.")) ||
      path.find_first_of("*|(") != std::string::npos || path.find("..") != std::string::npos)
    refuse_path(description.at("expr").text());
  const size_t start = is_bracketed ? 3 : 2;
  const size_t end =
      std::min(is_bracketed ? path.find("']", start) : path.find_first_of(".[", start), path.size());
  const std::string rest = path.substr(std::min(end + (is_bracketed ? 2 : 0), path.size()));
  flattened_[name] = {path.substr(start, end - start), rest.empty() ? "" : "$" + rest};
}

sql_term spec_input::read(const std::string& name, const std::optional<data_type>& wanted) {
  const auto found = flattened_.find(name);
  if (found == flattened_.end())
    return read_stored(name, wanted);
  const auto& [root, path] = found->second;
  if (path.empty())
    return read_stored(root, wanted);
  const sql_term part{
      fmt::format("JSON_QUERY({}, {})", read_stored(root, type_kind::json).text, quoted_text(path)),
      type_kind::json};
  if (wanted == type_kind::timestamp)
    return {fmt::format("JSON_VALUE({}, '$')", part.text), type_kind::text};
  return wanted ? converted(part, *wanted) : part;
}

sql_term spec_input::read_stored(const std::string& name, const std::optional<data_type>& wanted) {
  data_type type = wanted.value_or(type_kind::text);
  if (is_table_ || (!wanted && !holds_only_text_)) {
    const auto stored = std::ranges::find(stored_fields(), name, &field::name);
    if (stored == stored_fields().end())
      return converted({}, type);
    if (is_table_)
      return converted({quoted_name(name), stored->type}, wanted.value_or(stored->type));
    type = stored->type.is_multi_value() ? type_kind::text : stored->type;
  }
  data_type& declared = declared_.try_emplace(name, type).first->second;
  if (!is_settled_)
    declared = type_for_both(declared, type);
  const sql_term read{quoted_name(name), type_as_read(files_, declared, name)};
  const bool is_spelled_time = type == type_kind::timestamp && declared != type;
  return converted(read, is_spelled_time ? type_kind::text : type);
}

const std::vector<field>& spec_input::stored_fields() {
  if (!stored_fields_)
    stored_fields_ = infer_columns(files_).columns;
  return *stored_fields_;
}

std::vector<field> spec_input::discover() {
  std::vector<field> fields;
  for (const auto& [name, origin] : flattened_)
    fields.push_back({name, type_kind::text});
  if (discovers_stored_fields_)
    std::ranges::copy_if(stored_fields(), std::back_inserter(fields),
                         [&](const field& stored) { return !flattened_.contains(stored.name); });
  return fields;
}

std::string spec_input::from_clause() const {
  if (is_table_)
    return quoted_name(source_.at("dataSource").text());
  std::vector<std::string> columns;
  for (const auto& [name, type] : declared_)
    columns.push_back(column_declaration({name, type}));
  return fmt::format("TABLE(EXTERN({}, {})) EXTEND ({})", quoted_text(source_.to_string()),
                     quoted_text(format_.to_string()), joined(columns));
}

std::vector<std::string> spec_input::conditions() {
  if (!is_table_)
    return {};
  std::vector conditions{in_intervals(time_column, {source_.at("interval").text()})};
  if (const json* const filter = source_.find("filter"))
    conditions.push_back(translate_filter(*filter, std::bind_front(&spec_input::read, this)));
  return conditions;
}

} // namespace volley::native
