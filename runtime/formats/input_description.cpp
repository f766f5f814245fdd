#include "runtime/formats/input_description.hpp"

#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"

namespace volley {
namespace {

json array_of(const std::vector<std::string>& texts) {
  return json::array(texts.begin(), texts.end());
}

void check_delimiters(const input_format& format) {
  const std::string_view reserved = format.has_quotes ? "\r\n\"" : "\r\n";
  if (format.delimiter.empty() || format.delimiter.find_first_of(reserved) != std::string::npos)
    throw query_error{error_category::invalid_input, "The delimiter cannot be {}.",
                      json_quoted(format.delimiter)};
  if (format.has_quotes && format.delimiter.size() > 1)
    throw query_error{error_category::invalid_input, "The delimiter of CSV must be one ASCII character."}
        .hint("Format [tsv] takes a delimiter of any length.");
  if (format.delimiter == format.list_delimiter)
    throw query_error{error_category::invalid_input, "The delimiter and the list delimiter must differ."};
}

input_format parse_delimited(const json& description, bool is_csv) {
  input_format format{.delimiter = description.text_or("delimiter", is_csv ? "," : "\t"),
                      .has_quotes = is_csv,
                      .list_delimiter = description.text_or("listDelimiter", "\x01"),
                      .skips_units = description.boolean_or("skipUnitsRow", false),
                      .trims_spaces = description.boolean_or("trimSpaces", false),
                      .skips_empty_rows = description.boolean_or("skipEmptyRows", false),
                      .quotes_nulls = description.boolean_or("quotedNulls", false),
                      .spelling = {.is_local = description.boolean_or("localNotation", false),
                                   .decimals = decimal_mark_named(description.text_or("decimalMark", ""))},
                      .comment = description.text_or("comment", ""),
                      .fields_column = description.text_or("fieldsColumn", ""),
                      .fills_empty = description.boolean_or("emptyAsText", false)};
  if (!format.fields_column.empty()) {
    format.columns = {format.fields_column};
  } else if (!description.boolean_or("findColumnsFromHeader",
                                     description.boolean_or("hasHeaderRow", false))) {
    format.columns = description.texts_of("columns");
    if (format.columns.empty())
      throw query_error{error_category::invalid_input, "The input format does not name the columns."}.hint(
          "Give [columns], or set [findColumnsFromHeader] to true.");
  }
  const int64_t skipped_lines = description.integer_or("skipHeaderRows", 0);
  if (skipped_lines < 0)
    throw query_error{error_category::invalid_input, "Field [skipHeaderRows] cannot be negative."};
  format.skipped_lines = static_cast<size_t>(skipped_lines);
  check_delimiters(format);
  return format;
}

fact_map parse_facts(const json& description) {
  fact_map facts;
  if (const json* const known = description.find("facts"))
    for (const auto& [name, told] : known->members())
      facts[name] = {.least = told.integer_or("least", INT64_MAX),
                     .greatest = told.integer_or("greatest", INT64_MIN),
                     .has_nulls = told.boolean_or("hasNulls", false),
                     .labels = told.texts_of("labels")};
  return facts;
}

json describe_facts(const fact_map& facts) {
  json::object described;
  for (const auto& [name, known] : facts) {
    json told = json::object{};
    if (known.least <= known.greatest)
      told.set("least", known.least).set("greatest", known.greatest).set("hasNulls", known.has_nulls);
    if (!known.labels.empty())
      told.set("labels", array_of(known.labels));
    described.push_back({name, std::move(told)});
  }
  return described;
}

void refuse_flattening(const json& description) {
  const json* const spec = description.find("flattenSpec");
  const json* const fields = spec != nullptr ? spec->find("fields") : nullptr;
  if (fields != nullptr && !fields->elements().empty())
    throw query_error{error_category::unsupported, "An input format cannot have a [flattenSpec]."}.hint(
        "Read the field as TYPE('COMPLEX<json>'), and take values from it with JSON_VALUE.");
}

} // namespace

input_format input_format::parse(std::string_view text) {
  const json description = json::parse(text, "The input format");
  const std::string type = description.text_or("type", "");
  refuse_flattening(description);
  input_format format;
  if (type == "csv" || type == "tsv")
    format = parse_delimited(description, type == "csv");
  else if (type == "json")
    format = {.kind = format_kind::json, .has_bare_keys = description.boolean_or("bareKeys", false)};
  else if (type == "parquet")
    format = {.kind = format_kind::parquet,
              .list_columns = description.texts_of("listColumns"),
              .facts = parse_facts(description)};
  else
    throw query_error{error_category::invalid_input, "Input format type [{}] is not supported.", type}.hint(
        "Use csv, tsv, json or parquet.");
  format.encoding = description.text_or("encoding", "");
  format.spelling.dates = date_order_named(description.text_or("dateOrder", ""));
  format.infers_times = description.boolean_or("inferTimes", true);
  format.infers_types = description.boolean_or("inferTypes", true);
  if (const json* const sampled = description.find("sampledKinds"))
    for (const auto& [name, kinds] : sampled->members())
      format.sampled_kinds.emplace(name, kinds.integer());
  return format;
}

std::string input_format::to_json() const {
  json description;
  const auto set_unless = [&](std::string_view name, const auto& member, const auto& usual) {
    if (member != usual)
      description.set(name, member);
  };
  if (kind == format_kind::json) {
    description.set("type", "json");
  } else if (kind == format_kind::parquet) {
    description.set("type", "parquet")
        .set("listColumns", array_of(list_columns))
        .set("facts", describe_facts(facts));
  } else {
    description.set("type", has_quotes ? "csv" : "tsv")
        .set("delimiter", delimiter)
        .set("listDelimiter", list_delimiter);
    if (columns.empty())
      description.set("findColumnsFromHeader", true);
    else
      description.set("columns", array_of(columns));
    set_unless("skipHeaderRows", skipped_lines, 0U);
    set_unless("skipUnitsRow", skips_units, false);
    set_unless("trimSpaces", trims_spaces, false);
    set_unless("skipEmptyRows", skips_empty_rows, false);
    set_unless("quotedNulls", quotes_nulls, false);
    set_unless("localNotation", spelling.is_local, false);
    set_unless("decimalMark", name_of(spelling.decimals), "");
    set_unless("fieldsColumn", fields_column, "");
    set_unless("comment", comment, "");
    set_unless("emptyAsText", fills_empty, false);
  }
  json::object sampled;
  for (const auto& [name, kinds] : sampled_kinds)
    sampled.push_back({name, kinds});
  set_unless("sampledKinds", sampled, json::object{});
  set_unless("bareKeys", has_bare_keys, false);
  set_unless("dateOrder", name_of(spelling.dates), "");
  set_unless("encoding", encoding, "");
  set_unless("inferTimes", infers_times, true);
  set_unless("inferTypes", infers_types, true);
  return description.to_string();
}

uint64_t listed_source::total_bytes() const {
  uint64_t total = 0;
  for (const input_file& file : files)
    total += file.size_bytes;
  return total;
}

listed_source listed_source::parse(std::string_view text) {
  const json description = json::parse(text, "The input source");
  listed_source source;
  if (description.text_or("type", "") == "inline") {
    const std::string& data = description.at("data").text();
    source.files.push_back({.path = "inline data", .size_bytes = data.size(), .inline_data = data});
    return source;
  }
  source.path_columns = description.texts_of("pathColumns");
  const json::array& details = description.at("details").elements();
  for (std::string& path : description.texts_of("files")) {
    const json& detail = details.at(source.files.size());
    source.files.push_back({.path = std::move(path),
                            .size_bytes = static_cast<uint64_t>(detail.at("bytes").integer()),
                            .folders = detail.texts_of("folders"),
                            .url = detail.text_or("url", "")});
  }
  return source;
}

std::string listed_source::to_json() const {
  json description;
  if (files.size() == 1 && files.front().inline_data)
    return description.set("type", "inline").set("data", *files.front().inline_data).to_string();
  json::array paths;
  json::array details;
  for (const input_file& each : files) {
    paths.emplace_back(each.path);
    details.emplace_back().set("bytes", each.size_bytes).set("folders", array_of(each.folders));
    if (!each.url.empty())
      details.back().set("url", each.url);
  }
  return description.set("type", "local")
      .set("files", std::move(paths))
      .set("details", std::move(details))
      .set("pathColumns", array_of(path_columns))
      .to_string();
}

query_error unreadable_input(std::string_view path, std::string_view place, std::string_view reason) {
  return query_error{error_category::invalid_input,
                     "Cannot read [{}]{}{}: {}",
                     path,
                     place.empty() ? "" : ", ",
                     place,
                     reason}
      .fault("CannotParseExternalData");
}

} // namespace volley
