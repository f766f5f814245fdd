#include "runtime/formats/external_input.hpp"

#include "runtime/formats/field_conversion.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/formats/format_detection.hpp"
#include "runtime/formats/text_scan.hpp"

#include <unordered_set>

namespace volley {
namespace {

/// From the lines at the start of the largest file.
double estimate_rows(const std::vector<input_file>& files, const input_format& format, uint64_t total_bytes) {
  constexpr double usual_compression = 6;
  constexpr double longest_usual_row_bytes = 1000;
  const input_file& largest = *std::ranges::max_element(files, {}, &input_file::size_bytes);
  const text_sample sample = sample_text(largest, format.encoding);
  if (sample.text.empty())
    return 0;
  const auto sample_bytes = static_cast<double>(sample.text.size());
  const double sample_rows = std::max(1.0 + static_cast<double>(std::ranges::count(sample.text, '\n')),
                                      sample_bytes / longest_usual_row_bytes);
  const double sampled_file_bytes = sample.is_whole
                                        ? static_cast<double>(largest.size_bytes)
                                        : sample_bytes / (sample.is_plain ? 1 : usual_compression);
  return sample_rows * static_cast<double>(total_bytes) / sampled_file_bytes;
}

void check_readable(const data_type& type) {
  if (!is_readable_from_text(type))
    throw query_error{error_category::invalid_input, "Type [{}] cannot be read from text.", type.sql_name()}
        .hint("Read the column as VARCHAR, and convert it in the query.");
}

} // namespace

external_input resolve_input(std::string_view input_source, std::string_view input_format,
                             const file_access& access) {
  const auto format = input_format::parse(input_format);
  const std::vector<input_file> files = list_source(input_source, access);
  external_input input{.input_source = describe_source(files), .input_format = format.to_json()};
  for (const input_file& file : files)
    input.total_bytes += file.size_bytes;
  input.estimated_rows = estimate_rows(files, format, input.total_bytes);
  return input;
}

data_type type_as_read(const external_input& input, const data_type& declared) {
  const auto format = input_format::parse(input.input_format);
  check_readable(declared);
  const bool holds_lists = format.kind == format_kind::json || !format.list_delimiter.empty();
  return declared == type_kind::text && holds_lists ? data_type::multi_value() : declared;
}

std::unique_ptr<external_scan> open_scan(const external_input& input, std::vector<field> columns,
                                         const read_options& options) {
  std::unordered_set<std::string_view> names;
  for (const field& each : columns) {
    check_readable(each.type);
    if (!names.insert(each.name).second)
      throw query_error{error_category::invalid_input, "Input column [{}] is named twice.", each.name};
  }
  return open_text_scan(files_of_source(input.input_source), input_format::parse(input.input_format),
                        std::move(columns), options);
}

} // namespace volley
