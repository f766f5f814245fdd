#include "tests/support/random_columns.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/sorting/text_ranks.hpp"

#include <array>
#include <limits>

namespace volley {

data_type random_columns::any_type() {
  const std::array<data_type, 3> plain{type_kind::bigint, type_kind::float64, type_kind::text};
  const auto any_plain = [&] { return plain.at(below(plain.size())); };
  switch (below(8)) {
  case 0:
    return data_type::list_of(any_plain());
  case 1:
    return data_type::list_of(data_type::list_of(any_plain()));
  case 2:
    return data_type::structure_of({{"a", any_plain()}, {"b", data_type::list_of(any_plain())}});
  default:
    return any_plain();
  }
}

value random_columns::one_value(const data_type& type, unsigned bits, size_t nulls_in_ten) {
  if (below(10) < nulls_in_ten)
    return {};
  const int64_t number = any_integer() >> (64 - bits);
  value::list members;
  switch (type.physical_layout()) {
  case layout::integers:
    if (bits == 64 && below(8) == 0)
      return number < 0 ? INT64_MIN : INT64_MAX;
    return number;
  case layout::reals:
    return below(50) == 0 && bits == 64 ? std::numeric_limits<double>::infinity()
                                        : static_cast<double>(number) / 100;
  case layout::texts:
    // Long shared prefixes, a NUL and bytes above 127 try the sorter's digits.
    return number == 0 ? std::string{}
                       : std::string(number % 3 == 0 ? 25 : 0, '\0') + "\u00e9" + std::to_string(number);
  case layout::lists:
    for (size_t left = below(4); left > 0; --left)
      members.push_back(one_value(type.element(), bits, nulls_in_ten));
    return members;
  default:
    for (const field& member : type.fields())
      members.push_back(one_value(member.type, bits, nulls_in_ten));
    return members;
  }
}

std::vector<value> random_columns::values(const data_type& type, size_t count) {
  constexpr std::array<unsigned, 7> widths{1, 3, 8, 12, 20, 40, 64};
  constexpr std::array<size_t, 5> null_shares{0, 0, 1, 5, 10};
  const unsigned bits = widths.at(below(widths.size()));
  const size_t nulls_in_ten = null_shares.at(below(null_shares.size()));
  std::vector<value> made;
  made.reserve(count);
  while (made.size() < count)
    made.push_back(one_value(type, bits, nulls_in_ten));
  return made;
}

column random_columns::column_of(const data_type& type, std::span<const value> content) {
  std::vector<value> padded = values(type, below(3));
  const size_t first = padded.size();
  padded.insert(padded.end(), content.begin(), content.end());
  column whole = make_column(type, padded);
  if (type.physical_layout() == layout::texts && below(2) == 0)
    whole = with_sorted_dictionary(whole);
  return whole.slice(first, content.size());
}

std::vector<uint32_t> random_columns::rows(size_t count, size_t end) {
  std::vector<uint32_t> picked(count);
  for (uint32_t& row : picked)
    row = below(end);
  return picked;
}

std::vector<value> values_of(const column& source) {
  std::vector<value> all;
  all.reserve(source.size());
  for (size_t row = 0; row < source.size(); ++row)
    all.push_back(source.value_at(row));
  return all;
}

} // namespace volley
