#include "runtime/aggregates/accumulator.hpp"

#include "runtime/aggregates/basic_accumulators.hpp"
#include "runtime/aggregates/registry.hpp"
#include "runtime/columns/gather.hpp"

namespace volley {

column accumulator::states_of_rows(std::span<const column> arguments, size_t rows) {
  const buffer<uint32_t> groups = consecutive_rows(0, rows);
  grow(rows);
  add(groups.span(), arguments);
  column made = states(groups.span());
  clear();
  return made;
}

void accumulator::add_to_only_group(std::span<const column> arguments, size_t rows) {
  add(buffer<uint32_t>{rows, 0}.span(), arguments);
}

std::unique_ptr<accumulator> make_accumulator(const accumulator_spec& spec) {
  std::unique_ptr<accumulator> basic = make_basic_accumulator(spec);
  return basic ? std::move(basic) : make_registered_accumulator(spec);
}

} // namespace volley
