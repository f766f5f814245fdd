#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace volley {

/// The commonest kind of time pattern, in which each field is digits at a fixed place: `yyyy-MM-dd HH:mm`.
/// It works on local times, and leaves whatever is unusual to `time_pattern`.
class fixed_time_layout {
public:
  /// These two build it from left to right. False if the pattern is not of this kind.
  bool add_field(char letter, size_t count);
  bool add_literal(std::string_view text);

  /// Returns the end of what it wrote, or null for a year that does not have four digits.
  char* print(char* output, int64_t local) const;
  std::optional<int64_t> parse(std::string_view text) const;

private:
  static constexpr std::string_view letters = "yMdHmsS";
  static constexpr std::array<size_t, letters.size()> widths{4, 2, 2, 2, 2, 2, 3};

  template <size_t Field>
  void print_field(char* output, int64_t number) const;
  template <size_t Field>
  int read_field(std::string_view text, int if_absent) const;

  std::string form_;  ///< With `0` for each digit.
  std::string spans_; ///< How far above the form's each byte may be.
  std::array<std::optional<size_t>, letters.size()> places_;
};

} // namespace volley
