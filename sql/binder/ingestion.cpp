#include "sql/binder/ingestion.hpp"

#include "runtime/catalog/table_name.hpp"
#include "runtime/time/interval_lists.hpp"
#include "runtime/time/iso8601.hpp"
#include "runtime/time/period.hpp"
#include "sql/binder/expression_binder.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

using interval_list = std::vector<time_interval>;

constexpr time_interval all_time;

interval_list complement(interval_list intervals) {
  return subtract_intervals(all_time, merge_intervals(std::move(intervals)));
}

/// The times for which a condition on `__time` is true.
interval_list times_where(const expression& condition) {
  if (condition.is_call(op::negation))
    return complement(times_where(condition.arguments().front()));
  const bool is_conjunction = condition.is_call(op::all_of);
  interval_list found;
  if (is_conjunction || condition.is_call(op::any_of)) {
    for (const expression& operand : condition.arguments())
      std::ranges::copy(is_conjunction ? complement(times_where(operand)) : times_where(operand),
                        std::back_inserter(found));
    return is_conjunction ? complement(std::move(found)) : merge_intervals(std::move(found));
  }
  const std::optional<literal_comparison> comparison = as_literal_comparison(condition);
  if (!comparison || !comparison->subject.is_column() || !comparison->constant.is_integer())
    throw query_error{error_category::invalid_input,
                      "OVERWRITE WHERE can only compare [__time] with constants."}
        .hint("Write it like __time >= TIMESTAMP '2020-01-01' AND __time < TIMESTAMP '2020-01-02'.");
  const int64_t time = std::min(comparison->constant.integer(), all_time.end - 1);
  if (comparison->accepts_less)
    found.push_back({all_time.start, time});
  if (comparison->accepts_equal)
    found.push_back({time, time + 1});
  if (comparison->accepts_greater)
    found.push_back({time + 1, all_time.end});
  return merge_intervals(std::move(found));
}

void check_alignment(const time_interval& interval, const std::string& chunk_period) {
  const auto is_boundary = [&](int64_t time) {
    return time == all_time.start || time == all_time.end ||
           (!chunk_period.empty() && time_buckets{period::of(chunk_period)}.floor(time) == time);
  };
  if (!is_boundary(interval.start) || !is_boundary(interval.end))
    throw query_error{
        error_category::invalid_input,
        "The interval [{}] of OVERWRITE WHERE does not fall on the bounds of PARTITIONED BY [{}].",
        interval_string(interval), chunk_period.empty() ? "ALL" : chunk_period}
        .hint("Compare with >= and <, at the starts of time chunks in UTC, or partition more finely.");
}

interval_list bind_replaced(query_binder& queries, const syntax::ingestion& written) {
  if (!written.overwrite_where)
    return {all_time};
  const std::vector<named_column> columns{
      {.name = time_column, .column = queries.ids().make(type_kind::timestamp, time_column)}};
  const scope names{columns};
  prerequisites beneath;
  const syntax::expression& condition = *written.overwrite_where;
  return syntax::placing_errors(condition.span, [&] {
    const expression bound =
        expression_binder{queries, {"OVERWRITE WHERE", names, beneath}}.bind_condition(condition);
    interval_list intervals = times_where(bound);
    if (intervals.empty() || !beneath.empty())
      throw query_error{error_category::invalid_input, "OVERWRITE WHERE names no range of time."}.hint(
          "Check that each range starts before it ends.");
    for (const time_interval& interval : intervals)
      check_alignment(interval, written.chunk_period);
    return intervals;
  });
}

void check_chunk_period(const syntax::ingestion& written) {
  constexpr std::array<std::string_view, 13> periods{
      "PT1S", "PT1M", "PT5M", "PT10M", "PT15M", "PT30M", "PT1H", "PT6H", "P1D", "P1W", "P1M", "P3M", "P1Y"};
  if (!written.chunk_period.empty() && std::ranges::find(periods, written.chunk_period) == periods.end())
    throw invalid(written.period_span, "A time chunk cannot last [{}].", written.chunk_period)
        .hint("Use ALL, YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, 'PT6H', 'PT30M', 'PT15M', "
              "'PT10M' "
              "or 'PT5M'.");
}

void check_column_names(const syntax::ingestion& written, const relation& body) {
  std::set<std::string_view> seen;
  for (const named_column& column : body.columns) {
    if (!can_name_column(column.name))
      throw invalid(written.span, "Column {} of the query has no name.", seen.size() + 1)
          .hint("Give every expression an alias with AS.");
    if (!seen.insert(column.name).second)
      throw invalid(written.span, "The query has two columns named [{}].", column.name)
          .hint("Drop one, or give it another alias.");
  }
}

/// As in Druid, only `__time` is stored as a time, and a boolean is stored as a number.
data_type stored_type(const data_type& type) {
  if (type.kind() == type_kind::list)
    return data_type::list_of(stored_type(type.element()));
  if (type.kind() == type_kind::null)
    return type_kind::text;
  if (type.kind() == type_kind::decimal)
    return type_kind::float64;
  if (type.kind() == type_kind::structure)
    return type_kind::json;
  return type.physical_layout() == layout::integers ? data_type{type_kind::bigint} : type;
}

class ingestion_binder {
public:
  ingestion_binder(query_binder& queries, const syntax::ingestion& written, const relation& body,
                   const catalog_snapshot& catalog)
      : queries_{queries}, written_{written}, body_{body}, existing_{catalog.find_table(written.table)} {}

