#include "sql/ingestion/message_shaping.hpp"

#include "runtime/base/error.hpp"
#include "runtime/catalog/publication.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/results/result_frames.hpp"
#include "sql/ingestion/ingestion_spec.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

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

/// A field that no message has a value for comes as text. Stored so, it would clash with a column of arrays.
void drop_empty_text_columns(parsed_messages& shaped) {
  for (auto position = std::ssize(shaped.rows.columns) - 1; position > 0; --position) {
    if (shaped.columns[position].type.kind() != type_kind::text ||
        !std::cmp_equal(std::ranges::count(shaped.rows.columns[position].nulls(), 1), shaped.rows.rows))
      continue;
    shaped.columns.erase(shaped.columns.begin() + position);
    shaped.rows.columns.erase(shaped.rows.columns.begin() + position);
  }
}

class message_shaper {
public:
  message_shaper(const json& task, std::span<const std::string_view> messages, const table* existing,
                 const query_runner& run)
      : task_{task}, messages_{messages}, existing_{existing}, run_{run} {}

  parsed_messages shape() && {
    std::vector<size_t> places(messages_.size());
    std::iota(places.begin(), places.end(), 0);
    shape_or_reject(places);
    std::erase_if(places, [this](size_t place) { return rejections_.contains(place); });
    const auto is_alike = [this](const parsed_messages& piece) {
      return piece.columns == pieces_.front().columns;
    };
    parsed_messages whole = std::ranges::all_of(pieces_, is_alike) ? join_pieces() : shape(places);
    whole.rejections = std::move(rejections_);
    return whole;
  }

private:
  /// If the messages fail together, it halves them until each part succeeds or is one message.
  void shape_or_reject(std::span<const size_t> places) {
    try {
      if (parsed_messages piece = shape(places); piece.rows.rows > 0)
        pieces_.push_back(std::move(piece));
    } catch (const query_error& error) {
      if (error.category() != error_category::invalid_input)
        throw;
      if (places.size() == 1) {
        rejections_.emplace(places.front(), error.message());
        return;
      }
      shape_or_reject(places.first(places.size() / 2));
      shape_or_reject(places.subspan(places.size() / 2));
    }
  }

  /// Their rows are not rolled up with each other, which may be just what failed: a sum can overflow.
  parsed_messages join_pieces() const {
    if (pieces_.empty())
      return {};
    std::vector<batch> parts;
    std::ranges::transform(pieces_, std::back_inserter(parts), &parsed_messages::rows);
    parsed_messages whole = pieces_.front();
    whole.rows = concatenate(parts);
    return whole;
  }

  /// The commit would refuse the same, but for all messages and for ever.
  void check_fit(const field& added) const {
    const table_column* const known = existing_ == nullptr ? nullptr : existing_->find_column(added.name);
    if (known == nullptr || known->type.kind() == added.type.kind())
      return;
    for (const table_segment& kept : existing_->segments)
      if (const column_summary* const stored = kept.summary->find_column(added.name))
        check_column_type(existing_->name, added, stored->type);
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
    if (shaped.rows.rows == 0)
      return {};
    if (std::ranges::count(shaped.rows.columns.front().nulls(), 1) > 0)
      throw query_error{error_category::invalid_input, "It has no time that the timestampSpec can read."};
    drop_empty_text_columns(shaped);
    for (const field& added : shaped.columns) {
      if (!can_store_field(added.name))
        throw query_error{error_category::invalid_input, "A column cannot be named [{}].", added.name};
      check_fit(added);
    }
    shaped.unsorted_columns = std::move(query.unsorted_columns);
    return shaped;
  }

  const json& task_;
  std::span<const std::string_view> messages_;
  const table* existing_;
  const query_runner& run_;
  std::vector<parsed_messages> pieces_;
  std::map<size_t, std::string> rejections_;
};

} // namespace

parsed_messages shape_messages(const json& task, std::span<const std::string_view> messages,
                               const table* existing, const query_runner& run) {
  return message_shaper{task, messages, existing, run}.shape();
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
