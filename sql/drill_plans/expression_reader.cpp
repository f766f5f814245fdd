#include "sql/drill_plans/expression_reader.hpp"

#include "runtime/text/ascii.hpp"
#include "runtime/text/numbers.hpp"
#include "sql/binder/relation.hpp"
#include "sql/drill_plans/relaxed_json.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

namespace volley::drill {
namespace {

struct infix_operator {
  std::string_view symbol;
  int strength;
  const char* function;
};

/// Longer symbols come before those that they start with.
constexpr auto infix_operators = std::to_array<infix_operator>({
    {"==", 1, op::equal},
    {"=", 1, op::equal},
    {"!=", 1, op::not_equal},
    {"<>", 1, op::not_equal},
    {"<=", 2, op::less_or_equal},
    {">=", 2, op::greater_or_equal},
    {"<", 2, op::less},
    {">", 2, op::greater},
    {"+", 3, op::add},
    {"-", 3, op::subtract},
    {"*", 4, op::multiply},
    {"/", 4, op::divide},
    {"%", 4, "MOD"},
    {"^", 5, "BITWISE_XOR"},
});

bool is_word_character(unsigned char character) {
  constexpr unsigned char first_beyond_ascii = 0x80;
  return std::isalnum(character) != 0 || character == '_' || character == '$' ||
         character >= first_beyond_ascii;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0;
}

/// Takes the words, symbols, paths and types of one text in turn.
class text_cursor {
public:
  explicit text_cursor(std::string_view text) : whole_{text}, rest_{text} {}

  std::string_view rest() {
    rest_.remove_prefix(blank_length(rest_));
    return rest_;
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest().substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view word() {
    const std::string_view ahead = rest();
    return ahead.substr(0, std::ranges::find_if_not(ahead, is_word_character) - ahead.begin());
  }

  /// A symbol, or a whole word in any case.
  bool accept(std::string_view wanted) {
    const bool is_there = is_word_character(wanted.front()) ? in_capitals(word()) == in_capitals(wanted)
                                                            : rest().starts_with(wanted);
    take(is_there ? wanted.size() : 0);
    return is_there;
  }

  void expect(std::string_view wanted) {
    if (!accept(wanted))
      fail(fmt::format("[{}]", wanted));
  }

  void expect_end() {
    if (!rest().empty())
      fail("the end");
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw query_error{error_category::invalid_input, "Expected {} at character [{}] of [{}].", expected,
                      whole_.size() - rest_.size() + 1, whole_};
  }

  /// Counts the levels of a tree, which later phases recurse over.
  void deepen(int levels) {
    constexpr int most_levels = 500;
    depth_ += levels;
    if (depth_ > most_levels)
      throw query_error{error_category::invalid_input, "An expression has more than {} levels.", most_levels};
  }

  std::string take_quoted() {
    const char quote = take(1).front();
    std::string text;
    for (size_t at = 0; at < rest_.size(); ++at) {
      if (rest_[at] == quote) {
        rest_.remove_prefix(at + 1);
        return text;
      }
      if (rest_[at] == '\\' && at + 1 < rest_.size() && (rest_[at + 1] == quote || rest_[at + 1] == '\\'))
        ++at;
      text += rest_[at];
    }
    fail("a closing quote for what starts");
  }

  std::string take_name() {
    if (rest().starts_with('`'))
      return take_quoted();
    if (word().empty())
      fail("a name");
    return std::string{take(word().size())};
  }

  int64_t take_count() {
    const std::optional<int64_t> count = parse_integer(word());
    if (!count)
      fail("a whole number");
    take(word().size());
    return *count;
  }

  field_path take_path() {
    field_path path{take_name()};
    while (rest().starts_with('.') || rest().starts_with('[')) {
      deepen(1);
      if (take(1) == ".") {
        path.emplace_back(take_name());
        continue;
      }
      path.push_back(rest().starts_with('\'') ? path_step{take_quoted()} : path_step{take_count()});
      expect("]");
    }
    deepen(1 - static_cast<int>(path.size()));
    return path;
  }

  data_type take_type() {
    int levels = 1;
    deepen(1);
    data_type type = accept("MAP") ? take_members() : take_plain_type();
    for (; accept("ARRAY"); ++levels) {
      deepen(1);
      type = data_type::list_of(type);
    }
    deepen(-levels);
    return type;
  }

private:
  data_type take_members() {
    std::vector<field> members;
    expect("(");
    while (members.empty() || accept(",")) {
      std::string name = take_name();
      members.push_back({std::move(name), take_type()});
    }
    expect(")");
    return data_type::structure_of(std::move(members));
  }

  data_type take_plain_type() {
    constexpr int64_t greatest_scale = 18;
    const std::string name = in_capitals(word());
    const auto* known = std::ranges::find(plan_type_names, name, &plan_type_name::name);
    if (known == plan_type_names.end() && name != "VARDECIMAL")
      fail("a type such as BIGINT, FLOAT8 or VARCHAR");
    take(name.size());
    int64_t scale = 0;
    if (accept("(")) {
      take_count();
      scale = accept(",") ? take_count() : 0;
      if (scale > greatest_scale)
        fail(fmt::format("a scale of at most {}", greatest_scale));
      expect(")");
    }
    return known == plan_type_names.end() ? data_type::decimal(scale) : known->kind;
  }

  std::string_view whole_;
  std::string_view rest_;
  int depth_ = 0;
};

class expression_reader {
public:
  expression_reader(std::string_view text, const record& row, const binding::query_binder& queries,
                    const aggregate_maker& make_aggregate)
      : text_{text}, row_{row}, calls_{queries.calls()}, may_lack_columns_{queries.rests_on_sample()},
        make_aggregate_{make_aggregate} {}

