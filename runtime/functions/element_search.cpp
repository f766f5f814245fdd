#include "runtime/functions/element_search.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/functions/lists.hpp"

namespace volley {
namespace {

/// The elements of one row of a list column. Many are sorted first, so that no search is quadratic.
class searchable_row {
public:
  explicit searchable_row(const column& lists) : lists_{lists}, elements_{lists.elements()} {}

  void open(size_t row) {
    first_ = lists_.offsets()[row];
    end_ = lists_.offsets()[row + 1];
    if (end_ - first_ <= most_scanned)
      return;
    sorted_ = consecutive_rows(first_, end_ - first_);
    std::ranges::sort(sorted_, [&](uint32_t left, uint32_t right) {
      return compare_cells(elements_, left, elements_, right) < 0;
    });
  }

  bool contains(const column& values, size_t row) const {
    const auto order = [&](uint32_t element) { return compare_cells(elements_, element, values, row); };
    if (end_ - first_ > most_scanned) {
      const uint32_t* const found =
          std::ranges::partition_point(sorted_, [&](uint32_t element) { return order(element) < 0; });
      return found != sorted_.end() && order(*found) == 0;
    }
    for (uint32_t element = first_; element < end_; ++element)
      if (order(element) == 0)
        return true;
    return false;
  }

private:
  static constexpr size_t most_scanned = 32;

  const column& lists_;
  const column& elements_;
  uint32_t first_ = 0;
  uint32_t end_ = 0;
  buffer<uint32_t> sorted_;
};

} // namespace

element_test::element_test(const data_type& list_type, const expression& argument, const predicate& holds) {
  const expression tested = holds(expression::column(0, list_type.element()),
                                  argument.is_literal() ? argument : expression::column(1, argument.type()));
  body_ = evaluation::compile(make_call(op::is_true, {tested}), evaluation::dictionaries::use);
}

truths element_test::run(const column& lists, const operand& argument) {
  batch elements{.columns = {used_elements(lists)}};
  elements.rows = elements.columns.front().size();
  if (elements.rows == 0)
    return {};
  if (!argument.constant)
    elements.columns.push_back(gather(argument.values, owners_of_elements(lists).span()));
  return body_->test(elements);
}

membership_test::membership_test(const expression& array) {
  if (array.is_literal() && !is_null_literal(array))
    in_constant_.emplace(array.type(), array, is_in_constant_array);
}

truths membership_test::run(const column& lists, const operand& arrays) {
  if (in_constant_)
    return in_constant_->run(lists, arrays);
  const row_span offsets = lists.offsets();
  truths answers{offsets.back() - offsets.front()};
  searchable_row array{arrays.values};
  for (size_t row = 0; row < lists.size(); ++row) {
    array.open(arrays.position(row));
    for (uint32_t element = offsets[row]; element < offsets[row + 1]; ++element)
      answers[element - offsets.front()] = truth_of(array.contains(lists.elements(), element));
  }
  return answers;
}

expression is_in_constant_array(const expression& tested, const expression& array) {
  const value::list& elements = array.constant().elements();
  std::vector<expression> arguments{tested};
  for (const value& element : elements)
    if (!element.is_null())
      arguments.push_back(expression::literal(element, array.type().element()));
  const bool has_null = arguments.size() <= elements.size();
  const expression is_null = make_call(op::is_null, {tested});
  if (arguments.size() == 1)
    return has_null ? is_null : make_call(op::all_of, {is_null, null_literal(type_kind::boolean)});
  const expression is_listed = make_call(op::in_list, std::move(arguments));
  return has_null ? make_call(op::any_of, {is_listed, is_null}) : is_listed;
}

} // namespace volley
