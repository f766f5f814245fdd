#include "actors/query/result_listeners.hpp"

#include "actors/report_json.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/results/result_envelope.hpp"
#include "runtime/results/result_format.hpp"
#include "runtime/results/result_frames.hpp"

#include <fmt/ranges.h>

namespace volley {
namespace {

class cache_filler final : public query_listener {
public:
  cache_filler(std::shared_ptr<query_listener> client, result_cache& cache, std::string key)
      : client_{std::move(client)}, cache_{cache}, key_{std::move(key)} {}

  void on_start(const query_start& start) override { client_->on_start(start); }

  void on_rows(shared_array<char> text, size_t rows) override {
    if (text_ && cache_.takes(key_.size() + text_->size() + text.size()))
      text_->append(text.data(), text.size());
    else
      text_.reset();
    client_->on_rows(std::move(text), rows);
  }

  void on_end(uint64_t rows) override {
    if (text_)
      cache_.store(std::move(key_), {.text = std::move(*text_), .rows = rows});
    client_->on_end(rows);
  }

  void on_error(const query_error& error) override { client_->on_error(error); }

private:
  std::shared_ptr<query_listener> client_;
  result_cache& cache_;
  std::string key_;
  std::optional<std::string> text_{std::in_place}; ///< None once it is too large.
};

buffer<char> format_rows(const std::string& format, const std::vector<field>& columns,
                         const std::vector<value::list>& rows) {
  batch cells{.rows = rows.size()};
  for (size_t position = 0; position < columns.size(); ++position) {
    column_builder values{columns[position].type};
    for (const value::list& row : rows)
      values.add_value(row.at(position));
    cells.columns.push_back(values.finish());
  }
  buffer<char> text;
  make_result_writer({.format = format, .columns = columns})->append(cells, text);
  return text;
}

/// Takes the query's own rows as fast as they come, and gives the client others at the end.
class report_giver : public query_listener {
public:
  report_giver(std::shared_ptr<query_listener> client, report_request wanted, std::vector<field> columns)
      : client_{std::move(client)}, wanted_{std::move(wanted)}, columns_{std::move(columns)} {}

  void on_start(const query_start& start) final {
    start_ = start;
    query_start changed = start;
    changed.columns = columns_;
    client_->on_start(changed);
  }

  void on_rows(shared_array<char> text, size_t /*rows*/) final {
    take(text.span());
    start_.handle.consumed();
  }

  void on_end(uint64_t /*rows*/) final {
    try {
      auto [text, rows] = answer();
      client_->on_rows(text.share(), rows);
      client_->on_end(rows);
    } catch (...) { // The controller has ended, so nobody else would tell the client.
      client_->on_error(current_error());
    }
  }

  void on_error(const query_error& error) final { client_->on_error(error); }

protected:
  const report_request& wanted() const { return wanted_; }
  const std::vector<field>& columns() const { return columns_; }
  const std::vector<field>& columns_of_query() const { return start_.columns; }

private:
  virtual void take(std::span<const char> text) = 0;
  /// The formatted rows, and their number.
  virtual std::pair<buffer<char>, size_t> answer() const = 0;

  std::shared_ptr<query_listener> client_;
  report_request wanted_;
  std::vector<field> columns_;
  query_start start_;
};

class stage_row_giver final : public report_giver {
public:
  stage_row_giver(std::shared_ptr<query_listener> client, report_request wanted)
      : report_giver{std::move(client),
                     std::move(wanted),
                     {{"STAGE", type_kind::bigint},
                      {"INPUTS", type_kind::text},
                      {"WORKERS", type_kind::bigint},
                      {"PARTITIONS", type_kind::bigint},
                      {"START_MS", type_kind::bigint},
                      {"MS", type_kind::bigint},
                      {"ROWS_IN", type_kind::bigint},
                      {"ROWS_OUT", type_kind::bigint},
                      {"BYTES_OUT", type_kind::bigint},
                      {"BYTES_SENT", type_kind::bigint},
                      {"BYTES_SPILLED", type_kind::bigint},
                      {"WORK", type_kind::text}}} {}

private:
  void take(std::span<const char> /*text*/) override {}

