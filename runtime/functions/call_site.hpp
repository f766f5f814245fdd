#pragma once

#include "runtime/expressions/calls.hpp"
#include "runtime/functions/function_doc.hpp"

namespace volley {

/// A call whose arguments are being checked and converted. Each fault is a `query_error` that shows the
/// function's usage. Positions count from 0.
class call_site {
public:
  call_site(const function_doc& doc, std::vector<expression> arguments, const call_context& context);

  std::string_view name() const { return doc_.canonical_name(); }
  const call_context& context() const { return context_; }
  size_t size() const { return arguments_.size(); }
  expression& operator[](size_t position) { return arguments_[position]; }
  std::vector<expression>& arguments() { return arguments_; }

  /// The type of one value: being multi-value is no concern of an ordinary function.
  data_type type(size_t position) const;

  /// Whether the call will apply to each element of some argument.
  bool has_multi_value() const;

  void expect_count(size_t count) const { expect_count(count, count); }
  void expect_count(size_t least, size_t most) const;

  /// Makes the conversions that need no CAST.
  void convert(size_t position, const data_type& target);
  void convert_all(const data_type& target);
  /// To BIGINT or DOUBLE, unless it is a number already. Returns its type.
  data_type convert_to_number(size_t position);
  /// A multi-value row becomes an array of its values, and any other value an array of one. Returns its type.
  data_type convert_to_array(size_t position);
  /// Booleans and times are spelled as the integers that Druid holds them as.
  void convert_to_text_array(size_t position);
  /// Converts these arguments to their common type, and returns it.
  data_type unify(const std::vector<size_t>& positions);
  data_type unify_all();

  /// Supplies the argument if the call stops just before it.
  void default_to(size_t position, expression fallback);
  /// A missing or NULL zone is the query's.
  void default_to_query_zone(size_t position);

  /// The value of an argument that must be a constant other than NULL.
  value constant(size_t position, const data_type& target);

  [[noreturn]] void refuse(size_t position, std::string_view expected) const;

  /// The finished call, or its value if every argument is a literal.
  expression finish(const data_type& result);

  /// Another checked call, for functions that are defined by others.
  expression call(std::string_view function, std::vector<expression> arguments) const;

private:
  const function_doc& doc_;
  std::vector<expression> arguments_;
  const call_context& context_;
};

expression integer_literal(int64_t integer);
expression text_literal(std::string text);
expression null_literal(data_type type);
bool is_null_literal(const expression& tree);

} // namespace volley
