#include "runtime/storage/segment_writer.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/hashing/hash.hpp"
#include "runtime/sorting/text_ranks.hpp"
#include "runtime/storage/distinct_sketch.hpp"
#include "runtime/storage/json_leaves.hpp"
#include "runtime/storage/segment.hpp"

namespace volley {
namespace {

data_type stored_type(const data_type& type) {
  if (type.is_multi_value())
    return type;
  if (type.kind() == type_kind::list)
    return data_type::list_of(stored_type(type.element()));
  const bool is_bigint = type.physical_layout() == layout::integers && type.kind() != type_kind::decimal;
  return is_bigint ? type_kind::bigint : type;
}

/// Gives NULL rows a neighbour's number, so that they widen no range.
column without_stray_numbers(const column& numbers) {
  if (!numbers.may_have_nulls())
    return numbers;
  const auto first_present = std::ranges::find(numbers.nulls(), 0) - numbers.nulls().begin();
  buffer<int64_t> filled{numbers.integers()};
  int64_t last = static_cast<size_t>(first_present) < numbers.size() ? filled[first_present] : 0;
  for (size_t row = 0; row < filled.size(); ++row)
    last = filled[row] = numbers.is_null(row) ? last : filled[row];
  return numbers.physical_layout() == layout::integers
             ? column::of_integers(filled.share(), numbers.nulls())
             : column::of_reals(filled.share().as<double>(), numbers.nulls());
}

constexpr size_t short_list_codes = 6;

/// It may read and write a few codes past the list. A short one is sorted without a branch, which would be a
/// guess.
void copy_sorted(std::span<const uint32_t> list, uint32_t* output) {
  if (list.size() > short_list_codes) {
    std::sort(output, std::ranges::copy(list, output).out);
    return;
  }
  std::array<uint32_t, short_list_codes> codes{};
  for (size_t place = 0; place < codes.size(); ++place)
    codes[place] = *(list.data() + place) | (0U - static_cast<uint32_t>(place >= list.size()));
#pragma GCC unroll 6
  for (size_t round = 0; round < codes.size(); ++round) {
#pragma GCC unroll 3
    for (size_t left = round % 2; left + 1 < codes.size(); left += 2) {
      const uint32_t lesser = std::min(codes[left], codes[left + 1]);
      codes[left + 1] = std::max(codes[left], codes[left + 1]);
      codes[left] = lesser;
    }
  }
  std::ranges::copy(codes, output);
}

/// Codes the elements and sorts each row's, with NULL first. A row of no values, or of one NULL, becomes
/// NULL.
column normalize_multi_value(const column& lists, bool sorts_values) {
  const column elements = with_sorted_dictionary(used_elements(lists));
  const auto offsets = lists.offsets();
  buffer<uint32_t> codes{elements.codes()}; // Plus one, and 0 for NULL.
  for (uint32_t& code : codes)
    ++code;
  for (size_t element = 0; element < elements.nulls().size(); ++element)
    codes[element] = elements.nulls()[element] != 0 ? 0 : codes[element];
  buffer<uint32_t> new_offsets{lists.size() + 1, 0};
  buffer<uint32_t> sorted{codes.size() + short_list_codes};
  buffer<uint8_t> nulls{lists.size()};
  for (size_t row = 0; row < lists.size(); ++row) {
    const std::span<const uint32_t> list{codes.data() + offsets[row] - offsets.front(),
                                         offsets[row + 1] - offsets[row]};
    nulls[row] = list.empty() || (list.front() == 0 && list.size() == 1) ? 1 : 0;
    if (sorts_values)
      copy_sorted(list, sorted.data() + new_offsets[row]);
    else
      std::ranges::copy(list, sorted.data() + new_offsets[row]);
    new_offsets[row + 1] = new_offsets[row] + (nulls[row] != 0 ? 0 : list.size());
  }
  sorted.resize(new_offsets.back());
  codes = std::move(sorted);
  buffer<uint8_t> null_elements{codes.size()};
  for (size_t element = 0; element < codes.size(); ++element) {
    null_elements[element] = codes[element] == 0 ? 1 : 0;
    codes[element] -= codes[element] == 0 ? 0 : 1;
  }
  return column::of_lists(new_offsets.share(),
                          column::of_codes(codes.share(), elements.dictionary(), null_elements.share()),
                          nulls.share());
}

column with_sorted_dictionaries(const column& values) {
  if (values.physical_layout() == layout::texts)
    return with_sorted_dictionary(values);
  if (values.physical_layout() == layout::structs) {
    std::vector<column> fields = values.fields();
    std::ranges::transform(fields, fields.begin(), with_sorted_dictionaries);
    return column::of_structs(std::move(fields), values.nulls());
  }
  if (values.physical_layout() != layout::lists)
    return values;
  return column::of_lists(values.shared_positions(), with_sorted_dictionaries(values.elements()),
                          values.nulls());
}

void sketch_values(const column& values, column_summary& summary) {
  for (size_t first = 0; first < values.size(); first += batch_rows) {
    const column part = values.slice(first, std::min(batch_rows, values.size() - first));
    distinct_sketch::add(summary.distinct_sketch, hash_rows({&part, 1}, part.size()).span());
  }
}

void describe_dictionary(const column& dictionary, column_summary& summary) {
  constexpr size_t longest_bound_bytes = 256;
  summary.dictionary_entries = dictionary.size();
  sketch_values(dictionary, summary);
  if (dictionary.size() == 0 || dictionary.text(0).size() > longest_bound_bytes ||
      dictionary.text(dictionary.size() - 1).size() > longest_bound_bytes)
    return;
  summary.min = dictionary.value_at(0);
  summary.max = dictionary.value_at(dictionary.size() - 1);
}

void describe_numbers(const column& numbers, column_summary& summary) {
  sketch_values(numbers, summary);
  const auto [min, max] = kernels::find_extremes(as_key(numbers).integers());
  const column bounds = from_key(make_column(type_kind::bigint, std::vector<value>{min, max}), summary.type);
  summary.min = bounds.value_at(0);
  summary.max = bounds.value_at(1);
}

column_summary describe(const stored_column& stored, const column& values) {
  column_summary summary{.name = stored.name,
                         .type = stored.type,
                         .null_rows = static_cast<uint64_t>(std::ranges::count(values.nulls(), 1)),
                         .values = values.size(),
                         .plain_bytes = values.size_bytes()};
  if (summary.null_rows == values.size())
    return summary;
  if (values.physical_layout() == layout::lists)
    summary.values = used_elements(values).size();
  if (stored.type.kind() == type_kind::text)
    describe_dictionary(*(stored.type.is_multi_value() ? values.elements() : values).dictionary(), summary);
  else if (stored.data.holds_numbers())
    describe_numbers(values, summary);
  else
    sketch_values(values, summary);
  return summary;
}

/// Brings a column into the form in which it is stored, and gives `type` what that makes it.
column prepare(const column& values, data_type& type, bool sorts_values = true) {
  if (type.kind() == type_kind::null) {
    type = type_kind::text;
    return repeat_value(type, {}, values.size());
  }
  if (type.is_multi_value()) {
    if (has_several_elements(values))
      return normalize_multi_value(values, sorts_values);
    type = type.element();
    return prepare(only_elements(values), type);
  }
  type = stored_type(type);
  return with_sorted_dictionaries(values);
}

} // namespace

segment_summary write_segment(const std::string& storage_folder, std::string relative_path,
                              time_interval interval, std::span<const field> fields, const batch& rows,
                              std::span<const std::string> unsorted_columns,
                              std::span<const order_key> order) {
  segment_summary summary{.file = std::move(relative_path), .interval = interval, .rows = rows.rows};
  const buffer<uint32_t> sorted = sorted_order(rows, order);
  const bool was_sorted = std::ranges::is_sorted(sorted);
  std::vector<stored_column> columns;
  const auto store = [&](const field& declared, const column& given) {
    stored_column stored{.name = declared.name, .type = declared.type};
    column values = prepare(given, stored.type, std::ranges::count(unsorted_columns, stored.name) == 0);
    if (!was_sorted)
      values = gather(values, sorted.span()); // Only now, as codes are quicker to move than text.
    if (values.physical_layout() == layout::integers || values.physical_layout() == layout::reals)
      values = without_stray_numbers(values);
    if (stored.name == time_column)
      stored.type = type_kind::timestamp;
    stored.data = stored_values::of(values);
    summary.columns.push_back(describe(stored, values));
    columns.push_back(std::move(stored));
  };
  for (size_t position = 0; position < fields.size(); ++position) {
    const field& declared = fields[position];
    if (json_leaves::is_hidden(declared.name))
      throw query_error{error_category::invalid_input, "The name of column [{}] ends in U+FDD0.",
                        declared.name}
          .hint("That character is reserved: rename the column.");
    store(declared, rows.columns[position]);
    if (declared.type.kind() == type_kind::json)
      json_leaves::split(declared.name, rows.columns[position], store, summary);
  }
  summary.file_bytes = write_segment_file(storage_folder + "/" + summary.file, rows.rows, columns);
  return summary;
}

} // namespace volley
