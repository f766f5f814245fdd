#include "actors/flow/segment_sharing.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/hashing/hash.hpp"
#include "runtime/storage/segment.hpp"

#include <algorithm>

namespace volley {
namespace {

/// A worker may take this fraction more than an even share, which spares most segments from moving.
constexpr uint64_t slack_divisor = 16;
/// Less than this is not worth opening a segment on a second worker.
constexpr uint64_t least_piece_rows = 16 * segment_block_rows;

struct claim {
  uint32_t rank = 0; ///< Of the worker among the segment's choices.
  uint64_t score = 0;
  uint32_t segment = 0;
  uint32_t worker = 0;
};

/// All first choices, then all second choices, and so on.
std::vector<claim> list_claims(schema::TableScan::Reader scan, std::span<const std::string> worker_names) {
  std::vector<claim> claims;
  uint32_t number = 0;
  for (const auto segment : scan.getSegments()) {
    const uint64_t file_hash = hash_bytes(view_of(segment.getFile()));
    for (uint32_t worker = 0; worker < worker_names.size(); ++worker)
      claims.push_back(
          {.score = hash_bytes(worker_names[worker], file_hash), .segment = number, .worker = worker});
    const std::span choices = std::span{claims}.last(worker_names.size());
    std::ranges::sort(choices, std::greater{}, &claim::score);
    for (uint32_t rank = 0; rank < choices.size(); ++rank)
      choices[rank].rank = rank;
    ++number;
  }
  std::ranges::sort(claims, {},
                    [](const claim& each) { return std::tuple{each.rank, ~each.score, each.segment}; });
  return claims;
}

} // namespace

std::vector<std::vector<segment_share>> share_segments(schema::TableScan::Reader scan,
                                                       std::span<const std::string> worker_names) {
  std::vector<segment_share> left;
  uint64_t total_rows = 0;
  for (const auto segment : scan.getSegments()) {
    left.push_back({.number = static_cast<uint32_t>(left.size()), .end_row = segment.getRows()});
    total_rows += segment.getRows();
  }
  if (worker_names.size() == 1)
    return {std::move(left)};

  const uint64_t even_rows = (total_rows + worker_names.size() - 1) / worker_names.size();
  std::vector<std::vector<segment_share>> shares(worker_names.size());
  std::vector<uint64_t> loads(worker_names.size());
  // A worker refuses only once it has an even share, so no row is left when every choice has been tried.
  for (const claim& next : list_claims(scan, worker_names)) {
    segment_share& rest = left[next.segment];
    uint64_t& load = loads[next.worker];
    if (rest.first_row == rest.end_row || load >= even_rows)
      continue;
    const uint64_t room =
        (even_rows - load + segment_block_rows - 1) / segment_block_rows * segment_block_rows;
    uint64_t taken = rest.end_row - rest.first_row;
    if (taken > room + std::max(even_rows / slack_divisor, least_piece_rows))
      taken = room;
    shares[next.worker].push_back({rest.number, rest.first_row, rest.first_row + taken});
    rest.first_row += taken;
    load += taken;
  }
  for (std::vector<segment_share>& share : shares)
    std::ranges::sort(share, {}, &segment_share::number);
  return shares;
}

} // namespace volley
