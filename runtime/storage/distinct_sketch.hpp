#pragma once

#include <cstdint>
#include <span>
#include <string>

/// A HyperLogLog of 256 one-byte registers: enough to plan by, with an error of about 7%.
namespace volley::distinct_sketch {

void add(std::string& sketch, std::span<const uint64_t> hashes);
void merge(std::string& sketch, std::string_view other);
double estimate(std::string_view sketch);

} // namespace volley::distinct_sketch
