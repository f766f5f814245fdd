#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/expressions/coded_text.hpp"
#include "runtime/expressions/node.hpp"

/// SQL promises that a branch cannot fail for a row that does not reach it. Picking those rows out costs more
/// than most branches do, so a branch first runs on every row, and only one that fails or is dear runs on
/// fewer.
namespace volley::evaluation {
namespace {

/// An argument that can run on some of the rows.
class branch {
public:
  branch(const expression& tree, dictionaries mode)
      : node_{compile(tree, mode)}, inputs_{tree.column_ids()}, cost_{cost_of(tree)} {
    if (tree.is_literal())
      constant_ = constant_operand(tree);
  }

  function_cost cost() const { return cost_; }
  const std::optional<operand>& constant() const { return constant_; }

  truths test(const batch& rows) { return node_->test(rows); }
  truths test(const batch& rows, row_span chosen) { return node_->test(pick(rows, chosen)); }
  operand evaluate(const batch& rows) { return constant_ ? *constant_ : operand{node_->evaluate(rows)}; }
  operand evaluate(const batch& rows, row_span chosen) {
    return constant_ ? *constant_ : evaluate(pick(rows, chosen));
  }

private:
  batch pick(const batch& rows, row_span chosen) const {
    batch picked{.columns = std::vector<column>(inputs_.empty() ? 0 : inputs_.back() + 1),
                 .rows = chosen.size()};
    for (const column_id input : inputs_)
      picked.columns[input] =
          chosen.size() == rows.rows ? rows.columns[input] : gather(rows.columns[input], chosen);
    return picked;
  }

  node_pointer node_;
  std::vector<column_id> inputs_;
  function_cost cost_;
  std::optional<operand> constant_;
};

void collect_terms(const expression& tree, std::string_view connective, std::vector<expression>& terms) {
  if (!tree.is_call(connective)) {
    terms.push_back(tree);
    return;
  }
  for (const expression& argument : tree.arguments())
    collect_terms(argument, connective, terms);
}

/// AND or OR.
class connective_node final : public predicate_node {
public:
  connective_node(const std::vector<expression>& terms, truth deciding, dictionaries mode)
      : deciding_{deciding} {
    for (const expression& term : terms)
      terms_.emplace_back(term, mode);
  }

  truths test(const batch& rows) override {
    truths answers = terms_.front().test(rows);
    for (branch& term : std::span{terms_}.subspan(1)) {
      const size_t open_rows = rows.rows - vectors::count(answers.span(), deciding_);
      if (open_rows == 0)
        break;
      if (open_rows == rows.rows)
        combine(answers, term.test(rows));
      else if (!try_on_all_rows(term, rows, open_rows, answers))
        test_open_rows(term, rows, answers);
    }
    return answers;
  }

private:
  bool try_on_all_rows(branch& term, const batch& rows, size_t open_rows, truths& answers) {
    const bool worth_picking = term.cost() == function_cost::costly ||
                               (term.cost() == function_cost::moderate && open_rows < rows.rows / 2);
    if (has_failed_ || worth_picking)
      return false;
    try {
      combine(answers, term.test(rows));
    } catch (const query_error&) {
      has_failed_ = true;
    }
    return !has_failed_;
  }

  void combine(truths& answers, const truths& more) const {
    if (deciding_ == truth::no)
      std::transform(more.begin(), more.end(), answers.begin(), answers.begin(),
                     [](truth left, truth right) { return left < right ? left : right; });
    else
      std::transform(more.begin(), more.end(), answers.begin(), answers.begin(),
                     [](truth left, truth right) { return left < right ? right : left; });
  }

  void test_open_rows(branch& term, const batch& rows, truths& answers) const {
    for (const truth open : {truth::unknown, opposite(deciding_)}) {
      const buffer<uint32_t> chosen = vectors::rows_with(answers.span(), open);
      if (chosen.empty())
        continue;
      const truths more = term.test(rows, chosen.span());
      for (size_t index = 0; index < chosen.size(); ++index)
        answers[chosen[index]] = more[index] == opposite(deciding_) ? open : more[index];
    }
  }

