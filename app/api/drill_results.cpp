#include "app/api/drill_results.hpp"

#include "app/api/result_framing.hpp"
#include "app/http/error_body.hpp"
#include "sql/drill/session.hpp"

namespace volley {
namespace {

/// Clients read this as a stream, so the order of the fields is fixed.
class json_body final : public result_body {
public:
  json_body(std::string query_id, int64_t row_limit)
      : query_id_{std::move(query_id)}, row_limit_{row_limit} {}

  http_response open(const query_start& start) override {
    json::array names;
    json::array types;
    for (const field& column : start.columns) {
      names.emplace_back(column.name);
      types.emplace_back(drill::metadata_name(column.type));
    }
    framing_.emplace(start, "drill", result_headers{});
    return beginning_with(
        fmt::format(",\"columns\":{}\n,\"metadata\":{}\n,\"attemptedAutoLimit\":{}\n,\"rows\":[\n",
                    json{names}.to_string(), json{types}.to_string(), row_limit_));
  }

  shared_array<char> trim(const shared_array<char>& piece) override { return framing_->trim(piece); }
  std::string closing() const override { return "]\n,\"queryState\":\"COMPLETED\"\n}\n"; }

  std::variant<http_response, std::string> failure(const query_error& error) const override {
    const std::string ending =
        fmt::format(",\"errorMessage\":{}\n,\"queryState\":\"{}\"\n}}\n", json_quoted(error_message(error)),
                    error.category() == error_category::canceled ? "CANCELED" : "FAILED");
    if (framing_)
      return "]\n" + ending;
    return beginning_with(ending);
  }

private:
  http_response beginning_with(std::string_view fields) const {
    return {.headers = {{"Content-Type", "application/json"}},
            .body = fmt::format("{{\"queryId\":{}\n{}", json_quoted(query_id_), fields)};
  }

  std::string query_id_;
  int64_t row_limit_;
  std::optional<result_framing> framing_;
};

/// Empty for a byte that stands for itself between tags.
std::string_view entity_of(char byte) {
  switch (byte) {
  case '&':
    return "&amp;";
  case '<':
    return "&lt;";
  case '>':
    return "&gt;";
  default:
    return {};
  }
}

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char& byte : text)
    escaped += entity_of(byte).empty() ? std::string_view{&byte, 1} : entity_of(byte);
  return escaped;
}

/// Turns whole rows of CSV into those of a table, in one pass. HTML lets cells and rows go without end tags.
shared_array<char> table_rows(const shared_array<char>& csv) {
  buffer<char> html;
  const auto put = [&](std::string_view text) { html.append(text); };
  bool is_quoted = false;
  bool starts_row = true;
  for (size_t at = 0; at < csv.size(); ++at) {
    const char byte = csv[at];
    if (std::exchange(starts_row, byte == '\n' && !is_quoted))
      put("<tr><td>");
    if (byte == '"' && is_quoted && at + 1 < csv.size() && csv[at + 1] == '"')
      html.push_back(csv[++at]);
    else if (byte == '"')
      is_quoted = !is_quoted;
    else if (byte == ',' && !is_quoted)
      put("<td>");
    else if (const std::string_view entity = entity_of(byte); !entity.empty())
      put(entity);
    else
      html.push_back(byte);
  }
  return html.share();
}

std::string error_paragraph(const query_error& error) {
  return fmt::format("<p role=\"alert\">The query failed: {}</p>\n", html_text(error_message(error)));
}

class page_body final : public result_body {
public:
  http_response open(const query_start& start) override {
    std::string heading = "<table>\n<tr>";
    for (const field& column : start.columns)
      heading += "<th>" + html_text(column.name);
    is_open_ = true;
    return html_page(heading + "\n");
  }

  shared_array<char> trim(const shared_array<char>& piece) override { return table_rows(piece); }
  std::string closing() const override { return "</table>\n<p>The query completed.</p>\n"; }

  std::variant<http_response, std::string> failure(const query_error& error) const override {
    if (is_open_)
      return "</table>\n" + error_paragraph(error);
    return html_error_page(error);
  }

private:
  bool is_open_ = false;
};

} // namespace

std::unique_ptr<result_body> make_drill_json_body(std::string query_id, int64_t row_limit) {
  return std::make_unique<json_body>(std::move(query_id), row_limit);
}

std::unique_ptr<result_body> make_drill_page_body() {
  return std::make_unique<page_body>();
}

http_response html_page(std::string_view content) {
  constexpr std::string_view head = R"(<!doctype html>
<html lang="en"><title>Volley</title>
<style>body{font:14px sans-serif}table{border-collapse:collapse}
td,th{border:1px solid #ccc;padding:2px 8px;white-space:pre-wrap}</style>
)";
  return {.headers = {{"Content-Type", "text/html; charset=UTF-8"},
                      {"Content-Security-Policy",
                       "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}},
          .body = fmt::format("{}{}", head, content)};
}

http_response html_error_page(const query_error& error) {
  return html_page(error_paragraph(error));
}

} // namespace volley