  std::pair<buffer<char>, size_t> answer() const override {
    const auto count = [](uint64_t number) { return value{static_cast<int64_t>(number)}; };
    const auto between = [](std::optional<int64_t> start, std::optional<int64_t> end) {
      return start && end ? value{*end - *start} : value{};
    };
    const query_report& report = wanted().report;
    std::vector<value::list> rows;
    for (const stage_report& stage : report.stages)
      rows.push_back({count(rows.size()), fmt::format("{}", fmt::join(stage.inputs, ",")),
                      count(stage.workers), count(stage.partitions),
                      between(report.start_time, stage.start_time), between(stage.start_time, stage.end_time),
                      count(stage.rows_read), count(stage.rows_written), count(stage.bytes_written),
                      count(stage.bytes_sent_away), count(stage.bytes_spilled), stage.description});
    return {format_rows(wanted().result_format, columns(), rows), rows.size()};
  }
};

class full_report_giver final : public report_giver {
public:
  full_report_giver(std::shared_ptr<query_listener> client, report_request wanted)
      : report_giver{std::move(client), std::move(wanted), {{"fullReport", type_kind::json}}} {}

private:
  void take(std::span<const char> text) override {
    if (rows_.size() + text.size() > wanted().most_bytes)
      throw query_error{error_category::invalid_input, "The report would have more than [{}] bytes.",
                        wanted().most_bytes}
          .hint(
              "Add a LIMIT, leave out [fullReport], or raise druid.msq.dart.controller.maxQueryReportSize.");
    rows_.append(text);
  }

  std::pair<buffer<char>, size_t> answer() const override {
    buffer<char> text;
    if (wanted().result_format == frames_format || result_format::named(wanted().result_format).is_csv) {
      append_report(text);
      const std::string cell{text.begin(), text.end()};
      return {format_rows(wanted().result_format, {{columns().front().name, type_kind::text}}, {{cell}}), 1};
    }
    // Unlike other JSON cells, this one is an object and not a text that holds one.
    const result_format format = result_format::named(wanted().result_format);
    text.append(format.row_opening() + (format.has_keys ? json_quoted(columns().front().name) + ":" : ""));
    append_report(text);
    text.append(format.row_closing());
    return {std::move(text), 1};
  }

  /// The rows are JSON already, so they go into the report's last array as they are.
  void append_report(buffer<char>& output) const {
    json::array signature;
    json::array sql_types;
    for (const field& each : columns_of_query()) {
      signature.emplace_back(json::object{{"name", each.name}, {"type", native_type_name(each.type)}});
      sql_types.emplace_back(result_sql_type_name(each.type));
    }
    const json results =
        json::object{{"signature", signature}, {"sqlTypeNames", sql_types}, {"results", json::array{}}};
    const std::string report = multi_stage_report(wanted().report, {}, results).to_string();
    const size_t rows_place = report.rfind(']');
    output.append(std::span{report}.first(rows_place));
    if (!rows_.empty())
      output.append(rows_.span().subspan(1)); // Every row starts with a comma.
    output.append(std::span{report}.subspan(rows_place));
  }

  buffer<char> rows_;
};

} // namespace

std::shared_ptr<query_listener> filling_cache(std::shared_ptr<query_listener> client, result_cache& cache,
                                              std::string key) {
  return std::make_shared<cache_filler>(std::move(client), cache, std::move(key));
}

std::shared_ptr<query_listener> giving_stage_rows(std::shared_ptr<query_listener> client,
                                                  report_request wanted) {
  return std::make_shared<stage_row_giver>(std::move(client), std::move(wanted));
}

std::shared_ptr<query_listener> giving_full_report(std::shared_ptr<query_listener> client,
                                                   report_request wanted) {
  return std::make_shared<full_report_giver>(std::move(client), std::move(wanted));
}

} // namespace volley
