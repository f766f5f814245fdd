#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace volley {

/// A format of Java's `String.format`, in English: `%[argument$][flags][width][.precision]conversion`.
class java_format {
public:
  using argument = std::variant<std::monostate, int64_t, double, std::string_view>;

  /// A bad format is a `query_error`, and so are too few arguments and one of the wrong kind.
  explicit java_format(std::string_view format);

  void check_argument_count(size_t count) const;
  /// It stops early once `output` is longer than `most_bytes`.
  void append(std::string& output, std::span<const argument> arguments, size_t most_bytes) const;

  struct specifier {
    std::string text_before;
    size_t position = 0;
    std::string flags;
    size_t width = 0;
    std::optional<size_t> precision;
    char conversion = 0; ///< In lower case.
    bool upper_case = false;

    bool has(char flag) const { return flags.find(flag) != std::string::npos; }
  };

private:
  std::vector<specifier> specifiers_;
  std::string text_after_;
  size_t argument_count_ = 0;
};

} // namespace volley
