#include "app/api/routes.hpp"
#include "app/commands/load_plan.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"

#include <algorithm>
#include <filesystem>

namespace volley {
namespace {

constexpr size_t most_folder_entries = 5000;

file_access browsable_roots(const engine& node) {
  file_access access = node.options().files;
  std::erase_if(access.read_roots, is_url);
  return access;
}

json describe_folder_entry(const std::filesystem::directory_entry& entry) {
  std::error_code unknown;
  const bool is_folder = entry.is_directory(unknown);
  const uintmax_t size = is_folder ? 0 : entry.file_size(unknown);
  return json::object{{"path", entry.path().native()}, {"isFolder", is_folder}, {"size", unknown ? 0 : size}};
}

/// Links are left out, since one may tell of a file outside the roots. A typed path may still follow one.
std::vector<std::filesystem::directory_entry> entries_to_offer(const std::string& folder) {
  std::vector<std::filesystem::directory_entry> entries;
  try {
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator{folder})
      if (!entry.is_symlink() && !entry.path().filename().native().starts_with('.') &&
          is_valid_utf8(entry.path().native()))
        entries.push_back(entry);
  } catch (const std::filesystem::filesystem_error& error) {
    throw query_error{error_category::invalid_input, "Cannot list [{}]: {}.", folder, error.code().message()};
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

http_response browse_files(const file_access& access, const http_request& request) {
  json::array listed;
  const std::string path = request.parameter_or("path", "");
  if (path.empty()) {
    for (const std::string& root : access.read_roots)
      listed.emplace_back(json::object{{"path", with_links_resolved(root)}, {"isFolder", true}, {"size", 0}});
    return json_response(json::object{{"entries", listed}, {"total", listed.size()}});
  }
  const auto entries = entries_to_offer(readable_folder(path, access));
  for (size_t index = 0; index < std::min(entries.size(), most_folder_entries); ++index)
    listed.push_back(describe_folder_entry(entries[index]));
  return json_response(json::object{{"entries", listed}, {"total", entries.size()}});
}

load_options load_options_in(const json& body) {
  load_options options{.files = body.texts_of("files"),
                       .table = body.at("table").text(),
                       .replaces = body.boolean_or("replace", false),
                       .time_column = body.text_or("timeColumn", ""),
                       .time_format = body.text_or("timeFormat", ""),
                       .ignores_time = body.boolean_or("noTime", false),
                       .list_delimiter = body.text_or("listDelimiter", ""),
                       .hints = {.encoding = body.text_or("encoding", ""),
                                 .delimiter = body.text_or("delimiter", ""),
                                 .decimal_mark = body.text_or("decimalMark", ""),
                                 .date_order = body.text_or("dateOrder", "")},
                       .partition_by = body.text_or("partitionBy", "")};
  if (body.find("header") != nullptr)
    options.hints.has_header = body.boolean_or("header", true);
  if (body.find("skipLines") != nullptr) {
    const int64_t lines = body.integer_or("skipLines", 0);
    if (lines < 0)
      throw query_error{error_category::invalid_input, "[skipLines] must be a count, not [{}].", lines};
    options.hints.skipped_lines = lines;
  }
  const std::vector<std::string> units{"", "HOUR", "DAY", "MONTH", "YEAR", "ALL"};
  if (std::ranges::find(units, options.partition_by) == units.end())
    throw query_error{error_category::invalid_input, "Cannot partition by [{}].", options.partition_by}.hint(
        "Use HOUR, DAY, MONTH, YEAR or ALL.");
  return options;
}

http_response show_load_plan(engine& node, const http_request& request) {
  const load_options options = load_options_in(request.json_body());
  const load_plan plan = plan_load(options, node.options().files);
  json::array columns;
  for (const field& column : plan.columns)
    columns.emplace_back(json::object{{"name", column.name},
                                      {"type", column.type.sql_name()},
                                      {"multiValue", column.type.is_multi_value()}});
  return json_response(
      json::object{{"inputFormat", json::parse(plan.input_format)},
                   {"bytes", plan.total_bytes},
                   {"estimatedRows", plan.estimated_rows},
                   {"columns", columns},
                   {"timeColumn", plan.time_column ? json{plan.columns[*plan.time_column].name} : json{}},
                   {"timeFormat", plan.time_format},
                   {"partitionBy", plan.partition_by},
                   {"notes", json::array(plan.notes.begin(), plan.notes.end())},
                   {"query", load_query(plan, plan.files)},
                   {"statement", load_statement(plan, options, plan.files)}});
}

} // namespace

void add_load_routes(router& routes, engine& node) {
  routes.add("GET", "/volley/v1/files", access_role::writer,
             plain_handler{std::bind_front(browse_files, browsable_roots(node))});
  routes.add("POST", "/volley/v1/load-plan", access_role::writer, handler_on(node, show_load_plan));
}

} // namespace volley
