#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/comparison.hpp"
#include "runtime/functions/json_conversions.hpp"
#include "runtime/functions/json_path.hpp"
#include "runtime/functions/lift.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/text/text_limits.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

namespace volley {
namespace {

/// A multi-value row is one document, an array.
void convert_to_json(call_site& site, size_t position) {
  if (site[position].type().is_multi_value())
    site.convert_to_array(position);
  site.convert(position, type_kind::json);
}

void convert_document_and_path(call_site& site) {
  convert_to_json(site, 0);
  site.convert(1, type_kind::text);
  site[1] = as_single_value(site[1]);
  if (site[1].constant().is_text())
    json_path::check(site[1].constant().text());
}

template <type_kind Result, bool IsArray>
expression bind_with_path(call_site& site) {
  site.expect_count(2);
  convert_document_and_path(site);
  return site.finish(IsArray ? data_type::list_of(Result) : Result);
}

std::optional<json_view> query(json_view document, const json_path& path) {
  const json_view found = path.find(document);
  return found.is_null() ? std::nullopt : std::optional{found};
}

std::optional<json_view> query_scalar(json_view document, const json_path& path) {
  const auto found = query(document, path);
  if (!found || found->is_container())
    return std::nullopt;
  if (found->text == "true" || found->text == "false")
    return json_view{found->text == "true" ? "1" : "0"};
  return found;
}

/// A third argument only lends its type, which RETURNING names.
expression bind_value(call_site& site) {
  site.expect_count(2, 3);
  data_type result = site.size() == 3 ? site.type(2) : type_kind::text;
  site.arguments().resize(2);
  convert_document_and_path(site);
  if (result.kind() == type_kind::list || result.kind() == type_kind::json)
    return make_cast(site.call("JSON_QUERY", site.arguments()), result, site.context());
  if (result.is_temporal())
    return make_cast(site.finish(type_kind::json), result, site.context());
  return site.finish(result.kind() == type_kind::null ? type_kind::text : result);
}

class json_value_kernel final : public kernel {
public:
  explicit json_value_kernel(const expression& call) : type_{call.type()} {}

  column run(operands arguments, size_t rows) override {
    const column scalars = scalars_.run(arguments, rows);
    return type_.kind() == type_kind::json ? scalars : from_json(scalars, type_);
  }

private:
  data_type type_;
  lifted_kernel<query_scalar> scalars_;
};

expression bind_query_array(call_site& site) {
  site.expect_count(2);
  return make_cast(site.call("JSON_QUERY", site.arguments()), data_type::list_of(type_kind::json));
}

class keys_kernel final : public kernel {
public:
  column run(operands arguments, size_t rows) override {
    const column containers = containers_.run(arguments, rows);
    column_builder lists{data_type::list_of(type_kind::text)};
    std::string scratch;
    for (size_t row = 0; row < rows; ++row) {
      const json_view container{containers.text(row)};
      if (!container.is_container()) {
        lists.add_null();
        continue;
      }
      size_t index = 0;
      for (json_cursor member{container}; member.next(); ++index)
        lists.elements().add_text(container.is_array() ? scratch = std::to_string(index)
                                                       : member.key().scalar_text(scratch));
      lists.close_list();
    }
    return lists.finish();
  }

private:
  lifted_kernel<query> containers_;
};

expression bind_paths(call_site& site) {
  site.expect_count(1);
  convert_to_json(site, 0);
  return site.finish(data_type::list_of(type_kind::text));
}

/// An array of scalars counts as one value.
void add_paths(json_view document, std::string& path, column_builder& paths) {
  if (document.holds_only_scalars()) {
    paths.add_text(path);
    return;
  }
  const size_t own_bytes = path.size();
  std::string scratch;
  size_t index = 0;
  for (json_cursor member{document}; member.next(); ++index) {
    if (document.is_array())
      path += fmt::format("[{}]", index);
    else
      json_path::append_key(path, member.key().scalar_text(scratch));
    add_paths(member.value(), path, paths);
    path.resize(own_bytes);
  }
}

column list_paths(operands arguments, size_t rows) {
  column_builder lists{data_type::list_of(type_kind::text)};
  std::string path = "$";
  for (size_t row = 0; row < rows; ++row) {
    add_paths({arguments[0].is_null(row) ? "null" : arguments[0].text(row)}, path, lists.elements());
    lists.close_list();
  }
  return lists.finish();
}

expression bind_object(call_site& site) {
  if (site.size() % 2 != 0)
    throw query_error{error_category::invalid_input, "JSON_OBJECT needs a value for each key."}.hint(
        "Write it as JSON_OBJECT(KEY 'name' VALUE x, ...).");
  for (size_t position = 0; position < site.size(); position += 2) {
    if (is_null_literal(site[position]))
      site.refuse(position, "a key");
    site.convert(position, type_kind::text);
    site[position] = as_single_value(site[position]);
    convert_to_json(site, position + 1);
  }
  return site.finish(type_kind::json);
}

/// Of members with one key, the last counts.
class object_kernel final : public kernel {
public:
  column run(operands arguments, size_t rows) override {
    const bool keys_vary = has_varying_key(arguments);
    const std::vector<text_rows> texts(arguments.begin(), arguments.end());
    text_writer output{rows};
    for (size_t row = 0; row < rows; ++row) {
      if (row == 0 || keys_vary)
        read_keys(arguments, row);
      output.append('{');
      for (const auto& [prefix, position] : members_) {
        output.append(prefix);
        output.append(arguments[position].is_null(row) ? "null" : texts[position][row]);
      }
      output.append('}');
      output.end_row();
    }
    return output.finish();
  }

private:
  static bool has_varying_key(operands arguments) {
    for (size_t position = 0; position < arguments.size(); position += 2)
      if (!arguments[position].constant)
        return true;
    return false;
  }

