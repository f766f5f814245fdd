#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/functions/comparison.hpp"
#include "runtime/functions/registry.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

namespace volley {
namespace {

/// The entries become two constant arrays, so that every worker sees the lookup as the query's start did.
expression bind_lookup(call_site& site) {
  site.expect_count(2, 3);
  site.convert_all(type_kind::text);
  const std::string name = site.constant(1, type_kind::text).text();
  auto entries = site.context().find_lookup ? site.context().find_lookup(name) : std::nullopt;
  if (!entries)
    throw query_error{error_category::invalid_input, "Lookup [{}] is not known.", name};
  value::list keys;
  value::list values;
  for (auto& [key, found] : *entries) {
    keys.emplace_back(std::move(key));
    values.emplace_back(std::move(found));
  }
  const expression fallback = site.size() == 3 ? site[2] : expression{};
  const data_type texts = data_type::list_of(type_kind::text);
  site.arguments() = {site[0], expression::literal(std::move(keys), texts),
                      expression::literal(std::move(values), texts)};
  const expression found = site.finish(type_kind::text);
  return is_null_literal(fallback) ? found : site.call(op::coalesce, {found, fallback});
}

class lookup_kernel final : public kernel {
public:
  explicit lookup_kernel(const expression& call) : call_{call} {
    const value::list& keys = call_.arguments()[1].constant().elements();
    codes_.reserve(keys.size());
    for (uint32_t code = 0; code < keys.size(); ++code)
      codes_[keys[code].text()] = code;
    column_builder values{type_kind::text};
    for (const value& found : call_.arguments()[2].constant().elements())
      values.add_value(found);
    values.add_text(""); // The code of NULL rows, even if the lookup is empty.
    values_ = std::make_shared<const column>(values.finish());
  }

  size_t operands_needed() const override { return 1; }

  column run(operands arguments, size_t rows) override {
    const text_rows keys{arguments[0]};
    buffer<uint32_t> codes{rows};
    buffer<uint8_t> missing{rows};
    for (size_t row = 0; row < rows; ++row) {
      const auto found = codes_.find(keys[row]);
      missing[row] = found == codes_.end() ? 1 : 0;
      codes[row] = found == codes_.end() ? values_->size() - 1 : found->second;
    }
    return column::of_codes(codes.share(), values_,
                            either_null(missing.share(), arguments[0].values.nulls()));
  }

private:
  expression call_; ///< Keeps the keys alive.
  boost::unordered_flat_map<std::string_view, uint32_t, text_hash> codes_;
  std::shared_ptr<const column> values_;
};

} // namespace

void add_lookup_function(function_registry& functions) {
  functions.add({"LOOKUP(key, lookup[, default])",
                 "The value that the named lookup has for `key`; otherwise `default`, or NULL.",
                 "LOOKUP('fr', 'countries')", "'France'"},
                {bind_lookup, make_kernel<lookup_kernel>});
}

} // namespace volley