  std::vector<branch> terms_;
  truth deciding_; ///< The answer that no later term can change.
  bool has_failed_ = false;
};

/// Puts together the values that branches gave for their own rows.
class row_assembler {
public:
  explicit row_assembler(size_t rows) : sources_{rows} {}

  /// `rows[i]` takes row `positions[i]` of `piece`.
  void add(const operand& piece, row_span rows, row_span positions) {
    for (size_t index = 0; index < rows.size(); ++index)
      sources_[rows[index]] = piece_rows_ + (piece.constant ? 0 : positions[index]);
    pieces_.push_back(piece.values);
    piece_rows_ += piece.values.size();
  }

  column finish(dictionary_joiner& joiner) {
    if (pieces_.front().physical_layout() == layout::texts)
      joiner.recode(pieces_);
    return gather(concatenate(pieces_), sources_.span());
  }

private:
  buffer<uint32_t> sources_;
  std::vector<column> pieces_;
  uint32_t piece_rows_ = 0;
};

buffer<uint32_t> rows_at(row_span rows, row_span positions) {
  buffer<uint32_t> picked{positions.size()};
  std::ranges::transform(positions, picked.data(), [&](uint32_t position) { return rows[position]; });
  return picked;
}

/// The positions that are not yes.
buffer<uint32_t> other_positions(truths& answers) {
  for (truth& answer : answers)
    answer = truth_of(answer == truth::yes);
  return vectors::rows_with(answers.span(), truth::no);
}

truths where_present(const operand& values, size_t rows) {
  truths present{rows, truth::yes};
  set_unknown_where(values.nulls(rows), present);
  return present;
}

/// CASE, and COALESCE, whose branches have no conditions: each takes the rows for which it is not NULL.
class choice_node final : public node {
public:
  choice_node(const expression& call, dictionaries mode) : layout_{call.type().physical_layout()} {
    const std::vector<expression>& arguments = call.arguments();
    for (size_t position = 0; position < arguments.size(); ++position) {
      const bool is_condition =
          call.is_call(op::choose) && position % 2 == 0 && position + 1 < arguments.size();
      (is_condition ? conditions_ : results_).emplace_back(arguments[position], mode);
    }
    const auto is_constant = [](const branch& result) { return result.constant().has_value(); };
    if (layout_ == layout::texts && !conditions_.empty() && std::ranges::all_of(results_, is_constant))
      number_results();
    const auto is_cheap = [](const branch& part) { return part.cost() == function_cost::cheap; };
    const auto is_costly = [](const branch& part) { return part.cost() == function_cost::costly; };
    constexpr size_t most_blended_branches = 8;
    blends_ = layout_ <= layout::texts && results_.size() <= most_blended_branches &&
              std::ranges::all_of(results_, is_cheap) &&
              (conditions_.size() == 1 || std::ranges::none_of(conditions_, is_costly));
  }

  column evaluate(const batch& rows) override {
    column chosen = choose(rows);
    return labels_ ? look_up_labels(chosen) : chosen;
  }

private:
  /// Constant texts become a dictionary that every batch shares, and the branches give its codes.
  void number_results() {
    column_builder labels{type_kind::text};
    for (branch& result : results_) {
      const value code = result.constant()->is_null(0) ? value{} : value{static_cast<int64_t>(labels.size())};
      labels.add_text(result.constant()->text(0));
      result = branch{expression::literal(code, type_kind::bigint), dictionaries::ignore};
    }
    labels_ = std::make_shared<const column>(labels.finish());
  }

  column look_up_labels(const column& numbers) const {
    buffer<uint32_t> codes{numbers.size()};
    std::ranges::copy(numbers.integers(), codes.data());
    return column::of_codes(codes.share(), labels_, numbers.nulls());
  }

