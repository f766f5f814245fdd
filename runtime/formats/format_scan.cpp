#include "runtime/formats/format_scan.hpp"

#include <algorithm>

namespace volley {

std::vector<file_share> share_of(const std::vector<input_file>& files, const read_options& options) {
  // An empty file counts as one byte, so that it too has an owner.
  const auto weight_of = [](const input_file& file) { return std::max<uint64_t>(file.size_bytes, 1); };
  uint64_t total = 0;
  for (const input_file& file : files)
    total += weight_of(file);
  const uint64_t share_start = total * options.worker_index / options.worker_count;
  const uint64_t share_end = total * (options.worker_index + 1) / options.worker_count;

  std::vector<file_share> shares;
  uint64_t file_start = 0;
  for (const input_file& file : files) {
    const uint64_t file_end = file_start + weight_of(file);
    if (std::max(share_start, file_start) < std::min(share_end, file_end))
      shares.push_back({.file = &file,
                        .first_byte = std::max(share_start, file_start) - file_start,
                        .end_byte = share_end < file_end ? share_end - file_start : UINT64_MAX});
    file_start = file_end;
  }
  return shares;
}

void bad_row_allowance::refuse(query_error error) const {
  if (limit_ > 0)
    throw error.hint("More than [{}] rows are bad, which is all that maxParseExceptions allows.", limit_);
  throw error.hint("To skip bad rows, set maxParseExceptions.");
}

} // namespace volley
