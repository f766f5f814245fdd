#include "app/client/client.hpp"

#include "runtime/json/json.hpp"

namespace volley {

std::vector<std::string> first_column_of(client& database, std::string sql) {
  body_collector result;
  database.execute({.request = {.text = std::move(sql), .result_format = "array"}}, result);
  const json rows = json::parse(result.body, "The result");
  std::vector<std::string> cells;
  for (const json& row : rows.elements())
    cells.push_back(row.elements().at(0).text());
  return cells;
}

} // namespace volley
