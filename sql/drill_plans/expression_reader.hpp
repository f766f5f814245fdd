#pragma once

#include "sql/binder/query_binder.hpp"
#include "sql/drill_plans/record.hpp"

#include <array>

/// The expression language of logical plans.
namespace volley::drill {

struct operator_name {
  std::string_view written;
  std::string_view function;
};

/// The calls that plans name otherwise than SQL does. Where two names mean one call, EXPLAIN uses the first.
inline constexpr auto operator_names = std::to_array<operator_name>({
    {"add", op::add},
    {"subtract", op::subtract},
    {"multiply", op::multiply},
    {"divide", op::divide},
    {"modulo", "MOD"},
    {"negative", op::negate},
    {"xor", "BITWISE_XOR"},
    {"equal", op::equal},
    {"not_equal", op::not_equal},
    {"less_than", op::less},
    {"greater_than", op::greater},
    {"less_than_or_equal_to", op::less_or_equal},
    {"greater_than_or_equal_to", op::greater_or_equal},
    {"is_not_distinct_from", op::not_distinct},
    {"booleanAnd", op::all_of},
    {"booleanOr", op::any_of},
    {"not", op::negation},
    {"isnull", op::is_null},
    {"isnotnull", op::is_not_null},
    {"istrue", op::is_true},
    {"isfalse", op::is_false},
    {"in", op::in_list},
    {"like", op::like},
    {"concatOperator", op::concatenate},
    {"textcat", "CONCAT"},
});

struct plan_type_name {
  std::string_view name;
  type_kind kind;
};

/// Likewise for the types that have no parts.
inline constexpr auto plan_type_names = std::to_array<plan_type_name>({
    {"INT", type_kind::integer},
    {"BIGINT", type_kind::bigint},
    {"FLOAT4", type_kind::float32},
    {"FLOAT8", type_kind::float64},
    {"BIT", type_kind::boolean},
    {"VARCHAR", type_kind::text},
    {"VARBINARY", type_kind::binary},
    {"DATE", type_kind::date},
    {"TIME", type_kind::time},
    {"TIMESTAMP", type_kind::timestamp},
    {"JSON", type_kind::json},
    {"NULL", type_kind::null},
    {"INTEGER", type_kind::integer},
    {"FLOAT", type_kind::float32},
    {"DOUBLE", type_kind::float64},
    {"BOOLEAN", type_kind::boolean},
});

/// Gives the value of a call of an aggregate or a window function.
using aggregate_maker = std::function<expression(const std::string& function, expression_list arguments)>;

/// Paths start at `row`, and one that leads to a map gives it as it is. Without `make_aggregate`, an
/// aggregate is an error.
record read_expression(std::string_view text, const record& row, const binding::query_binder& queries,
                       const aggregate_maker& make_aggregate = {});

field_path read_path(std::string_view text);
data_type read_type(std::string_view text);

} // namespace volley::drill
