#include "runtime/catalog/stored_result.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/frames/message.hpp"
#include "runtime/json/json.hpp"
#include "schema/plan.capnp.h"

namespace volley {
namespace {

std::string result_file_of(const std::string& task_id) {
  return task_id + "/result";
}

/// A line of JSON, then a `Result` message.
std::string stored_form_of(const result_layout& layout) {
  capnp::MallocMessageBuilder message;
  auto root = message.initRoot<schema::Result>();
  write_all(layout.columns, root.initColumns(layout.columns.size()));
  root.setStringifyArrays(layout.stringify_arrays);
  const shared_array<char> bytes = flatten_message(message.getSegmentsForOutput());
  const json head = json::object{{"rowsPerPage", layout.rows_per_page}, {"owner", layout.owner}};
  return fmt::format("{}\n{}", head.to_string(), std::string_view{bytes.data(), bytes.size()});
}

} // namespace

result_recorder::result_recorder(catalog& tables, const task_record& task, const result_layout& layout)
    : tables_{tables},
      outcome_{.task_id = task.id, .table = task.table, .folder = task.id, .may_have_strays = true} {
  tables_.begin_task(task,
                     {.folder = task.id, .kind = task_kind::query, .result_layout = stored_form_of(layout)});
}

void result_recorder::append(std::span<const char> piece) {
  constexpr uint64_t most_gigabytes = 5;
  bytes_ += piece.size();
  if (bytes_ > most_gigabytes * 1'000'000'000)
    throw query_error{error_category::invalid_input,
                      "The result passes the limit of {} GB for one that is stored.", most_gigabytes}
        .hint("Stream it from /druid/v2/sql, or export it.");
  if (!output_) {
    const std::string& storage_folder = tables_.storage().local_folder();
    make_folder(storage_folder + "/" + outcome_.folder);
    output_ = file::create(storage_folder + "/" + result_file_of(outcome_.task_id));
  }
  output_->append(piece);
}

void result_recorder::finish(uint64_t rows) {
  output_.reset();
  tables_.storage().store(outcome_.folder);
  outcome_.rows_exported = rows;
  tables_.publish(outcome_);
}

void result_recorder::fail(const query_error& error) {
  output_.reset();
  tables_.fail_task(outcome_, error);
  if (tables_.storage().is_remote())
    tables_.storage().abandon(outcome_.folder);
}

std::optional<result_layout> find_result_layout(catalog& tables, const std::string& task_id) {
  const std::string stored = tables.result_layout_of(task_id);
  if (stored.empty())
    return std::nullopt;
  const size_t line_end = stored.find('\n');
  const json head = json::parse(stored.substr(0, line_end));
  const buffer<char> aligned{std::span{stored}.subspan(line_end + 1)};
  const auto reader = open_message(aligned.span());
  const auto root = reader->getRoot<schema::Result>();
  return result_layout{read_all(root.getColumns()), root.getStringifyArrays(),
                       static_cast<uint64_t>(head.at("rowsPerPage").integer()), head.at("owner").text()};
}

std::optional<uint64_t> find_result_bytes(catalog& tables, const task_record& task) {
  if (task.rows_written == 0)
    return 0;
  const file_sizes stored = tables.storage().list(task.id);
  const auto found = stored.find(result_file_of(task.id));
  return found == stored.end() ? std::nullopt : std::optional{found->second};
}

frames_reader open_result(catalog& tables, const task_record& task) {
  const std::string name = result_file_of(task.id);
  if (task.rows_written == 0)
    return {{}, name};
  if (!find_result_bytes(tables, task))
    throw query_error{error_category::not_found, "The result of query [{}] is no longer kept.", task.id}.hint(
        "Results are erased after a day. Run the query again.");
  const auto held = tables.storage().fetch({&name, 1});
  const file input = file::open_for_reading(tables.storage().local_folder() + "/" + name);
  return {input.map(input.size_bytes()), input.path()};
}

} // namespace volley
