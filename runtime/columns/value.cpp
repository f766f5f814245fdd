#include "runtime/columns/value.hpp"

#include "runtime/base/error.hpp"

#include <algorithm>
#include <cmath>

namespace volley {
namespace {

template <class T>
int three_way(const T& left, const T& right) {
  return static_cast<int>(right < left) - static_cast<int>(left < right);
}

double as_real(const value& number) {
  return number.is_real() ? number.real() : static_cast<double>(number.integer());
}

} // namespace

std::string value::to_string() const {
  if (is_null())
    return "NULL";
  if (is_integer())
    return std::to_string(integer());
  if (is_real())
    return fmt::format("{}", real());
  if (is_text())
    return fmt::format("'{}'", text());
  std::string joined;
  for (const value& element : elements())
    joined += (joined.empty() ? "" : ", ") + element.to_string();
  return fmt::format("[{}]", joined);
}

bool value::operator==(const value& other) const {
  if (content_.index() != other.content_.index())
    return false;
  return is_list() ? elements() == other.elements() : compare(*this, other) == 0;
}

int compare_reals(double left, double right) {
  if (std::isnan(left) || std::isnan(right))
    return three_way(std::isnan(left), std::isnan(right));
  return three_way(left, right);
}

int compare(const value& left, const value& right) {
  if (left.is_null() || right.is_null())
    return three_way(!left.is_null(), !right.is_null());
  if (left.is_integer() && right.is_integer())
    return three_way(left.integer(), right.integer());
  if (left.is_text())
    return left.text().compare(right.text());
  if (!left.is_list())
    return compare_reals(as_real(left), as_real(right));
  const size_t common = std::min(left.elements().size(), right.elements().size());
  for (size_t index = 0; index < common; ++index)
    if (const int order = compare(left.elements()[index], right.elements()[index]); order != 0)
      return order;
  return three_way(left.elements().size(), right.elements().size());
}

} // namespace volley