  logical_query bind() {
    syntax::placing_errors(written_.span, [this] { check_table_name(written_.table); });
    check_chunk_period(written_);
    check_column_names(written_, body_);
    ingestion_target target{.table = written_.table, .chunk_period = written_.chunk_period};
    if (written_.replaces)
      target.replaced = bind_replaced(queries_, written_);

    prerequisites beneath;
    const expression_list clustered_by = bind_clustering(beneath);
    projection stored{beneath.apply(body_.rows, queries_.ids()), queries_.ids()};
    std::vector<output_column> outputs{{time_column, stored.add(time_of_row(), time_column).id}};
    for (const named_column& column : body_.columns)
      if (column.name != time_column)
        outputs.push_back({column.name, stored.add(stored_value(column), column.name).id});
    for (const expression& key : clustered_by)
      target.clustered_by.push_back(stored.share(key).id);
    return {stored.finish(), std::move(outputs), std::move(target), queries_.ids()};
  }

private:
  expression time_of_row() const {
    const auto found = std::ranges::find(body_.columns, time_column, &named_column::name);
    if (found == body_.columns.end()) {
      if (!written_.chunk_period.empty())
        throw invalid(written_.period_span, "Partitioning by time needs a column named [__time].")
            .hint("Select one, such as TIME_PARSE(created) AS __time, or write PARTITIONED BY ALL.");
      return expression::literal(0, type_kind::timestamp);
    }
    const data_type& type = found->column.type;
    if (!type.is_temporal() && !type.is_integral())
      throw invalid(written_.span, "Column [__time] must be a TIMESTAMP, but is {}.", type.sql_name())
          .hint("Convert it with TIME_PARSE or MILLIS_TO_TIMESTAMP.");
    return make_cast(found->column.reference(), type_kind::timestamp, queries_.calls());
  }

  expression stored_value(const named_column& column) const {
    data_type type = stored_type(column.column.type);
    if (queries_.settings().arrays_as_multi_value && type.kind() == type_kind::list) {
      if (type.element().kind() != type_kind::text)
        throw invalid(written_.span, "Column [{}] is an array, but not of texts.", column.name)
            .hint("Set [arrayIngestMode] to [array].");
      type = data_type::multi_value();
    }
    const table_column* before = existing_ ? existing_->find_column(column.name) : nullptr;
    if (before != nullptr && column.column.type.kind() == type_kind::null)
      type = before->type;
    if (before != nullptr)
      check_kind_of_list(column.name, before->type, type);
    return make_cast(column.column.reference(), type, queries_.calls());
  }

  void check_kind_of_list(const std::string& name, const data_type& before, const data_type& after) const {
    const data_type texts = data_type::list_of(type_kind::text);
    const bool mixes = (before == texts && after.kind() == type_kind::text) ||
                       (after == texts && before.kind() == type_kind::text);
    const std::vector<std::string>& unverified = queries_.settings().unverified_columns;
    if (mixes && std::ranges::find(unverified, name) == unverified.end())
      throw invalid(written_.span, "Column [{}] is {} in the table, but {} in the query.", name,
                    before.sql_name(), after.sql_name())
          .hint("Convert it with {}, or name it in the setting [skipTypeVerification].",
                after == texts ? "ARRAY_TO_MV" : "MV_TO_ARRAY");
  }

  expression_list bind_clustering(prerequisites& beneath) const {
    const scope names{body_.columns};
    expression_binder binder{queries_, {"CLUSTERED BY", names, beneath}};
    expression_list keys;
    for (const syntax::expression& key : written_.clustered_by) {
      if (key.kind != syntax::form::literal || !key.type.is_integral())
        keys.push_back(binder.bind(key));
      else if (const int64_t ordinal = key.constant.integer();
               ordinal >= 1 && ordinal <= std::ssize(body_.columns))
        keys.push_back(body_.columns[ordinal - 1].column.reference());
      else
        throw invalid(key.span, "There is no column {} in the query.", ordinal).hint("Columns count from 1.");
    }
    return keys;
  }

  query_binder& queries_;
  const syntax::ingestion& written_;
  const relation& body_;
  std::shared_ptr<const table> existing_;
};

} // namespace

logical_query bind_ingestion(query_binder& queries, const syntax::ingestion& written, const relation& body,
                             const catalog_snapshot& catalog) {
  return ingestion_binder{queries, written, body, catalog}.bind();
}

logical_query bind_export(query_binder& queries, const syntax::ingestion& written, const relation& body,
                          const planning_environment& environment) {
  check_column_names(written, body);
  const export_format format = written.export_format == "CSV" ? export_format::csv : export_format::parquet;
  logical_query query{
      .root = body.rows, .target = ingestion_target{.table = written.table}, .ids = queries.ids()};
  query.target->exported = syntax::placing_errors(written.span, [&] {
    return resolve_export(written.table, format, environment.files, environment.segment_folder);
  });
  for (const named_column& named : body.columns)
    query.outputs.push_back({named.name, named.column.id});
  return query;
}

logical_query bind_drop(query_binder& queries, const syntax::statement& written,
                        const catalog_snapshot& catalog) {
  const std::string& name = written.target.table;
  if (!written.if_exists && !catalog.find_table(name))
    refuse_name(invalid(written.target.span, "There is no table [{}].", name), name, catalog.table_names(),
                "DROP TABLE IF EXISTS does not mind.");
  syntax::ingestion everything = written.target;
  everything.replaces = true;
  const plan nothing = no_rows({queries.ids().make(type_kind::timestamp, time_column)});
  return bind_ingestion(queries, everything, relation_of(nothing), catalog);
}

} // namespace volley::binding
