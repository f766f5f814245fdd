#pragma once

#include "app/api/result_stream.hpp"

/// Results as Drill's REST API shapes them. A failure, however late, ends the body with its reason.
namespace volley {

/// For the result format `drill`.
std::unique_ptr<result_body> make_drill_json_body(std::string query_id, int64_t row_limit);

/// A page with a table, for the result format `csv`.
std::unique_ptr<result_body> make_drill_page_body();

/// A page with `content`, which is HTML, as its body.
http_response html_page(std::string_view content);
http_response html_error_page(const query_error& error);

} // namespace volley
