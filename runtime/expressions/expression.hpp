#pragma once

#include "runtime/columns/data_type.hpp"
#include "runtime/columns/value.hpp"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace volley {

/// In a logical plan, a number that is unique in the query. In a stage, a position in the batch.
using column_id = uint32_t;

/// A typed, immutable tree of columns, literals and calls. Copies share it.
class expression {
public:
  /// A NULL literal.
  expression();

  static expression column(column_id id, data_type type);
  static expression literal(value constant, data_type type);
  /// Takes the call as it is. `make_call` is what checks arguments, converts them and finds the type.
  static expression call(std::string function, std::vector<expression> arguments, data_type type);

  bool is_column() const { return node_->form == node_form::column; }
  bool is_literal() const { return node_->form == node_form::literal; }
  bool is_call() const { return node_->form == node_form::call; }
  bool is_call(std::string_view name) const { return is_call() && node_->function == name; }

  const data_type& type() const { return node_->type; }
  column_id id() const { return node_->id; }
  const value& constant() const { return node_->constant; }
  const std::string& function() const { return node_->function; }
  const std::vector<expression>& arguments() const { return node_->arguments; }

  /// The same call on other arguments of the same types.
  expression with_arguments(std::vector<expression> arguments) const;

  /// Replaces each column by what `replacement` gives for it.
  expression replace_columns(const std::function<expression(const expression&)>& replacement) const;

  /// The columns that it reads, in order of id, each once.
  std::vector<column_id> column_ids() const;

  /// For plans and messages.
  std::string to_string(const std::function<std::string(column_id)>& name_of = {}) const;

  size_t hash() const { return node_->hash; }
  bool operator==(const expression& other) const;

private:
  enum class node_form : uint8_t { column, literal, call };
  struct node {
    node_form form = node_form::literal;
    data_type type;
    column_id id = 0;
    value constant;
    std::string function;
    std::vector<expression> arguments;
    size_t hash = 0;
  };

  explicit expression(node made);

  std::shared_ptr<const node> node_;
};

/// The calls that plans are built from and that the optimizer understands.
namespace op {
inline constexpr const char* all_of = "AND"; ///< Two or more arguments.
inline constexpr const char* any_of = "OR";  ///< Two or more arguments.
inline constexpr const char* negation = "NOT";
inline constexpr const char* equal = "=";
inline constexpr const char* not_equal = "<>";
inline constexpr const char* less = "<";
inline constexpr const char* less_or_equal = "<=";
inline constexpr const char* greater = ">";
inline constexpr const char* greater_or_equal = ">=";
inline constexpr const char* not_distinct = "IS NOT DISTINCT FROM";
inline constexpr const char* is_null = "IS NULL";
inline constexpr const char* is_not_null = "IS NOT NULL";
inline constexpr const char* is_true = "IS TRUE";
inline constexpr const char* is_false = "IS FALSE";
inline constexpr const char* in_list = "IN"; ///< The tested value, then the candidates.
inline constexpr const char* like = "LIKE";  ///< Text, pattern and perhaps an escape character.
inline constexpr const char* add = "+";
inline constexpr const char* subtract = "-";
inline constexpr const char* multiply = "*";
inline constexpr const char* divide = "/";
inline constexpr const char* negate = "NEGATE";
inline constexpr const char* concatenate = "||";
inline constexpr const char* choose = "CASE"; ///< Condition, result, condition, result..., and the ELSE.
inline constexpr const char* coalesce = "COALESCE";
inline constexpr const char* cast = "CAST"; ///< To the call's type. Where times are involved, a zone follows.
} // namespace op

} // namespace volley
