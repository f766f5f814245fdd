#include "runtime/upkeep/merge_choice.hpp"

#include "runtime/time/calendar.hpp"
#include "runtime/time/period.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace volley {
namespace {

constexpr size_t realtime_tier_width = 16;
constexpr size_t published_tier_width = 8;
constexpr size_t most_inputs = 512;
/// A scan loses little on segments of this size, and merging would undo their CLUSTERED BY.
constexpr uint64_t least_settled_rows = 250'000;
constexpr uint64_t most_realtime_rows = 2'000'000;
/// A fast stream reaches `most_realtime_rows` sooner than this, and so has its rows rewritten only once.
constexpr int64_t least_wait_above_first_tier_millis = 10'000;
constexpr int64_t longest_realtime_millis = 600'000;
/// Nearer to the ends of time, a chunk's bounds might overflow, and the merge would fail for ever.
constexpr time_interval calendar_times{INT64_MIN / 4, INT64_MAX / 4};

using segment_group = std::vector<const segment_record*>;

/// Each tier holds segments sixteen times larger than the one before. The first ends at 4,096 rows.
int tier_of(const segment_record& segment) {
  return (static_cast<int>(std::bit_width(segment.summary().rows >> 12U)) + 3) / 4;
}

/// Segments whose columns agree in type, so that merging them converts no value.
class alike_segments {
public:
  bool try_add(const segment_record& segment) {
    const auto agrees = [this](const column_summary& stored) {
      const auto found = types_.find(stored.name);
      return found == types_.end() || *found->second == stored.type ||
             (found->second->kind() == type_kind::text && stored.type.kind() == type_kind::text);
    };
    if (!std::ranges::all_of(segment.summary().columns, agrees))
      return false;
    for (const column_summary& stored : segment.summary().columns)
      types_.try_emplace(stored.name, &stored.type);
    members.push_back(&segment);
    return true;
  }

  segment_group members;

private:
  std::map<std::string_view, const data_type*> types_;
};

/// Splits segments into groups, any part of which may be merged.
std::vector<segment_group> split_into_mergeable(const segment_group& segments,
                                                std::span<const int64_t> replaced_versions) {
  std::map<ptrdiff_t, std::vector<alike_segments>> by_era;
  for (const segment_record* segment : segments) {
    const auto era = std::ranges::count_if(
        replaced_versions, [&](int64_t seen) { return segment->newest_rows_version <= seen; });
    std::vector<alike_segments>& kinds = by_era[era];
    if (std::ranges::none_of(kinds, [&](alike_segments& kind) { return kind.try_add(*segment); }))
      kinds.emplace_back().try_add(*segment);
  }
  std::vector<segment_group> groups;
  for (auto& [era, kinds] : by_era)
    for (alike_segments& kind : kinds)
      groups.push_back(std::move(kind.members));
  return groups;
}

std::optional<segment_group> find_full_tier(const segment_group& segments, size_t width) {
  std::map<int, segment_group> tiers;
  for (const segment_record* segment : segments)
    tiers[tier_of(*segment)].push_back(segment);
  for (auto& [tier, members] : tiers)
    if (members.size() >= width)
      return std::move(members);
  return std::nullopt;
}

uint64_t count_rows(const segment_group& segments) {
  uint64_t rows = 0;
  for (const segment_record* segment : segments)
    rows += segment->summary().rows;
  return rows;
}

merge_choice choice_of(segment_group inputs) {
  inputs.resize(std::min(inputs.size(), most_inputs));
  merge_choice choice{.chunk = inputs.front()->summary().interval};
  for (const segment_record* input : inputs) {
    choice.inputs.push_back(*input);
    choice.chunk.start = std::min(choice.chunk.start, input->summary().interval.start);
    choice.chunk.end = std::max(choice.chunk.end, input->summary().interval.end);
  }
  return choice;
}

/// Days, unless the rows lie so far apart in time that days would make many small segments.
merge_choice publish(const segment_group& inputs) {
  merge_choice choice = choice_of(inputs);
  if (!calendar_times.covers(choice.chunk)) {
    choice.chunk = {};
    return choice;
  }
  const auto most_chunks =
      static_cast<double>(std::max<uint64_t>(2, count_rows(inputs) / least_settled_rows));
  const double days =
      (static_cast<double>(choice.chunk.end) - static_cast<double>(choice.chunk.start)) / millis_per_day;
  for (const auto& [name, period_days] : {std::pair{"P1D", 1}, {"P1M", 30}, {"P1Y", 365}})
    if (days <= most_chunks * period_days) {
      choice.chunk_period = name;
      break;
    }
  // Whole years, so that later ones share the chunk and can be merged with this one.
  const time_buckets years{period{.months = 12}};
  choice.chunk = {years.floor(choice.chunk.start), years.ceil(choice.chunk.end)};
  return choice;
}

std::optional<merge_choice> choose_realtime_merge(const segment_group& segments, int64_t now) {
  const auto [oldest, newest] = std::ranges::minmax(segments, {}, &segment_record::published_time);
  if (now - newest->published_time >= realtime_pause_millis ||
      now - oldest->published_time >= longest_realtime_millis || count_rows(segments) >= most_realtime_rows)
    return publish(segments);
  const std::optional<segment_group> tier = find_full_tier(segments, realtime_tier_width);
  if (!tier)
    return std::nullopt;
  const segment_record* const first = std::ranges::min(*tier, {}, &segment_record::published_time);
  if (tier_of(*first) > 0 && now - first->published_time < least_wait_above_first_tier_millis)
    return std::nullopt;
  merge_choice choice = choice_of(*tier);
  choice.is_realtime = true;
  return choice;
}

} // namespace

std::optional<merge_choice> choose_merge(const segment_records& segments,
                                         std::span<const int64_t> replaced_versions, int64_t now) {
  segment_group realtime;
  std::map<std::pair<int64_t, int64_t>, segment_group> small_by_chunk;
  for (const segment_record& segment : segments) {
    const segment_summary& summary = segment.summary();
    if (segment.is_realtime)
      realtime.push_back(&segment);
    else if (summary.rows < least_settled_rows)
      small_by_chunk[{summary.interval.start, summary.interval.end}].push_back(&segment);
  }
  for (const segment_group& group : split_into_mergeable(realtime, replaced_versions))
    if (std::optional<merge_choice> choice = choose_realtime_merge(group, now))
      return choice;
  for (const auto& [chunk, small] : small_by_chunk) {
    if (small.size() < published_tier_width)
      continue;
    for (const segment_group& group : split_into_mergeable(small, replaced_versions))
      if (const std::optional<segment_group> tier = find_full_tier(group, published_tier_width))
        return choice_of(*tier);
  }
  return std::nullopt;
}

} // namespace volley
