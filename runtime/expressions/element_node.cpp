#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/expressions/conversions.hpp"
#include "runtime/expressions/node.hpp"
#include "runtime/functions/lists.hpp"

/// Ordinary functions of multi-value arguments. The largest subtree of such calls becomes a body that reads
/// single values, and runs on a batch with a row for each combination of elements. An empty row counts as one
/// NULL.
namespace volley::evaluation {
namespace {

/// Splits a call into its body and the inputs that are computed for whole rows.
class body_builder {
public:
  explicit body_builder(const expression& call) {
    const bool enters_predicates = call.is_call(op::any_of);
    find_sources(call, enters_predicates);
    source_count = inputs.size();
    body = rewrite_call(call, enters_predicates);
  }

  std::vector<expression> inputs; ///< The multi-value ones come first.
  size_t source_count = 0;
  expression body;

private:
  static bool is_source(const expression& tree) {
    return tree.type().is_multi_value() && !maps_elements(tree);
  }

  void find_sources(const expression& call, bool enters_predicates) {
    enters_predicates = enters_predicates || call.type().is_multi_value();
    for (const expression& argument : call.arguments()) {
      if (is_source(argument))
        add_input(argument);
      else if (reads_elements(argument, enters_predicates))
        find_sources(argument, enters_predicates);
    }
  }

  /// Directly inside a predicate, another predicate is an answer for the whole row. Inside a multi-value
  /// call, such as a CASE of texts, it is one for each element.
  static bool reads_elements(const expression& tree, bool enters_predicates) {
    if (tree.type().kind() != type_kind::boolean)
      return tree.type().is_multi_value();
    return enters_predicates && std::ranges::any_of(tree.arguments(), [](const expression& part) {
             return reads_elements(part, true);
           });
  }

  expression add_input(const expression& tree) {
    const size_t position = std::ranges::find(inputs, tree) - inputs.begin();
    if (position == inputs.size())
      inputs.push_back(tree);
    return expression::column(position, single_type(tree.type()));
  }

  expression rewrite(const expression& tree, bool enters_predicates) {
    if (!reads_elements(tree, enters_predicates))
      return tree.is_literal() ? tree : add_input(tree);
    return is_source(tree) ? add_input(tree) : rewrite_call(tree, enters_predicates);
  }

  expression rewrite_call(const expression& call, bool enters_predicates) {
    std::vector<expression> arguments;
    arguments.reserve(call.arguments().size());
    for (const expression& argument : call.arguments())
      arguments.push_back(rewrite(argument, enters_predicates || call.type().is_multi_value()));
    return expression::call(call.function(), std::move(arguments), single_type(call.type()));
  }
};

/// The rows of a batch, multiplied out.
struct expansion {
  batch combinations;
  /// Where each row's combinations are. Empty if each row has one.
  shared_array<uint32_t> offsets;
};

/// Each row takes the place of as many as it has combinations. The last source varies fastest.
expansion expand_fully(const batch& inputs, size_t source_count) {
  constexpr size_t most_combinations = size_t{1} << 26;
  const std::span<const column> sources{inputs.columns.data(), source_count};
  buffer<uint32_t> offsets{1, 0};
  buffer<uint32_t> parents;
  for (uint32_t row = 0; row < inputs.rows; ++row) {
    size_t count = 1;
    for (const column& source : sources) {
      count *= std::max<size_t>(list_length(source, row), 1);
      if (parents.size() + count > most_combinations)
        throw query_error{error_category::invalid_input,
                          "An expression over multi-value columns has more than {} combinations of values.",
                          most_combinations}
            .hint("Use MV_ functions or UNNEST instead.");
    }
    parents.resize(parents.size() + count, row);
    offsets.push_back(parents.size());
  }
  batch combinations{.columns = std::vector<column>(inputs.columns.size()), .rows = parents.size()};
  buffer<uint32_t> strides{inputs.rows, 1};
  buffer<uint32_t> elements{parents.size()};
  for (size_t index = source_count; index-- > 0;) {
    const column& source = sources[index];
    for (size_t row = 0; row < inputs.rows; ++row) {
      const uint32_t length = list_length(source, row);
      for (uint32_t place = offsets[row]; place < offsets[row + 1]; ++place)
        elements[place] =
            length == 0 ? no_row : source.offsets()[row] + ((place - offsets[row]) / strides[row] % length);
      strides[row] *= std::max<uint32_t>(length, 1);
    }
    combinations.columns[index] = gather_or_null(source.elements(), elements.span());
  }
  for (size_t index = source_count; index < inputs.columns.size(); ++index)
    combinations.columns[index] = gather(inputs.columns[index], parents.span());
  return {std::move(combinations), offsets.share()};
}

expansion expand(batch inputs, size_t source_count) {
  const std::span<column> sources{inputs.columns.data(), source_count};
  if (std::ranges::any_of(sources, has_several_elements))
    return expand_fully(inputs, source_count);
  for (column& source : sources)
    source = only_elements(source);
  return {std::move(inputs), {}};
}

class element_node final : public node {
public:
  element_node(const expression& call, const body_builder& parts)
      : body_{compile(parts.body, dictionaries::use)}, source_count_{parts.source_count},
        is_predicate_{!call.type().is_multi_value()} {
    for (const expression& input : parts.inputs)
      inputs_.push_back(compile(input, dictionaries::use));
  }

