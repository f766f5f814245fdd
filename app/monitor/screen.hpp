#pragma once

#include "app/monitor/monitor_view.hpp"

#include <chrono>
#include <optional>
#include <span>

namespace volley {

enum class monitor_key : uint8_t { up, down, page_up, page_down, fold, cancel, yes, quit, other };

/// The whole terminal, for as long as this object lives.
class screen {
public:
  screen();
  screen(const screen&) = delete;
  screen& operator=(const screen&) = delete;
  ~screen();

  /// How many lines fit above the footer.
  size_t height() const;
  void draw(std::span<const monitor_line> lines, const json* chosen_query, std::string_view footer);
  /// Nothing if `limit` passes, or a signal comes, first.
  std::optional<monitor_key> read_key(std::chrono::milliseconds limit);
};

} // namespace volley
