#pragma once

#include "sql/parser/parser.hpp"
#include "sql/parser/token_cursor.hpp"

namespace volley::syntax {

/// Bounds on one statement. They keep every later phase, all of which recurse, within its stack.
inline constexpr uint32_t deepest_nesting = 500;
inline constexpr uint32_t query_nesting_cost = 5;
inline constexpr size_t most_grouping_sets = 4096;

/// How tightly operators bind, loosest first. As in Druid, `||` binds like `*`.
enum class precedence : uint8_t {
  disjunction,
  conjunction,
  negation,
  test,
  comparison,
  range,
  sum,
  product,
  sign
};

/// A recursive descent parser. Each section below is implemented in the file that it names.
class parser : private token_cursor {
public:
  using token_cursor::token_cursor;

  statement parse_whole_statement(const value& dialect_name);
  data_type parse_whole_type();
  std::vector<field> parse_whole_inline_schema();

private:
  /// Counts levels of nesting for as long as it lives.
  class nesting {
  public:
    explicit nesting(parser& owner) : owner_{owner}, before_{owner.depth_} {}
    nesting(const nesting&) = delete;
    nesting& operator=(const nesting&) = delete;
    ~nesting() { owner_.depth_ = before_; }
    void deepen(uint32_t levels);

  private:
    parser& owner_;
    uint32_t before_;
  };

  // parse_statements.cpp
  setting parse_setting();
  void parse_command(statement& parsed);
  void parse_ingestion(statement& parsed);
  void parse_target_table(ingestion& target);
  void parse_export_target(ingestion& target);
  std::string parse_chunk_period();
  std::shared_ptr<const query> parse_described();

  // parse_queries.cpp
  using query_pointer = std::shared_ptr<query>;
  using key_sets = std::vector<std::vector<uint32_t>>;
  bool at_query() const;
  bool at_parenthesized_query(size_t ahead = 0) const;
  query_pointer parse_query();
  query_pointer parse_parenthesized_query();
  void parse_with();
  query_pointer parse_set_operations(bool intersections);
  query_pointer parse_query_term();
  query_pointer parse_whole_table();
  void parse_query_ending(query& parsed);
  void parse_select(select& parsed);
  select_item parse_select_item();
  std::string parse_alias();
  std::vector<std::string> parse_name_list();
  std::vector<order_item> parse_order_items();
  group_by parse_group_by();
  key_sets parse_grouping_element(group_by& parsed);
  std::vector<uint32_t> parse_key_group(group_by& parsed);

  // parse_sources.cpp
  source parse_joins();
  bool parse_join_operator(source& joined);
  void parse_join_condition(source& joined);
  source parse_aliased_source();
  void parse_source_alias(source& parsed);
  source parse_source();
  void parse_table_name(source& parsed);
  void parse_table_function(source& parsed);
  void parse_table_arguments(source& parsed);
  std::vector<field> parse_declared_columns();
  source parse_rotation(source input);
  void parse_pivot(rotation& parsed);
  void parse_unpivot(rotation& parsed);
  std::vector<expression> parse_one_or_several();

  // parse_expressions.cpp
  expression parse_expression(precedence loosest = precedence::disjunction);
  std::vector<expression> parse_expression_list();
  std::optional<precedence> next_precedence() const;
  expression parse_operators(expression left, precedence loosest = precedence::disjunction);
  expression parse_operator(expression left, precedence level);
  expression parse_connective(expression left, precedence level);
  std::vector<expression> parse_chained_operands(const std::string& word, precedence tighter);
  expression parse_test(expression left);
  expression parse_comparison(expression left);
  expression parse_range_test(expression left);
  expression parse_between(expression left);
  expression parse_like(expression left);
  expression parse_arithmetic(expression left, precedence level);
  expression parse_prefixed();
  expression parse_suffixes(expression made);
  expression parse_primary();
  expression parse_parenthesized();
  expression parse_escape();
  expression parse_case();
  expression parse_name();
  /// These make a node that runs from `start` to the last token taken.
  expression node(form kind, source_span start, std::vector<expression> operands) const;
  expression call(std::string function, source_span start, std::vector<expression> operands) const;
  expression apply(std::string function, expression operand) const;
  expression apply(std::string function, expression left, expression right) const;
  expression parse_quantified(std::string comparison, expression left);

  // parse_calls.cpp
  expression parse_call();
  expression parse_ordinary_call(std::string function, source_span start);
  std::optional<expression> parse_special_call(const std::string& function, source_span start);
  expression parse_rounding(const std::string& function, source_span start);
  expression parse_trim(source_span start);
  expression parse_with_keywords(std::string function, source_span start,
                                 std::initializer_list<std::string_view> keywords);
  expression parse_json_value(source_span start);
  expression parse_json_object(source_span start);
  expression parse_unit();
  std::string parse_unit_as_period();
  void parse_call_suffixes(call_clauses& clauses);
  window parse_window();
  window_frame parse_frame();
  frame_bound parse_frame_bound();

  // parse_literals.cpp
  std::optional<expression> parse_literal();
  expression parse_number(source_span start, bool negative);
  bool at_interval() const;
  expression parse_interval();
  expression parse_computed_interval(source_span start);
  expression parse_time_difference(expression difference);
  bool at_interval_field(size_t ahead) const;
  size_t parse_interval_field();
  data_type parse_type();
  data_type parse_element_type();
  uint8_t parse_precision();
  static expression literal(value constant, data_type type, source_span span);

  // parse_drill.cpp
  bool parse_drill_command(statement& parsed);
  void parse_drill_table_name(source& parsed);
  expression parse_drill_name();
  void skip_nulls(std::vector<expression>& arguments) const;

  bool is_drill_ = false;
  std::vector<std::string> column_names_;
  uint32_t depth_ = 0;
  uint16_t tallest_ = 0; ///< The greatest height so far inside the expression that is being parsed.
  int64_t parameter_count_ = 0;
  std::vector<with_query> visible_with_; ///< The innermost is last.
};

} // namespace volley::syntax
