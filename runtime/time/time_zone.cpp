#include "runtime/time/time_zone.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/text_limits.hpp"
#include "runtime/time/calendar.hpp"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

namespace volley {
namespace {

/// Changes of offset between these times are kept in a table, which is much quicker than cctz.
constexpr int64_t table_start = days_from_civil({.year = 1900}) * millis_per_day;
constexpr int64_t table_end = days_from_civil({.year = 2100}) * millis_per_day;
/// The table's index has a slot for about every 200 days.
constexpr int slot_bits = 34;

cctz::time_point<cctz::seconds> to_point(int64_t instant) {
  return cctz::time_point<cctz::seconds>{cctz::seconds{floor_divide(instant, millis_per_second)}};
}

/// cctz reads the name as a path, so nothing that could leave its folder may reach it.
bool looks_like_zone_name(std::string_view name) {
  constexpr size_t longest_name = 64;
  const auto is_allowed = [](unsigned char character) {
    return std::isalnum(character) != 0 || std::string_view{"/_+-"}.find(character) != std::string_view::npos;
  };
  return !name.empty() && name.size() <= longest_name &&
         std::isupper(static_cast<unsigned char>(name[0])) != 0 && !name.starts_with("Fixed/") &&
         name.find("//") == std::string_view::npos && std::ranges::all_of(name, is_allowed);
}

/// cctz remembers for ever each name that it failed to load, and rows can hold any number of those.
bool has_zone_file(std::string_view name) {
  static const std::filesystem::path folder = [] {
    const char* const chosen = std::getenv("TZDIR"); // NOLINT(concurrency-mt-unsafe)
    return chosen != nullptr && *chosen != '\0' ? chosen : "/usr/share/zoneinfo";
  }();
  std::error_code missing;
  return std::filesystem::is_regular_file(folder / name, missing);
}

std::optional<int64_t> take_two_digits(std::string_view& text, int64_t limit) {
  if (text.size() < 2 || text[0] < '0' || text[0] > '9' || text[1] < '0' || text[1] > '9')
    return std::nullopt;
  const int64_t number = ((text[0] - '0') * 10) + (text[1] - '0');
  text.remove_prefix(2);
  return number < limit ? std::optional{number} : std::nullopt;
}

} // namespace

struct time_zone::rules {
  struct span {
    int64_t end = 0;
    int64_t offset = 0;
  };

  explicit rules(cctz::time_zone loaded) : zone{loaded} {
    for (int64_t start = table_start; start < table_end; start = spans.back().end)
      spans.push_back({.end = next_change(start), .offset = slow_offset(start)});
    uint32_t position = 0;
    for (int64_t start = table_start; start < table_end; start += int64_t{1} << slot_bits) {
      while (spans[position].end <= start)
        ++position;
      first_span_of_slot.push_back(position);
    }
  }

  int64_t slow_offset(int64_t instant) const {
    return zone.lookup(to_point(instant)).offset * millis_per_second;
  }

  int64_t next_change(int64_t instant) const {
    cctz::time_zone::civil_transition change;
    if (!zone.next_transition(to_point(instant), &change))
      return table_end;
    return std::max(instant + 1, zone.lookup(change.to).trans.time_since_epoch().count() * millis_per_second);
  }

  cctz::time_zone zone;
  std::vector<span> spans;
  std::vector<uint32_t> first_span_of_slot;
};

const time_zone::rules* time_zone::load(std::string_view name) {
  static std::mutex lock;
  static auto& loaded = *new std::map<std::string, rules, std::less<>>; // Outlives threads that exit late.
  const std::scoped_lock guard{lock};
  if (const auto known = loaded.find(name); known != loaded.end())
    return &known->second;
  cctz::time_zone zone;
  if (!looks_like_zone_name(name) || !has_zone_file(name) || !cctz::load_time_zone(std::string{name}, &zone))
    return nullptr;
  return &loaded.emplace(name, rules{zone}).first->second;
}

std::optional<time_zone> time_zone::find(std::string_view name) {
  time_zone found;
  if (name == "UTC" || name == "Etc/UTC" || name == "GMT")
    return found;
  if (const auto offset = parse_utc_offset(name)) {
    found.fixed_offset_ = *offset;
    return found;
  }
  found.rules_ = load(name);
  return found.rules_ != nullptr ? std::optional{found} : std::nullopt;
}

time_zone time_zone::named(std::string_view name) {
  if (const auto found = find(name))
    return *found;
  throw query_error{error_category::invalid_input, "Time zone [{}] is not known.", quotable_part(name)}.hint(
      "Use a name such as America/Los_Angeles, or an offset such as -08:00.");
}

std::string time_zone::name() const {
  if (!is_fixed())
    return rules_->zone.name();
  if (is_utc())
    return "UTC";
  std::string offset = "+00:00:00";
  offset.resize(print_utc_offset(offset.data(), fixed_offset_) - offset.data());
  return offset;
}

std::string time_zone::abbreviation_at(int64_t instant) const {
  return is_fixed() ? name() : rules_->zone.lookup(to_point(instant)).abbr;
}

int64_t time_zone::look_up_offset(int64_t instant) const {
  if (instant < table_start || instant >= table_end)
    return rules_->slow_offset(instant);
  const rules::span* span = &rules_->spans[rules_->first_span_of_slot[(instant - table_start) >> slot_bits]];
  while (span->end <= instant)
    ++span;
  return span->offset;
}

int64_t time_zone::offset_of_local(int64_t local) const {
  const int64_t before = look_up_offset(add_within_range(local, -millis_per_day));
  const int64_t after = look_up_offset(add_within_range(local, millis_per_day));
  const auto holds = [&](int64_t offset) {
    return look_up_offset(add_within_range(local, -offset)) == offset;
  };
  return before == after || holds(before) || !holds(after) ? before : after;
}

std::optional<int64_t> parse_utc_offset(std::string_view text) {
  if (text == "Z" || text == "z")
    return 0;
  if (!text.starts_with('+') && !text.starts_with('-'))
    return std::nullopt;
  const int64_t sign = text.front() == '-' ? -1 : 1;
  text.remove_prefix(1);
  int64_t total = 0;
  for (const int64_t unit : {millis_per_hour, millis_per_minute, millis_per_second}) {
    const auto count = take_two_digits(text, unit == millis_per_hour ? 24 : 60);
    if (!count)
      return std::nullopt;
    total += *count * unit;
    if (text.empty())
      return sign * total;
    if (text.front() == ':')
      text.remove_prefix(1);
  }
  return std::nullopt;
}

char* print_utc_offset(char* output, int64_t offset_millis) {
  const int64_t seconds = std::abs(offset_millis) / millis_per_second;
  const auto print_field = [&](char before, int64_t number) {
    *output++ = before;
    *output++ = static_cast<char>('0' + (number / 10));
    *output++ = static_cast<char>('0' + (number % 10));
  };
  print_field(offset_millis < 0 ? '-' : '+', seconds / 3600);
  print_field(':', seconds / 60 % 60);
  if (seconds % 60 != 0)
    print_field(':', seconds % 60);
  return output;
}

} // namespace volley