  column choose(const batch& rows) {
    if (blends_) {
      try {
        if (std::optional<column> blended = blend_branches(rows))
          return *std::move(blended);
      } catch (const query_error&) {
        blends_ = false;
      }
    }
    return split_rows(rows);
  }

  /// Nothing for texts that cannot be blended as codes.
  std::optional<column> blend_branches(const batch& rows) {
    std::vector<column> values;
    for (branch& result : results_)
      values.push_back(result.evaluate(rows).values);
    if (values.front().physical_layout() == layout::texts && !joiner_.recode(values))
      return std::nullopt;
    operand blended{values.back(), results_.back().constant().has_value()};
    for (size_t index = results_.size() - 1; index-- > 0;) {
      const operand result{values[index], results_[index].constant().has_value()};
      blended = {blend(conditions_.empty() ? where_present(result, rows.rows) : conditions_[index].test(rows),
                       result, blended)};
    }
    return blended.expanded(rows.rows);
  }

  column split_rows(const batch& rows) {
    row_assembler assembler{rows.rows};
    const buffer<uint32_t> in_order = consecutive_rows(0, rows.rows);
    buffer<uint32_t> open = consecutive_rows(0, rows.rows);
    for (size_t index = 0; !open.empty(); ++index) {
      std::optional<operand> result;
      truths taken;
      if (index + 1 == results_.size())
        taken = truths{open.size(), truth::yes};
      else if (!conditions_.empty())
        taken = conditions_[index].test(rows, open.span());
      else
        taken = where_present(result.emplace(results_[index].evaluate(rows, open.span())), open.size());
      const buffer<uint32_t> positions = vectors::rows_with(taken.span(), truth::yes);
      if (positions.empty())
        continue;
      const buffer<uint32_t> own_rows = rows_at(open.span(), positions.span());
      const operand piece = result ? *result : results_[index].evaluate(rows, own_rows.span());
      if (own_rows.size() == rows.rows)
        return piece.expanded(rows.rows);
      assembler.add(piece, own_rows.span(), result ? positions.span() : in_order.span());
      open = rows_at(open.span(), other_positions(taken).span());
    }
    return assembler.finish(joiner_);
  }

  std::vector<branch> conditions_;
  std::vector<branch> results_;
  layout layout_;
  std::shared_ptr<const column> labels_;
  dictionary_joiner joiner_;
  bool blends_ = false;
};

/// The multi-value argument of a predicate such as `tags = 'a'`, if it has one and otherwise only literals.
const expression* tested_multi_value(const expression& term) {
  if (!maps_elements(term))
    return nullptr;
  const bool is_simple = std::all_of(term.arguments().begin() + 1, term.arguments().end(),
                                     [](const expression& argument) { return argument.is_literal(); });
  return is_simple ? &term.arguments().front() : nullptr;
}

/// Whether some element passes this test or some passes that one takes one pass over the elements, not two.
node_pointer make_any_of(std::vector<expression> terms, dictionaries mode) {
  const expression* const tested = tested_multi_value(terms.front());
  const auto tests_the_same = [&](const expression& term) {
    const expression* const other = tested_multi_value(term);
    return other != nullptr && *other == *tested;
  };
  if (tested != nullptr && std::ranges::all_of(terms, tests_the_same))
    return make_element_node(expression::call(op::any_of, std::move(terms), type_kind::boolean));
  return std::make_unique<connective_node>(terms, truth::yes, mode);
}

} // namespace

node_pointer make_branching_node(const expression& call, dictionaries mode) {
  if (call.is_call(op::choose) || call.is_call(op::coalesce))
    return std::make_unique<choice_node>(call, mode);
  if (!call.is_call(op::all_of) && !call.is_call(op::any_of))
    return nullptr;
  std::vector<expression> terms;
  collect_terms(call, call.function(), terms);
  if (call.is_call(op::any_of))
    return make_any_of(std::move(terms), mode);
  return std::make_unique<connective_node>(terms, truth::no, mode);
}

} // namespace volley::evaluation
