#include "sql/ingestion/sql_term.hpp"

#include "runtime/base/error.hpp"
#include "sql/parser/quoting.hpp"

namespace volley::native {
namespace {

sql_term from_json(const sql_term& term, const data_type& wanted) {
  const data_type returned = wanted == type_kind::text ? data_type::list_of(type_kind::text) : wanted;
  return {fmt::format("JSON_VALUE({}, '$' RETURNING {})", term.text, returned.sql_name()), returned};
}

} // namespace

sql_term text_term(std::string_view text) {
  return {quoted_text(text), type_kind::text};
}

sql_term literal_term(const json& constant) {
  if (constant.is_null())
    return {};
  if (constant.is_boolean())
    return {constant.boolean() ? "1" : "0", type_kind::bigint};
  if (constant.is_integer())
    return {fmt::format("CAST({} AS BIGINT)", constant.integer()), type_kind::bigint};
  if (constant.is_real())
    return {fmt::format("CAST('{}' AS DOUBLE)", constant.to_string()), type_kind::float64};
  return text_term(constant.text());
}

sql_term converted(const sql_term& term, const data_type& wanted) {
  const type_kind from = term.type.kind();
  const type_kind to = wanted.kind();
  if (term.type == wanted || (from == type_kind::text && to == type_kind::text))
    return term;
  if (to == type_kind::json)
    return {fmt::format("JSON_QUERY({}, '$')", term.text), wanted};
  if (to == type_kind::boolean && from == type_kind::text)
    return {fmt::format("(LOWER({}) = 'true')", term.text), wanted};
  if (to == type_kind::boolean)
    return {fmt::format("({} > 0)", converted(term, type_kind::float64).text), wanted};
  if (to == type_kind::timestamp)
    return {fmt::format("MILLIS_TO_TIMESTAMP({})", converted(term, type_kind::bigint).text), wanted};
  if (from == type_kind::json)
    return converted(from_json(term, wanted), wanted);
  if (from == type_kind::boolean)
    return converted({fmt::format("CAST({} AS BIGINT)", term.text), type_kind::bigint}, wanted);
  if (term.type.is_temporal())
    return converted({fmt::format("TIMESTAMP_TO_MILLIS({})", term.text), type_kind::bigint}, wanted);
  if (from == type_kind::list && to == type_kind::text)
    return {fmt::format("ARRAY_TO_MV({})", term.text), data_type::multi_value()};
  if (from == type_kind::text && to == type_kind::list)
    return converted({fmt::format("MV_TO_ARRAY({})", term.text), data_type::list_of(type_kind::text)},
                     wanted);
  return {fmt::format("CAST({} AS {})", term.text, wanted.sql_name()), wanted};
}

std::string time_from_text(const std::string& text) {
  return fmt::format("COALESCE(MILLIS_TO_TIMESTAMP(PARSE_LONG({0})), TIME_PARSE({0}))", text);
}

sql_term within_size_limit(sql_term term) {
  constexpr size_t most_bytes = size_t{4} << 20U;
  if (term.text.size() > most_bytes)
    throw query_error{error_category::invalid_input,
                      "An expression, with all that it names, is over {} bytes long.", most_bytes};
  return term;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string all;
  for (const std::string& part : parts)
    all.append(&part == parts.data() ? "" : separator).append(part);
  return all;
}

} // namespace volley::native