  void read_keys(operands arguments, size_t row) {
    members_.clear();
    for (size_t position = 0; position < arguments.size(); position += 2) {
      if (arguments[position].is_null(row))
        throw query_error{error_category::invalid_input, "A key of JSON_OBJECT is NULL."}.hint(
            "Give it a name with COALESCE.");
      const std::string_view key = arguments[position].text(row);
      size_t later = position + 2;
      while (later < arguments.size() && arguments[later].text(row) != key)
        later += 2;
      if (later == arguments.size())
        members_.emplace_back((members_.empty() ? "" : ",") + json_quoted(key) + ":", position + 1);
    }
  }

  std::vector<std::pair<std::string, size_t>> members_; ///< What comes before a value, and its argument.
};

expression bind_merge(call_site& site) {
  site.expect_count(2, SIZE_MAX);
  for (size_t position = 0; position < site.size(); ++position) {
    if (site.type(position).kind() == type_kind::text)
      site[position] = site.call("PARSE_JSON", {as_single_value(site[position])});
    convert_to_json(site, position);
  }
  if (site.size() == 2)
    return site.finish(type_kind::json);
  expression merged = site[0];
  for (size_t position = 1; position < site.size(); ++position)
    merged = site.call(site.name(), {merged, site[position]});
  return merged;
}

/// Finds an object's members by key. Those of a large one are indexed, so that merging is not quadratic.
class member_finder {
public:
  explicit member_finder(json_view object) : object_{object} {
    constexpr size_t most_scanned_bytes = 512;
    for (json_cursor member{object}; object.text.size() > most_scanned_bytes && member.next();)
      index_.emplace(member.key().text, member.value());
  }

