#pragma once

#include "runtime/json/json.hpp"
#include "sql/optimizer/predicates.hpp"

namespace volley::drill {

/// Spells bound expressions in the language of logical plans, so that they read back as the same values. What
/// cannot be spelled so is an `unsupported` error.
class expression_writer {
public:
  explicit expression_writer(const call_context& calls) : calls_{calls} {}

  /// A name that no other column of the plan has.
  const std::string& name_of(const plan_column& column);
  /// Its columns must have been named.
  std::string text_of(const expression& tree) const;
  /// An entry of `exprs` or `aggregations`.
  json entry_of(const plan_column& column, const aggregate_call& call);
  /// An entry of `orderings`.
  json ordering_of(const expression& key, bool descending, bool nulls_last) const;
  /// A cell of `values`.
  json cell_of(const expression& literal) const;

private:
  std::string literal_text(const expression& literal) const;
  std::string call_text(const expression& call) const;
  std::string applied(std::string_view function, const expression_list& arguments) const;

  const call_context& calls_;
  std::map<column_id, std::string> names_;
  std::set<std::string> taken_;
};

std::string in_backticks(std::string_view name);
std::string type_text(const data_type& type);

[[noreturn]] void refuse_to_write(std::string_view what);

} // namespace volley::drill
