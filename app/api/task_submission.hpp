#pragma once

#include "actors/engine.hpp"
#include "app/http/router.hpp"

namespace volley {

/// How a call tells its client that a task has been recorded.
using task_answer = std::function<http_response(const query_start& start)>;

/// Starts a statement that runs on by itself, and answers as soon as it has started or been refused. A
/// query's result is stored. It never blocks. Without a `task_id` it makes one up.
void submit_task(engine& node, sql_request request, task_answer answer,
                 std::shared_ptr<http_responder> responder, const std::string& task_id = {});

/// The task that the path's `{id}` names, if the request's user may see it.
task_record named_task(engine& node, const http_request& request);

/// Makes a task fail. False if it had already ended.
bool stop_task(engine& node, const http_request& request);

} // namespace volley
