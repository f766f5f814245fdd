#include "sql/ingestion/message_shaping.hpp"

#include "runtime/base/error.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/results/result_frames.hpp"
#include "sql/ingestion/ingestion_spec.hpp"

#include <algorithm>
#include <numeric>

namespace volley::native {
namespace {

translated_spec query_over(json task, std::string lines) {
  json spec = task.at("spec");
  json input = spec.at("ioConfig");
  input.set("inputSource", json::object{{"type", "inline"}, {"data", std::move(lines)}});
  return translate_selection(task.set("spec", spec.set("ioConfig", std::move(input))), {});
}

sql_request request_to_shape(std::string sql) {
  return {.text = std::move(sql),
          .context = {{"timeout", int64_t{0}}, {"useCache", int64_t{0}}},
          .result_format = std::string{frames_format}};
}

class message_shaper {
public:
  message_shaper(const json& task, std::span<const std::string_view> messages, const query_runner& run)
      : task_{task}, messages_{messages}, run_{run} {}

  parsed_messages shape() && {
    std::vector<size_t> places(messages_.size());
    std::iota(places.begin(), places.end(), 0);
    if (std::optional<parsed_messages> whole = shape_or_reject(places))
      return std::move(*whole);
    std::erase_if(places, [this](size_t place) { return rejections_.contains(place); });
    parsed_messages rest = shape(places);
    rest.rejections = std::move(rejections_);
    return rest;
  }

private:
  /// If the messages fail together, it halves them until it has found those that fail alone.
  std::optional<parsed_messages> shape_or_reject(std::span<const size_t> places) {
    try {
      return shape(places);
    } catch (const query_error& error) {
      if (error.category() != error_category::invalid_input)
        throw;
      if (places.size() == 1) {
        rejections_.emplace(places.front(), error.message());
        return std::nullopt;
      }
    }
    shape_or_reject(places.first(places.size() / 2));
    shape_or_reject(places.subspan(places.size() / 2));
    return std::nullopt;
  }

  parsed_messages shape(std::span<const size_t> places) const {
    if (places.empty())
      return {};
    std::string lines;
    for (const size_t place : places) {
      if (!is_object_line(messages_[place]) || !is_valid_utf8(messages_[place]))
        throw query_error{error_category::invalid_input, "It is not a JSON object in UTF-8 on one line."};
      lines.append(messages_[place]).push_back('\n');
    }
    translated_spec query = query_over(task_, std::move(lines));
    parsed_messages shaped = run_(request_to_shape(std::move(query.sql)));
    if (shaped.rows.rows > 0 && std::ranges::count(shaped.rows.columns.front().nulls(), 1) > 0)
      throw query_error{error_category::invalid_input, "It has no time that the timestampSpec can read."};
    for (const field& column : shaped.columns)
      if (!can_store_field(column.name))
        throw query_error{error_category::invalid_input, "A column cannot be named [{}].", column.name};
    shaped.unsorted_columns = std::move(query.unsorted_columns);
    return shaped;
  }

  const json& task_;
  std::span<const std::string_view> messages_;
  const query_runner& run_;
  std::map<size_t, std::string> rejections_;
};

} // namespace

parsed_messages shape_messages(const json& task, std::span<const std::string_view> messages,
                               const query_runner& run) {
  return message_shaper{task, messages, run}.shape();
}

void check_shaping(const json& task, const catalog_snapshot& tables) {
  constexpr uint64_t ample_memory_bytes = uint64_t{1} << 30U;
  const std::string sql = query_over(task, R"({"__time":0})").sql;
  try {
    compile_sql(request_to_shape(sql), {.catalog = &tables, .memory_bytes = ample_memory_bytes});
  } catch (const query_error& error) { // Its place is in SQL that the user never saw.
    throw query_error{error.category(), "{}", error.message()}.hint("{}", error.hint_text());
  }
}

} // namespace volley::native
