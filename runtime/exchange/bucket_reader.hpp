#pragma once

#include "runtime/frames/frame_store.hpp"
#include "runtime/frames/packed_column.hpp"

#include <optional>

namespace volley {

/// Buckets from `first` up to `end`, counted from the first that a partition owns.
struct bucket_range {
  uint32_t first = 0;
  uint32_t end = 0;
};

/// Collects the frames that `shuffle_writer`s send to one partition, and reads them back bucket by bucket.
class bucket_reader {
public:
  explicit bucket_reader(bool always_spill) : store_{always_spill} {}

  void accept(frame input);
  void spill();
  size_t spilled_bytes() const { return store_.spilled_bytes(); }

  /// The rest is for when every frame has come. Without frames, there are no buckets.
  uint32_t first_bucket() const { return first_bucket_; }
  uint32_t bucket_count() const { return bucket_rows_.size(); }
  size_t rows_in(bucket_range buckets) const;

  /// The buckets from `first` on that together hold about `wanted_rows`, and at least one.
  bucket_range buckets_from(uint32_t first, size_t wanted_rows) const;

  void start_reading(bucket_range buckets);
  /// At most `most_rows` more of their rows, or nothing at their end.
  std::optional<batch> read(size_t most_rows);

private:
  struct open_frame {
    std::vector<packed_column> columns;
    std::span<const uint32_t> bucket_ends;

    size_t start_of(uint32_t bucket) const { return bucket == 0 ? 0 : bucket_ends[bucket - 1]; }
  };

  void open_frames();
  void prefetch(size_t number) const;

  frame_store store_;
  uint32_t first_bucket_ = 0;
  std::vector<size_t> bucket_rows_;
  std::vector<open_frame> frames_;
  bucket_range reading_;
  size_t rows_left_ = 0;
  size_t next_frame_ = 0;
  size_t rows_read_of_frame_ = 0;
};

} // namespace volley
