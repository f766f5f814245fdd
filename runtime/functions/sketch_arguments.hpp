#pragma once

#include "runtime/functions/call_site.hpp"

/// The arguments that sketch functions and sketch aggregates share.
namespace volley {

/// From a sketch of that kind, or from base64 text.
void convert_to_sketch(call_site& site, size_t position, std::string_view sketch_name);

/// Of a constant `lgK`.
int64_t hll_size_bits(call_site& site, size_t position);
/// Checks a constant such as `HLL_4`. It changes nothing: a register is always a byte.
void check_hll_type(call_site& site, size_t position);

/// The logarithm of a constant that must be a power of two within these bounds.
int64_t bits_of_size(call_site& site, size_t position, unsigned least_bits, unsigned most_bits);

} // namespace volley