  record read_all() {
    const expression whole = read();
    text_.expect_end();
    if (last_path_ && last_path_->as_value() == whole)
      return *last_path_;
    return {.content = whole};
  }

private:
  expression read() {
    expression_list alternatives;
    while (alternatives.empty() || text_.accept("or")) {
      expression_list conditions;
      while (conditions.empty() || text_.accept("and"))
        conditions.push_back(read_infix(1));
      alternatives.push_back(connected(op::all_of, std::move(conditions)));
    }
    return connected(op::any_of, std::move(alternatives));
  }

  expression connected(const char* connective, expression_list parts) const {
    return parts.size() == 1 ? parts.front() : make_call(connective, std::move(parts), calls_);
  }

  expression read_infix(int least_strength) {
    expression left = read_prefixed();
    for (int levels = 0;; ++levels) {
      const std::string_view ahead = text_.rest();
      const auto* next = std::ranges::find_if(
          infix_operators, [&](const infix_operator& known) { return ahead.starts_with(known.symbol); });
      if (next == infix_operators.end() || next->strength < least_strength) {
        text_.deepen(-levels);
        return left;
      }
      text_.take(next->symbol.size());
      text_.deepen(1);
      left = make_call(next->function, {left, read_infix(next->strength + 1)}, calls_);
    }
  }

  expression read_prefixed() {
    const std::string_view ahead = text_.rest();
    if (starts_with_digit(ahead.substr(ahead.starts_with('-') || ahead.starts_with('.') ? 1 : 0)))
      return read_number();
    text_.deepen(1);
    expression operand;
    if (text_.accept("-") || text_.accept("!"))
      operand = make_call(ahead.front() == '-' ? op::negate : op::negation, {read_prefixed()}, calls_);
    else
      operand = read_operand();
    text_.deepen(-1);
    return operand;
  }

  expression read_number() {
    const std::string_view ahead = text_.rest();
    size_t length = std::min(ahead.find_first_not_of("0123456789.", 1), ahead.size());
    if (length < ahead.size() && (ahead[length] == 'e' || ahead[length] == 'E'))
      length = ahead.find_first_not_of("0123456789", length + 2);
    const std::optional<int64_t> integer = parse_integer(ahead.substr(0, length));
    const std::optional<double> real = parse_real(ahead.substr(0, length));
    if (!real)
      text_.fail("a number");
    text_.take(length);
    if (!integer)
      return expression::literal(*real, type_kind::float64);
    return expression::literal(*integer,
                               std::in_range<int32_t>(*integer) ? type_kind::integer : type_kind::bigint);
  }

