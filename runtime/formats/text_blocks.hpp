#pragma once

#include "runtime/formats/format_scan.hpp"
#include "runtime/memory/buffer.hpp"

#include <mutex>

namespace volley {

/// What the start of a file says about the rest.
struct file_preamble {
  std::vector<std::string> column_names; ///< Of delimited text.
  bool is_array = false;                 ///< Of JSON.
};

/// Whole records from one file. The last block of a file ends with a line end.
struct text_block {
  buffer<char> text;
  const input_file* file = nullptr;
  uint64_t offset = 0; ///< In the file's unpacked text.
  std::shared_ptr<const file_preamble> preamble;
};

class block_cutter;

/// Deals out one worker's share of some text files, block by block, to any number of threads.
///
/// Only what came before tells whether a line break ends a record, so each file is cut in order, by one
/// thread at a time; that is cheap next to parsing, which runs in parallel. Each worker cuts a shared file
/// from its start, and keeps the blocks that begin in its share.
class block_dealer {
public:
  /// Remembers which file a thread is working on.
  using hand = std::shared_ptr<block_cutter>;

  block_dealer(std::vector<input_file> files, input_format format, const read_options& options);
  ~block_dealer();

  const input_format& format() const { return format_; }

  /// False at the end. The block is empty while another worker's share is passed, or a download is awaited.
  bool deal(hand& held, text_block& block);

private:
  hand choose_cutter();

  std::vector<input_file> files_;
  input_format format_;
  std::mutex mutex_;
  std::vector<hand> cutters_;
  size_t started_ = 0;
};

} // namespace volley
