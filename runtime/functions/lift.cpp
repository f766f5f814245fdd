#include "runtime/functions/lift.hpp"

namespace volley {
namespace {

struct signature {
  std::vector<parameter> parameters;
  std::vector<value> defaults;
  data_type result;

  expression operator()(call_site& site) const {
    const size_t before_zone = parameters.size() - (parameters.back().is_zone ? 1 : 0);
    const size_t required = before_zone - defaults.size();
    site.expect_count(required, parameters.size());
    for (size_t position = 0; position < parameters.size(); ++position) {
      const parameter& wanted = parameters[position];
      if (wanted.is_zone)
        site.default_to_query_zone(position);
      else if (position >= required)
        site.default_to(position, expression::literal(defaults[position - required], wanted.type));
      site.convert(position, wanted.type);
      if (wanted.check_literal != nullptr && site[position].is_literal() && !is_null_literal(site[position]))
        wanted.check_literal(site[position].constant().text());
    }
    return site.finish(result);
  }
};

} // namespace

implementation lifted_implementation(std::span<const parameter> parameters, data_type result,
                                     kernel_factory prepare, const lift_options& options) {
  signature bind{{parameters.begin(), parameters.end()}, options.defaults, options.result.value_or(result)};
  return {std::move(bind), prepare, options.cost};
}

column lifting::number_writer::finish() {
  if (shape_ == layout::reals)
    return column::of_reals(values_.share().as<double>(), nulls_.share());
  return column::of_integers(values_.share(), nulls_.share());
}

} // namespace volley