  column evaluate(const batch& rows) override {
    if (is_predicate_)
      return booleans_of(test(rows));
    const batch inputs = evaluate_inputs(rows);
    if (reads_only_one_source() && !has_empty_list(inputs.columns.front())) {
      const column& lists = inputs.columns.front();
      return as_multi_value(offsets_from_zero(lists), body_->evaluate(elements_of(lists)));
    }
    const expansion expanded = expand(inputs, source_count_);
    const column results = body_->evaluate(expanded.combinations);
    return expanded.offsets.empty() ? as_lists_of_one(results) : as_multi_value(expanded.offsets, results);
  }

  truths test(const batch& rows) override {
    const batch inputs = evaluate_inputs(rows);
    if (reads_only_one_source())
      return test_elements(inputs.columns.front());
    const expansion expanded = expand(inputs, source_count_);
    truths answers = body_->test(expanded.combinations);
    if (expanded.offsets.empty())
      return answers;
    return any_in_each(std::move(answers), expanded.offsets.span(), truth::unknown);
  }

private:
  bool reads_only_one_source() const { return source_count_ == 1 && inputs_.size() == 1; }

  static batch elements_of(const column& lists) {
    const column elements = used_elements(lists);
    return {{elements}, elements.size()};
  }

  batch evaluate_inputs(const batch& rows) {
    batch inputs{.rows = rows.rows};
    for (const node_pointer& input : inputs_)
      inputs.columns.push_back(input->evaluate(rows));
    return inputs;
  }

  truths test_elements(const column& lists) {
    if (!answer_for_null_ && has_empty_list(lists))
      answer_for_null_ =
          body_->test({{gather_or_null(flatten(lists.elements().slice(0, 0)), {&no_row, 1})}, 1})[0];
    const batch elements = elements_of(lists);
    truths answers = elements.rows == 0 ? truths{} : body_->test(elements);
    if (has_one_each(lists))
      return answers;
    return any_in_each(std::move(answers), lists.offsets(), answer_for_null_.value_or(truth::unknown));
  }

  std::vector<node_pointer> inputs_;
  node_pointer body_;
  size_t source_count_;
  bool is_predicate_;
  std::optional<truth> answer_for_null_;
};

} // namespace

node_pointer make_element_node(const expression& call) {
  return std::make_unique<element_node>(call, body_builder{call});
}

} // namespace volley::evaluation
