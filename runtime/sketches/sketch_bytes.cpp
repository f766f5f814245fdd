#include "runtime/sketches/sketch_bytes.hpp"

#include "runtime/base/error.hpp"

namespace volley {
namespace {

constexpr char magic = 'V';
constexpr uint8_t format_version = 1;

} // namespace

sketch_writer::sketch_writer(sketch_kind kind, uint8_t size_bits)
    : bytes_{magic, static_cast<char>(kind), format_version, static_cast<char>(size_bits)} {}

sketch_reader::sketch_reader(sketch_kind kind, std::string_view bytes) : kind_{kind}, rest_{bytes} {
  expect(read<char>() == magic && read<sketch_kind>() == kind && read<uint8_t>() == format_version);
  size_bits_ = read<uint8_t>();
}

std::string_view sketch_reader::read_bytes(size_t count) {
  expect(count <= rest_.size());
  return std::exchange(rest_, rest_.substr(count)).substr(0, count);
}

void sketch_reader::refuse() const {
  const char* name = sketch_names::quantiles;
  if (kind_ != sketch_kind::quantiles)
    name = kind_ == sketch_kind::hll ? sketch_names::hll : sketch_names::theta;
  throw query_error{error_category::invalid_input, "A value is not a sound [{}] made by Volley.", name}.hint(
      "Sketches from Apache DataSketches have other bytes: build them again from the rows.");
}

} // namespace volley
