#include "runtime/operators/stored_filter.hpp"
#include "runtime/storage/segment_writer.hpp"
#include "tests/support/random_columns.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

namespace volley {
namespace {

expression random_condition(random_columns& random, const data_type& type,
                            std::span<const value> candidates) {
  constexpr std::array comparisons{op::equal,         op::not_equal, op::less,
                                   op::less_or_equal, op::greater,   op::greater_or_equal};
  const expression tested = expression::column(0, type);
  const auto literal = [&] {
    return expression::literal(candidates[random.below(candidates.size())], type.kind());
  };
  switch (random.below(type.is_multi_value() ? 3 : 8)) {
  case 0:
    return make_call(op::in_list, {tested, literal(), literal(), literal()});
  case 1:
    return make_call(op::any_of,
                     {make_call(op::equal, {tested, literal()}), random_condition(random, type, candidates)});
  case 2:
    return make_call(op::equal, {tested, literal()});
  case 3:
    return make_call(random.below(2) == 0 ? op::is_null : op::is_not_null, {tested});
  default:
    return make_call(comparisons.at(random.below(comparisons.size())), {tested, literal()});
  }
}

} // namespace

BOOST_AUTO_TEST_CASE(a_filter_on_stored_numbers_keeps_the_rows_that_its_expression_does) {
  const std::array<data_type, 4> types{type_kind::bigint, type_kind::float64, type_kind::text,
                                       data_type::multi_value()};
  const scratch_folder folder;
  size_t filters_tried = 0;
  for (uint64_t seed = 0; seed < 160; ++seed) {
    random_columns random{seed};
    const data_type& type = types.at(seed % types.size());
    const std::vector<value> content = random.values(type, 1 + random.below(seed % 5 == 0 ? 9000 : 300));
    write_segment(folder.path(), std::to_string(seed), {}, std::vector<field>{{"c", type}},
                  {{make_column(type, content)}, content.size()});
    const segment opened{folder.path_of(std::to_string(seed))};
    segment_column source{opened.find_column("c"), type, nullptr, 0};

    std::vector<value> candidates = random.values(type.kind(), 3);
    for (const uint32_t row : random.rows(6, content.size()))
      candidates.push_back(!content[row].is_list()           ? content[row]
                           : content[row].elements().empty() ? value{}
                                                             : content[row].elements().front());
    for (int turn = 0; turn < 10; ++turn) {
      const expression condition = random_condition(random, type, candidates);
      const std::optional<stored_filter> filter = stored_filter::of(condition, source);
      filters_tried += filter ? 1 : 0;
      for (size_t first = 0; filter && first < content.size(); first += segment_block_rows) {
        block_selection expected{first, std::min(segment_block_rows, content.size() - first)};
        block_selection found{first, expected.size()};
        expected.keep(evaluator{condition}.select({{source.read(expected)}, expected.size()}));
        filter->apply(found);
        BOOST_CHECK_MESSAGE(values_of(source.read(found)) == values_of(source.read(expected)) &&
                                std::ranges::equal(found.rows(), expected.rows()),
                            "seed " << seed << ": " << condition.to_string());
      }
    }
  }
  BOOST_TEST(filters_tried > 1000U);
}

} // namespace volley
