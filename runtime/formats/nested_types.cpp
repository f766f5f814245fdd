#include "runtime/formats/nested_types.hpp"

#include "runtime/formats/inference_cache.hpp"
#include "runtime/formats/parallel_pass.hpp"
#include "runtime/functions/json_shape.hpp"

#include <atomic>

namespace volley {
namespace {

std::vector<json_shape> survey_shapes(external_reader& reader, size_t column_count,
                                      size_t least_rows = SIZE_MAX) {
  std::vector<json_shape> shapes(column_count);
  std::optional<batch> rows;
  for (size_t seen = 0; seen < least_rows && (rows = reader.next()); seen += rows->rows)
    for (size_t position = 0; position < column_count; ++position)
      for (size_t row = 0; row < rows->rows; ++row)
        if (const column& documents = rows->columns[position]; !documents.is_null(row))
          shapes[position].add({documents.text(row)});
  return shapes;
}

/// The first rows give the order of their members. Others follow by name, whichever thread met them.
std::vector<data_type> scan_nested_types(const external_input& input, const std::vector<field>& columns) {
  const auto scan = open_scan(input, columns, {.max_parse_exceptions = -1});
  const auto first_reader = scan->make_reader();
  std::vector<json_shape> shapes = survey_shapes(*first_reader, columns.size(), 1);
  std::atomic_flag is_first_taken;
  const auto parts = run_on_threads(input.total_bytes, [&] {
    const auto own_reader = is_first_taken.test_and_set() ? scan->make_reader() : nullptr;
    return survey_shapes(own_reader ? *own_reader : *first_reader, columns.size());
  });
  std::vector<data_type> types;
  for (size_t position = 0; position < columns.size(); ++position) {
    json_shape later;
    for (const std::vector<json_shape>& part : parts)
      later.merge(part[position]);
    shapes[position].merge(later);
    types.push_back(shapes[position].type());
  }
  return types;
}

} // namespace

std::vector<data_type> infer_nested_types(const external_input& input, const std::vector<field>& columns) {
  static inference_cache<std::vector<data_type>> cache;
  if (columns.empty())
    return {};
  std::string fingerprint = fingerprint_of(input, columns);
  if (std::optional<std::vector<data_type>> known = cache.find(fingerprint))
    return std::move(*known);
  std::vector<data_type> types = scan_nested_types(input, columns);
  cache.add(std::move(fingerprint), types);
  return types;
}

} // namespace volley
