#include "runtime/formats/text_blocks.hpp"

#include "runtime/formats/delimited_text.hpp"
#include "runtime/formats/json_records.hpp"
#include "runtime/formats/label_rows.hpp"
#include "runtime/formats/read_ahead.hpp"
#include "runtime/formats/text_stream.hpp"
#include "runtime/json/json_text.hpp"

#include <atomic>

namespace volley {
namespace {

constexpr size_t max_record_mebibytes = 64;
constexpr std::string_view json_spaces = " \t\r\n";

} // namespace

/// Cuts one file into blocks, and gives those that begin in one share of it.
class block_cutter {
public:
  block_cutter(const file_share& share, const input_format& format, size_t block_bytes)
      : file_{*share.file}, format_{format}, first_byte_{share.first_byte}, end_byte_{share.end_byte},
        block_bytes_{block_bytes} {}

  bool is_done() const { return is_done_; }

  bool cut(text_block& block) {
    const std::scoped_lock lock{mutex_};
    if (!is_done_ && !stream_)
      open();
    if (is_done_)
      return false;
    if (!stream_->is_ready(block_bytes_)) {
      block.text.clear();
      return true;
    }
    is_done_ = true; // Stays so if cutting fails.
    const uint64_t start = offset_;
    try {
      read_records(block);
    } catch (const damaged_stream& damage) {
      refuse(offset_ + block.text.size(), damage.what());
    }
    if (start < first_byte_)
      block.text.clear();
    is_done_ = is_at_end_ || offset_ >= end_byte_;
    if (is_done_) {
      stream_.reset();
      carried_ = {};
    }
    return true;
  }

private:
  /// A packed or remote file goes whole to the worker that has its first byte.
  void open() {
    if (!file_.is_remote())
      stream_ = open_text(file_, format_.encoding);
    else if (first_byte_ == 0)
      stream_ = read_ahead([file = file_, encoding = format_.encoding] { return open_text(file, encoding); });
    if (!stream_ || !stream_->is_plain()) {
      end_byte_ = UINT64_MAX;
      is_done_ = first_byte_ > 0;
    }
  }

  void read_records(text_block& block) {
    buffer<char>& text = block.text;
    text.clear();
    text.append(carried_.span());
    size_t size = 0;
    while (size == 0 && !is_at_end_) {
      if (text.size() > max_record_mebibytes << 20U)
        refuse(offset_, fmt::format("The row is longer than {} MiB; a quote or a bracket may be left open.",
                                    max_record_mebibytes));
      read_more(text);
      if (preamble_ || take_preamble(text))
        size = is_at_end_ ? text.size() : whole_records_size(text_of(text));
    }
    carried_.clear();
    carried_.append(text.span().subspan(size));
    text.resize(size);
    block.file = &file_;
    block.offset = offset_;
    block.preamble = preamble_;
    offset_ += size;
    if (preamble_ && preamble_->is_array)
      check_array_end(text_of(text));
  }

  /// Fills the block, or doubles one that holds no whole record.
  void read_more(buffer<char>& text) {
    const size_t wanted = text.size() < block_bytes_ / 2 ? block_bytes_ - text.size() : text.size() + 1;
    is_at_end_ =
        !stream_->append_to(text, std::min(wanted, file_.inline_data ? file_.size_bytes + 1 : wanted));
    if (is_at_end_ && text_of(text).ends_with("\n\x1A")) // How DOS marks the end of a file.
      text.resize(text.size() - 1);
    if (is_at_end_)
      text.push_back('\n');
  }

  size_t whole_records_size(std::string_view text) const {
    if (format_.kind == format_kind::json)
      return whole_json_records_size(text, preamble_->is_array);
    return whole_lines_size(text, syntax_of(format_));
  }

  /// Removes the lines before the data. False if the text does not reach that far yet.
  bool take_preamble(buffer<char>& text) {
    file_preamble found{.column_names = format_.columns};
    const auto size = format_.kind == format_kind::json ? read_json_start(text_of(text), found)
                                                        : read_header(text_of(text), found);
    if (!size)
      return false;
    preamble_ = std::make_shared<const file_preamble>(std::move(found));
    std::memmove(text.data(), text.data() + *size, text.size() - *size);
    text.resize(text.size() - *size);
    offset_ += *size;
    return true;
  }

  static std::optional<size_t> read_json_start(std::string_view text, file_preamble& found) {
    const size_t start = text.find_first_not_of(json_spaces);
    if (start == std::string_view::npos)
      return std::nullopt;
    found.is_array = text[start] == '[';
    return 0;
  }

