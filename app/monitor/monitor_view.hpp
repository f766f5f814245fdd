#pragma once

#include "runtime/json/json.hpp"

#include <set>

/// The text of `volley top`, made from answers of `/volley/v1/monitor`.
namespace volley {

enum class line_style : uint8_t { plain, heading, working, held_up, failed, over };

struct monitor_line {
  std::string text; ///< Safe to show on a terminal.
  line_style style = line_style::plain;
  const json* query = nullptr; ///< On a controller's line, its entry in the answer.
};

/// Rates are taken since `earlier`, or since a stage began if `earlier` is null or does not show it. A
/// query's stages and partitions are listed while it runs; for the ids in `toggled` it is the other way
/// round.
std::vector<monitor_line> monitor_lines(const json& now, const json& earlier,
                                        const std::set<std::string>& toggled);

/// Three significant digits: `950`, `12.3k`, `4.56M`.
std::string brief_amount(double amount, double step = 1000);

} // namespace volley
