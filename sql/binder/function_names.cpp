#include "sql/binder/function_names.hpp"

#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/functions/registry.hpp"
#include "sql/binder/relation.hpp"

#include <algorithm>
#include <array>

namespace volley::binding {
namespace {

struct foreign_function {
  std::string_view names; ///< With a space before and after each.
  std::string_view instead;
};

constexpr auto foreign_functions = std::to_array<foreign_function>({
    {" IFNULL ISNULL ", "COALESCE(x, fallback), or x IS NULL"},
    {" IF IIF DECODE ", "CASE WHEN condition THEN x ELSE y END"},
    {" COUNT_IF COUNTIF SUMIF ", "a filter, as in COUNT(*) FILTER (WHERE condition)"},
    {" GROUP_CONCAT ", "STRING_AGG(x, separator)"},
    {" COLLECT_LIST COLLECT_SET GROUPARRAY LIST ", "ARRAY_AGG([DISTINCT] x)"},
    {" ARG_MAX ARGMAX MAX_BY LAST ", "LATEST_BY(x, time)"},
    {" ARG_MIN ARGMIN MIN_BY FIRST ", "EARLIEST_BY(x, time)"},
    {" PERCENTILE QUANTILE QUANTILE_CONT ", "PERCENTILE_CONT(fraction) WITHIN GROUP (ORDER BY x)"},
    {" DATEDIFF DATE_DIFF AGE ", "TIMESTAMPDIFF(DAY, earlier, later)"},
    {" DATEADD DATE_ADD DATE_SUB ADD_MONTHS ", "TIMESTAMPADD(DAY, count, time)"},
    {" DATE_FORMAT STRFTIME FORMAT_DATE ", "TIME_FORMAT(time, 'yyyy-MM-dd')"},
    {" STR_TO_DATE STRPTIME DATE_PARSE ", "TIME_PARSE(text, 'yyyy-MM-dd')"},
    {" FROM_UNIXTIME ", "MILLIS_TO_TIMESTAMP(seconds * 1000)"},
    {" UNIX_TIMESTAMP TO_UNIXTIME ", "EXTRACT(EPOCH FROM time)"},
    {" DAYOFWEEK WEEKDAY ", "EXTRACT(DOW FROM time), where Monday is 1"},
    {" DATE ", "CAST(time AS DATE)"},
    {" GETDATE SYSDATE TODAY ", "CURRENT_TIMESTAMP or CURRENT_DATE"},
    {" LOG LOG2 ", "LN(x) or LOG10(x)"},
    {" POW ", "POWER(x, y)"},
    {" LEN ", "LENGTH(text)"},
    {" INSTR LOCATE CHARINDEX ", "STRPOS(text, part)"},
    {" SPLIT SPLIT_PART STRING_SPLIT ", "STRING_TO_ARRAY(text, pattern), and ARRAY_ORDINAL for one part"},
    {" CARDINALITY SIZE ", "ARRAY_LENGTH(array)"},
    {" JSON_EXTRACT JSON_EXTRACT_SCALAR GET_JSON_OBJECT ", "JSON_VALUE(document, '$.key') or JSON_QUERY"},
    {" UNNEST EXPLODE FLATTEN ARRAYJOIN ", "it in the FROM clause: FROM t, UNNEST(array) AS u (x)"},
});

/// An operator's usage does not start with its name.
template <class Registry>
void add_routines(const Registry& functions, bool aggregates, std::vector<routine>& routines) {
  for (const auto& family : functions.families())
    for (const auto& function : family.functions)
      if (const function_doc& doc = function.doc; doc.name.empty() || doc.usage == doc.name)
        for (const std::string_view name : doc.names())
          routines.push_back({std::string{name}, std::string{doc.usage}, aggregates});
}

} // namespace

std::vector<routine> list_routines() {
  std::vector<routine> routines;
  add_routines(scalar_functions(), false, routines);
  add_routines(aggregate_functions(), true, routines);
  for (std::string& name : window_function_names())
    routines.push_back({.name = std::move(name), .aggregates = true});
  return routines;
}

void refuse_function(const syntax::expression& call) {
  query_error error = invalid(call.span, "There is no function [{}].", call.text);
  for (const auto& [names, instead] : foreign_functions)
    if (names.find(" " + call.text + " ") != std::string_view::npos)
      throw error.hint("Write {}.", instead);
  std::vector<std::string> known;
  for (routine& next : list_routines())
    known.push_back(std::move(next.name));
  refuse_name(error, call.text, known, "INFORMATION_SCHEMA.ROUTINES lists the functions.");
}

} // namespace volley::binding
