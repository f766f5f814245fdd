#pragma once

#include "actors/engine.hpp"
#include "app/http/router.hpp"
#include "runtime/catalog/stored_result.hpp"
#include "runtime/json/json.hpp"

/// Stored results in Druid's formats. As there, times are epoch milliseconds.
namespace volley {

/// A `streaming_handler` for the result of the task that the path names, or for one page of it.
void send_stored_result(engine& node, const http_request& request,
                        const std::shared_ptr<http_responder>& responder);

/// What the query asked for, unless that would make too many pages to list.
uint64_t rows_per_page(const result_layout& layout, uint64_t rows);

/// An array for each row.
json first_result_rows(catalog& tables, const task_record& task, const result_layout& layout, uint64_t count);

} // namespace volley