  std::optional<size_t> read_header(std::string_view text, file_preamble& found) const {
    const auto skipped = size_of_lines(text, format_.skipped_lines);
    if (!skipped || !format_.columns.empty())
      return skipped;
    size_t start = text.find_first_not_of("\r\n", *skipped);
    while (!format_.comment.empty() && start != std::string_view::npos &&
           text.substr(start).starts_with(format_.comment))
      start = text.find_first_not_of("\r\n", text.find_first_of("\r\n", start));
    if (start == std::string_view::npos)
      return std::nullopt;
    field_index index;
    index_fields(text.substr(start), syntax_of(format_), index);
    if (index.line_count() == 0 && is_at_end_)
      refuse(start, "A quote in the header is never closed.");
    if (index.line_count() == 0)
      return std::nullopt;
    buffer<char> header{text.substr(start, index.line_start(1))};
    if (!is_valid_utf8(text_of(header)))
      refuse(start, "The header is not UTF-8. Save the file as UTF-8, or give its [encoding].");
    delimited_text fields{format_};
    fields.load(header);
    if (!fields.index().malformed.empty())
      refuse(start, "Text follows a closing quote in the header. The [delimiter] may be another.");
    found.column_names = distinct_names(fields.values_of_line(0));
    const std::optional<size_t> size =
        format_.skips_units ? size_with_units(text.substr(start), index) : index.line_start(1);
    return size ? std::optional{start + *size} : std::nullopt;
  }

  /// The size of the header, with the next row if that holds units. Nothing if that row has yet to be read.
  std::optional<size_t> size_with_units(std::string_view text, const field_index& index) const {
    for (size_t line = 1; line < index.line_count(); ++line) {
      const size_t end = index.line_start(line + 1);
      buffer<char> row{text.substr(0, end).substr(index.line_start(line))};
      delimited_text fields{format_};
      fields.load(row);
      const std::vector<std::string> cells = fields.values_of_line(0);
      if (std::ranges::any_of(cells, [](std::string_view cell) { return !without_spaces(cell).empty(); }))
        return is_units_row(cells) ? end : index.line_start(1);
    }
    return is_at_end_ ? std::optional{index.line_start(1)} : std::nullopt;
  }

  void check_array_end(std::string_view text) {
    if (const size_t last = text.find_last_not_of(json_spaces); last != std::string_view::npos)
      array_is_closed_ = text[last] == ']';
    if (is_at_end_ && !array_is_closed_)
      refuse(offset_, "The JSON array is not closed; the file may be cut short.");
  }

  [[noreturn]] void refuse(uint64_t offset, std::string_view reason) const {
    throw unreadable_input(file_.path, fmt::format("line [{}]", line_after(file_, format_.encoding, offset)),
                           reason);
  }

  const input_file& file_;
  const input_format& format_;
  uint64_t first_byte_;
  uint64_t end_byte_;
  size_t block_bytes_;

  std::mutex mutex_;
  std::atomic<bool> is_done_ = false;
  std::unique_ptr<byte_stream> stream_;
  std::shared_ptr<const file_preamble> preamble_;
  buffer<char> carried_; ///< The start of the record that the last block could not hold.
  uint64_t offset_ = 0;  ///< Of `carried_`.
  bool is_at_end_ = false;
  bool array_is_closed_ = false;
};

block_dealer::block_dealer(std::vector<input_file> files, input_format format, const read_options& options)
    : files_{std::move(files)}, format_{std::move(format)} {
  for (const file_share& share : share_of(files_, options))
    cutters_.push_back(std::make_shared<block_cutter>(share, format_, options.block_bytes));
}

block_dealer::~block_dealer() = default;

bool block_dealer::deal(hand& held, text_block& block) {
  while (!held || !held->cut(block)) {
    held = choose_cutter();
    if (!held)
      return false;
  }
  return true;
}

/// A file of its own while any is left, so that several are unpacked at once; then one to help with.
block_dealer::hand block_dealer::choose_cutter() {
  const std::scoped_lock lock{mutex_};
  if (started_ < cutters_.size())
    return cutters_[started_++];
  hand chosen;
  for (const hand& cutter : cutters_)
    if (!cutter->is_done() && (!chosen || cutter.use_count() < chosen.use_count() - 1))
      chosen = cutter;
  return chosen;
}

} // namespace volley