  /// Empty if there is none.
  json_view find(json_view key) const {
    if (index_.empty())
      return first_json_value(object_.member(key.text).text);
    const auto found = index_.find(key.text);
    return found == index_.end() ? json_view{} : found->second;
  }

private:
  json_view object_;
  boost::unordered_flat_map<std::string_view, json_view, text_hash> index_;
};

void merge(text_writer& output, json_view left, json_view right) {
  if (left.is_array() && right.is_array()) {
    output.append(left.text.substr(0, left.text.size() - 1));
    output.append(left.text == "[]" || right.text == "[]" ? "" : ",");
    output.append(right.text.substr(1));
    return;
  }
  if (!left.is_object() || !right.is_object()) {
    output.append(right.text);
    return;
  }
  const member_finder in_left{left};
  const member_finder in_right{right};
  char separator = '{';
  const auto start_member = [&](json_view key) {
    output.append(std::exchange(separator, ','));
    output.append(key.text);
    output.append(':');
  };
  for (json_cursor member{left}; member.next();) {
    start_member(member.key());
    if (const json_view other = in_right.find(member.key()); other.text.empty())
      output.append(member.value().text);
    else
      merge(output, member.value(), other);
  }
  for (json_cursor member{right}; member.next();) {
    if (in_left.find(member.key()).text.empty()) {
      start_member(member.key());
      output.append(member.value().text);
    }
  }
  output.append(separator == '{' ? "{}" : "}");
}

template <bool Refuses>
void parse(text_writer& output, std::string_view text) {
  thread_local std::string compact;
  compact.clear();
  const bool is_json = append_compact_json(compact, text);
  if (!is_json && Refuses)
    throw query_error{error_category::invalid_input, "[{}] is not JSON.", quotable_part(text)}.hint(
        "TRY_PARSE_JSON gives NULL instead.");
  if (!is_json || json_view{compact}.is_null())
    output.set_null();
  else
    output.append(compact);
}

expression bind_to_json_string(call_site& site) {
  site.expect_count(1);
  convert_to_json(site, 0);
  return site.finish(type_kind::text);
}

} // namespace

void add_json_functions(function_registry& functions) {
  constexpr function_cost costly = function_cost::costly;
  const lift_options parsing{.cost = costly, .result = type_kind::json};
  functions.start_family("JSON");
  functions.add({"JSON_VALUE(json, path [RETURNING type])",
                 "The scalar at a path, as VARCHAR by default; NULL for an object, or an array that `type` "
                 "does not ask for. "
                 "A boolean is 1 or 0. A path is `$` and steps such as `.key`, `['key']`, `[0]` and `[-1]`.",
                 "JSON_VALUE(PARSE_JSON('{\"a\": [5, 7]}'), '$.a[1]' RETURNING BIGINT)", "7"},
                {bind_value, make_kernel<json_value_kernel>, costly});
  functions.add({"JSON_QUERY(json, path)",
                 "The JSON at a path. Any other type passes for JSON, here and below.",
                 "JSON_QUERY(PARSE_JSON('{\"a\": [5, 7]}'), '$.a')", "'[5,7]'"},
                {bind_with_path<type_kind::json, false>, make_kernel<lifted_kernel<query>>, costly});
  functions.add({"JSON_QUERY_ARRAY(json, path)",
                 "The same as an array of JSON, for UNNEST. What is not an array becomes an array of one.",
                 "JSON_QUERY_ARRAY(PARSE_JSON('{\"a\": [5, {}]}'), '$.a')", "[5, {}]"},
                {bind_query_array});
  functions.add({"JSON_KEYS(json, path)", "The keys of the object at a path, or the offsets of the array.",
                 "JSON_KEYS(PARSE_JSON('{\"a\": 1, \"b\": 2}'), '$')", "['a', 'b']"},
                {bind_with_path<type_kind::text, true>, make_kernel<keys_kernel>, costly});
  functions.add({"JSON_PATHS(json)", "The path of each scalar, and of each array of scalars.",
                 "JSON_PATHS(PARSE_JSON('{\"a\": {\"b\": 1}, \"c\": [1, 2]}'))", "['$.a.b', '$.c']"},
                {bind_paths, make_kernel<plain_kernel<list_paths>>, costly});
  functions.add({"JSON_OBJECT(KEY key VALUE x, ...)",
                 "An object. Also written `JSON_OBJECT(key: x, ...)`. As in Druid, a boolean becomes 1 or 0, "
                 "and a time epoch milliseconds.",
                 "JSON_OBJECT(KEY 'a' VALUE ARRAY[1, 2])", "'{\"a\":[1,2]}'"},
                {bind_object, make_kernel<object_kernel>});
  functions.add(
      {"JSON_MERGE(json, other, ...)",
       "Merges objects at every depth and joins arrays; otherwise the rightmost wins. Text is parsed first.",
       "JSON_MERGE('{\"a\": 1, \"b\": 2}', '{\"b\": 3}')", "'{\"a\":1,\"b\":3}'"},
      {bind_merge, make_kernel<lifted_kernel<merge>>, costly});
  functions.add({"PARSE_JSON(text)", "The JSON that it spells. Other text is an error.",
                 "PARSE_JSON('[1, true]')", "'[1,true]'"},
                lift<parse<true>>(parsing));
  functions.add(
      {"TRY_PARSE_JSON(text)", "The JSON that it spells, or NULL.", "TRY_PARSE_JSON('{oops}')", "NULL"},
      lift<parse<false>>(parsing));
  functions.add({"TO_JSON_STRING(json)", "Its compact text.", "TO_JSON_STRING('hi')", "'\"hi\"'"},
                {bind_to_json_string, make_kernel<plain_kernel<first_operand>>});
}

} // namespace volley
