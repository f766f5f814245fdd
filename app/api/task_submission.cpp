#include "app/api/task_submission.hpp"

#include "app/api/metrics.hpp"
#include "app/api/routes.hpp"
#include "app/http/error_body.hpp"
#include "app/log/log.hpp"
#include "runtime/catalog/stored_result.hpp"

namespace volley {
namespace {

/// The engine records an ingestion by itself. A query is recorded here, on the engine's background thread.
class task_listener final : public query_listener, public std::enable_shared_from_this<task_listener> {
public:
  task_listener(engine& node, std::string sql, task_answer answer, std::shared_ptr<http_responder> responder)
      : node_{node}, task_{.sql = std::move(sql), .created_time = current_millis()},
        answer_{std::move(answer)}, responder_{std::move(responder)} {}

  void on_start(const query_start& start) override {
    task_.id = start.query_id;
    task_.table = start.target_table.value_or(query_task_table);
    is_query_ = !start.target_table;
    handle_ = start.handle;
    if (!is_query_)
      return reply(answer_(start));
    record([this, start] {
      result_layout layout{.columns = start.columns, .stringify_arrays = start.settings.stringify_arrays};
      layout.rows_per_page = start.settings.rows_per_file.value_or(layout.rows_per_page);
      layout.owner = responder_->user().name;
      recorder_.emplace(node_.tables(), task_, layout);
      reply(answer_(start));
    });
  }

  void on_rows(shared_array<char> piece, size_t /*rows*/) override {
    record([this, piece = std::move(piece)] {
      recorder_->append(piece.span());
      handle_.consumed();
    });
  }

  void on_end(uint64_t rows) override {
    if (!is_query_)
      return log_info(fmt::format("Task [{}] wrote [{}] rows to table [{}].", task_.id, rows, task_.table));
    record([this, rows] {
      recorder_->finish(rows);
      node_.look_after_tables();
    });
  }

  void on_error(const query_error& error) override {
    if (is_query_)
      record([error] { throw query_error{error}; });
    else
      tell_of(error);
  }

private:
  /// Once a step has failed, so has the task, and the later ones are left out.
  void record(std::function<void()> step) {
    node_.run_in_background([this, self = shared_from_this(), step = std::move(step)] {
      try {
        if (!has_failed_)
          step();
      } catch (...) {
        const query_error error = current_error();
        has_failed_ = true;
        handle_.cancel();
        tell_of(error);
        if (recorder_)
          recorder_->fail(error);
      }
    });
  }

  void tell_of(const query_error& error) {
    if (!has_replied_)
      reply(json_response(error_body(error).set("state", "FAILED"), http_status_of(error.category())));
    else
      log_warning(
          fmt::format("Task [{}] on table [{}] failed: {}", task_.id, task_.table, error_message(error)));
  }

  void reply(http_response response) {
    has_replied_ = true;
    responder_->reply(std::move(response));
  }

  engine& node_;
  task_record task_;
  task_answer answer_;
  std::shared_ptr<http_responder> responder_;
  bool has_replied_ = false;
  query_handle handle_;
  bool is_query_ = false;
  std::optional<result_recorder> recorder_;
  bool has_failed_ = false;
};

/// A query is its owner's, and an ingestion is every writer's.
bool may_see_task(engine& node, const http_user& user, const std::string& task_id) {
  if (user.role == access_role::admin)
    return true;
  const std::optional<result_layout> layout = find_result_layout(node.tables(), task_id);
  return layout ? layout->owner == user.name : user.role >= access_role::writer;
}

} // namespace

void submit_task(engine& node, sql_request request, task_answer answer,
                 std::shared_ptr<http_responder> responder, const std::string& task_id) {
  request.result_format = frames_format;
  request.context["taskId"] = task_id.empty() ? "query-" + make_unique_id() : task_id;
  request.context.try_emplace("timeout", int64_t{0});
  const http_user user = responder->user();
  auto listener =
      std::make_shared<task_listener>(node, request.text, std::move(answer), std::move(responder));
  node.submit(std::move(request), measured("task", std::move(listener)),
              user.role >= access_role::writer ? statements::all : statements::queries, requester_of(user));
}

task_record named_task(engine& node, const http_request& request) {
  const std::string& id = request.path_parameters.at("id");
  std::optional<task_record> task = node.find_task(id);
  if (!task || !may_see_task(node, request.user, id))
    throw query_error{error_category::not_found, "There is no task with the id [{}].", id};
  return std::move(*task);
}

bool stop_task(engine& node, const http_request& request) {
  const task_record task = named_task(node, request);
  if (task.state != task_state::running)
    return false;
  if (node.shut_down_task(task.id))
    return true;
  if (named_task(node, request).state == task_state::running)
    throw query_error{error_category::conflict, "Task [{}] is ending, or runs in another process.", task.id}
        .hint("Stop it there, with Ctrl-C or that server's shutdown call.");
  return false;
}

} // namespace volley
