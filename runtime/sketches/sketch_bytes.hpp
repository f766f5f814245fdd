#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

/// What every stored sketch starts with, and how the rest is read and written. docs/sketches.md has the
/// layouts.
namespace volley {

/// The numbers are stored.
enum class sketch_kind : uint8_t { hll = 'H', theta = 'T', quantiles = 'Q' };

/// The names of their types, which are Druid's.
namespace sketch_names {
inline constexpr const char* hll = "HLLSketch";
inline constexpr const char* theta = "thetaSketch";
inline constexpr const char* quantiles = "quantilesDoublesSketch";
} // namespace sketch_names

class sketch_writer {
public:
  sketch_writer(sketch_kind kind, uint8_t size_bits);

  template <class T>
  void write(T number) {
    write_all(std::span<const T>{&number, 1});
  }
  template <class T>
  void write_all(std::span<const T> numbers) {
    bytes_.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
  }

  std::string finish() { return std::move(bytes_); }

private:
  std::string bytes_;
};

/// The bytes may come from a user, so whatever is wrong with them is a `query_error`.
class sketch_reader {
public:
  sketch_reader(sketch_kind kind, std::string_view bytes);

  uint8_t size_bits() const { return size_bits_; }
  size_t remaining_bytes() const { return rest_.size(); }

  std::string_view read_bytes(size_t count);
  template <class T>
  T read() {
    T number{};
    std::memcpy(&number, read_bytes(sizeof number).data(), sizeof number);
    return number;
  }

  void expect(bool is_sound) const {
    if (!is_sound) [[unlikely]]
      refuse();
  }

private:
  [[noreturn]] void refuse() const;

  sketch_kind kind_;
  std::string_view rest_;
  uint8_t size_bits_ = 0;
};

} // namespace volley
