#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace volley {

/// A fixed offset or an IANA zone. Cheap to copy, and safe to share between threads.
///
/// An instant is epoch milliseconds. A local time is what a wall clock shows, counted as if it were in UTC.
class time_zone {
public:
  /// UTC.
  time_zone() = default;

  /// `UTC`, `America/Los_Angeles` or `-08:00`.
  static std::optional<time_zone> find(std::string_view name);
  /// Like `find`, but an unknown name is a `query_error`.
  static time_zone named(std::string_view name);

  std::string name() const;
  bool is_fixed() const { return rules_ == nullptr; }
  bool is_utc() const { return is_fixed() && fixed_offset_ == 0; }

  /// Milliseconds ahead of UTC.
  int64_t offset_at(int64_t instant) const { return is_fixed() ? fixed_offset_ : look_up_offset(instant); }

  int64_t to_local(int64_t instant) const { return add_within_range(instant, offset_at(instant)); }

  /// A time that occurs twice is the earlier; one that the clocks skipped moves on by the length of the gap.
  int64_t to_instant(int64_t local) const {
    return add_within_range(local, is_fixed() ? -fixed_offset_ : -offset_of_local(local));
  }

  /// Such as `PST`.
  std::string abbreviation_at(int64_t instant) const;

private:
  struct rules;

  static int64_t add_within_range(int64_t time, int64_t offset) {
    int64_t sum = 0;
    return __builtin_add_overflow(time, offset, &sum) ? time : sum;
  }
  static const rules* load(std::string_view name);
  int64_t look_up_offset(int64_t instant) const;
  int64_t offset_of_local(int64_t local) const;

  const rules* rules_ = nullptr; ///< Loaded once, and kept for the life of the process.
  int64_t fixed_offset_ = 0;
};

/// The milliseconds of a whole text such as `Z`, `+05`, `-0800` or `-08:00`.
std::optional<int64_t> parse_utc_offset(std::string_view text);

/// Writes `-08:00`, or `-00:44:30` for the old offsets that have seconds. Returns the end.
char* print_utc_offset(char* output, int64_t offset_millis);

} // namespace volley