  expression read_operand() {
    if (text_.accept("(")) {
      expression inner = read();
      text_.expect(")");
      return inner;
    }
    if (text_.rest().starts_with('\''))
      return binding::text_constant(text_.take_quoted());
    if (text_.accept("if"))
      return read_choice(true);
    if (text_.accept("case")) {
      text_.expect("when");
      return read_choice(false);
    }
    const std::string word = in_capitals(text_.word());
    if (word == "TRUE" || word == "FALSE" || word == "NULL") {
      text_.take(word.size());
      return word == "NULL" ? expression{} : truth_literal(word == "TRUE");
    }
    if (word.empty() && !text_.rest().starts_with('`'))
      text_.fail("a value");
    const field_path path = text_.take_path();
    if (path.size() == 1 && !word.empty() && text_.accept("("))
      return word == "CAST" || word == "TRY_CAST" ? read_cast(word == "CAST") : read_call(word);
    expression found = last_path_.emplace(row_.read(path)).as_value();
    // The plan is then read again, with the columns of all rows.
    if (may_lack_columns_ && is_null_literal(found))
      throw query_error{error_category::invalid_input, "The first rows of the files lack [{}].", word};
    return found;
  }

  /// What follows `if`, or `case when`.
  expression read_choice(bool is_if) {
    expression_list branches;
    for (bool has_more = true; has_more;) {
      branches.push_back(read());
      text_.expect("then");
      branches.push_back(read());
      has_more = !is_if && text_.accept("when");
      if (!has_more) {
        text_.expect("else");
        has_more = is_if && text_.accept("if");
      }
    }
    branches.push_back(read());
    text_.expect("end");
    return make_call(op::choose, std::move(branches), calls_);
  }

  expression read_cast(bool is_strict) {
    const expression input = read();
    text_.expect("as");
    const data_type type = text_.take_type();
    text_.expect(")");
    return is_strict ? binding::drill_cast(input, type, calls_) : make_cast(input, type, calls_);
  }

  expression read_call(const std::string& name) {
    expression_list arguments;
    while (!text_.accept(")")) {
      if (!arguments.empty() && !text_.accept(","))
        text_.fail("[,] or [)]");
      arguments.push_back(read());
    }
    if (is_aggregate_function(name) || is_window_function(name)) {
      if (!make_aggregate_)
        throw query_error{error_category::invalid_input, "Function [{}] works on several rows.", name}.hint(
            "Put it among the aggregates of a groupingaggregate or a window.");
      return make_aggregate_(name, std::move(arguments));
    }
    if (name == "CONCAT") // It skips NULLs.
      for (expression& part : arguments)
        part =
            make_call(op::coalesce, {make_cast(part, type_kind::text, calls_), binding::text_constant("")});
    const auto* renamed = std::ranges::find(
        operator_names, name, [](const operator_name& known) { return in_capitals(known.written); });
    return make_call(renamed == operator_names.end() ? name : renamed->function, std::move(arguments),
                     calls_);
  }

  text_cursor text_;
  const record& row_;
  const call_context& calls_;
  bool may_lack_columns_;
  const aggregate_maker& make_aggregate_;
  std::optional<record> last_path_;
};

} // namespace

record read_expression(std::string_view text, const record& row, const binding::query_binder& queries,
                       const aggregate_maker& make_aggregate) {
  return expression_reader{text, row, queries, make_aggregate}.read_all();
}

field_path read_path(std::string_view text) {
  text_cursor cursor{text};
  field_path path = cursor.take_path();
  cursor.expect_end();
  return path;
}

data_type read_type(std::string_view text) {
  text_cursor cursor{text};
  data_type type = cursor.take_type();
  cursor.expect_end();
  return type;
}

} // namespace volley::drill
