#include "app/api/result_stream.hpp"
#include "app/api/routes.hpp"
#include "app/api/sql_call.hpp"
#include "app/http/error_body.hpp"
#include "sql/native_queries/native_query.hpp"
#include "sql/parser/syntax.hpp"

#include <algorithm>

namespace volley {
namespace {

enum class native_shape : uint8_t {
  object_for_each_time, ///< `{"timestamp":…,"result":{…}}`
  list_for_each_time,   ///< `{"timestamp":…,"result":[{…},…]}`
  events,               ///< `{"version":"v1","timestamp":…,"event":{…}}`
  batches,              ///< `{"columns":[…],"events":[…]}`
  whole_answer,         ///< The one cell holds the whole array.
};

native_shape shape_of(const std::string& query_type) {
  if (query_type == "topN" || query_type == "search")
    return native_shape::list_for_each_time;
  if (query_type == "scan" || query_type == "segmentMetadata")
    return query_type == "scan" ? native_shape::batches : native_shape::whole_answer;
  return query_type == "groupBy" ? native_shape::events : native_shape::object_for_each_time;
}

/// Puts the wrapping of a native answer around rows that come as lines of JSON, without parsing them.
class native_body final : public result_body {
public:
  explicit native_body(const json& query)
      : shape_{shape_of(query.at("queryType").text())},
        batch_rows_{query.integer_or("batchSize", usual_batch_rows)},
        scan_format_{shape_ == native_shape::batches ? query.text_or("resultFormat", "list") : "list"} {
    if (scan_format_ != "list" && scan_format_ != "compactedList")
      throw query_error{error_category::invalid_input, "[resultFormat] cannot be [{}].", scan_format_}.hint(
          "Use list or compactedList.");
  }

  const char* row_format() const {
    return scan_format_ == "list" && shape_ != native_shape::whole_answer ? "nativeObjects" : "nativeArrays";
  }

  http_response open(const query_start& start) override {
    constexpr size_t longest_id = 1024;
    json::array names;
    for (const field& column : start.columns)
      names.emplace_back(column.name);
    batch_opening_ = fmt::format(R"({{"segmentId":null,"columns":{},"events":[)", json{names}.to_string());
    return {.headers = {{"Content-Type", "application/json"},
                        {"X-Druid-Query-Id", start.sql_query_id.substr(0, longest_id)},
                        {"X-Druid-Response-Context", "{}"}},
            .body = "["};
  }

  shared_array<char> trim(const shared_array<char>& piece) override {
    for (std::string_view rest{piece.data(), piece.size()}; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      add_row(line);
    }
    return std::exchange(output_, {}).share();
  }

  std::string closing() const override { return rows_in_list_ > 0 ? "]}]\n" : "]\n"; }

  std::variant<http_response, std::string> failure(const query_error& error) const override {
    return error_response(error);
  }

private:
  static constexpr int64_t usual_batch_rows = 20'480;

  template <class... Texts>
  void put(const Texts&... texts) {
    (output_.append(std::string_view{texts}), ...);
  }

  void start_element() {
    put(std::exchange(rows_in_list_, 0) > 0 ? "]}" : "", std::exchange(has_elements_, true) ? "," : "");
  }

  void add_row(std::string_view line) {
    if (shape_ == native_shape::whole_answer) {
      put(line.substr(2, line.size() - 4));
    } else if (shape_ == native_shape::batches) {
      if (rows_in_list_ == 0 || rows_in_list_ >= batch_rows_) {
        start_element();
        put(batch_opening_);
      }
      put(rows_in_list_++ > 0 ? "," : "", line);
    } else { // The first member is the time, which holds no comma.
      const size_t end = line.find_first_of(",}");
      add_timed_row(line.substr(1, end - 1), line.substr(line[end] == ',' ? end + 1 : end));
    }
  }

  /// `values` are the other members, and the closing brace.
  void add_timed_row(std::string_view time, std::string_view values) {
    if (shape_ != native_shape::list_for_each_time) {
      const bool is_event = shape_ == native_shape::events;
      start_element();
      put(is_event ? R"({"version":"v1",)" : "{", time, is_event ? R"(,"event":{)" : R"(,"result":{)", values,
          "}");
      return;
    }
    if (time != listed_time_) {
      start_element();
      put("{", listed_time_ = time, R"(,"result":[)");
    }
    put(rows_in_list_++ > 0 ? ",{" : "{", values);
  }

  native_shape shape_;
  int64_t batch_rows_;
  std::string scan_format_;
  std::string batch_opening_;
  buffer<char> output_;
  bool has_elements_ = false;
  int64_t rows_in_list_ = 0; ///< Of the list that is still open.
  std::string listed_time_;
};

void run_native_query(engine& node, const http_request& request,
                      const std::shared_ptr<http_responder>& responder) {
  const json query = request.json_body();
  auto body = std::make_unique<native_body>(query);
  sql_request call{.text = request.body, .context = read_context(query), .result_format = body->row_format()};
  call.context[syntax::dialect_key] = native::query_dialect;
  if (const auto id = call.context.find("queryId"); id != call.context.end())
    call.context["sqlQueryId"] = id->second;
  stream_result(node, "native", std::move(call), std::move(body), responder);
}

} // namespace

void add_native_routes(router& routes, engine& node) {
  routes.add("POST", "/druid/v2", access_role::reader,
             streaming_handler{std::bind_front(run_native_query, std::ref(node))});
}

} // namespace volley
