#include "runtime/functions/sketch_arguments.hpp"

#include "runtime/base/error.hpp"
#include "runtime/sketches/hll_sketch.hpp"

namespace volley {

void convert_to_sketch(call_site& site, size_t position, std::string_view sketch_name) {
  site.convert(position, data_type::sketch(std::string{sketch_name}));
}

int64_t hll_size_bits(call_site& site, size_t position) {
  const int64_t bits = site.constant(position, type_kind::bigint).integer();
  if (bits < hll_sketch::least_size_bits || bits > hll_sketch::most_size_bits)
    throw query_error{error_category::invalid_input,
                      "The lgK of {} must be from {} to {}, but is {}.",
                      site.name(),
                      hll_sketch::least_size_bits,
                      hll_sketch::most_size_bits,
                      bits};
  return bits;
}

void check_hll_type(call_site& site, size_t position) {
  const std::string type = site.constant(position, type_kind::text).text();
  if (type != "HLL_4" && type != "HLL_6" && type != "HLL_8")
    throw query_error{error_category::invalid_input, "[{}] is not a type of HLL sketch.", type}.hint(
        "Use HLL_4, HLL_6 or HLL_8.");
}

int64_t bits_of_size(call_site& site, size_t position, unsigned least_bits, unsigned most_bits) {
  const int64_t size = site.constant(position, type_kind::bigint).integer();
  if (size < 1 << least_bits || size > 1 << most_bits || !std::has_single_bit(static_cast<uint64_t>(size)))
    throw query_error{error_category::invalid_input,
                      "The size of {} must be a power of two from {} to {}, but is {}.",
                      site.name(),
                      1 << least_bits,
                      1 << most_bits,
                      size};
  return std::countr_zero(static_cast<uint64_t>(size));
}

} // namespace volley
