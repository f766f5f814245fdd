#include "runtime/formats/text_scan.hpp"

#include "runtime/formats/block_parser.hpp"
#include "runtime/formats/text_stream.hpp"
#include "runtime/text/unicode.hpp"

namespace volley {
namespace {

/// The column, from 1, that follows `text`.
size_t column_after(std::string_view text) {
  const std::string_view line = text.substr(text.find_last_of("\r\n") + 1);
  return 1 + line.size() - std::ranges::count_if(line, is_continuation_byte);
}

class text_scan final : public format_scan {
public:
  text_scan(std::vector<input_file> files, input_format format, std::vector<field> columns,
            const read_options& options)
      : blocks_{std::move(files), std::move(format), options}, columns_{std::move(columns)},
        removes_null_bytes_{options.remove_null_bytes}, bad_rows_{options.max_parse_exceptions} {}

  std::unique_ptr<format_reader> make_reader() override { return std::make_unique<reader>(*this); }

private:
  class reader final : public format_reader {
  public:
    explicit reader(text_scan& scan)
        : scan_{scan},
          parser_{make_block_parser(scan.blocks_.format(), scan.columns_, scan.removes_null_bytes_)} {}

    std::optional<file_rows> next() override {
      std::vector<row_fault> faults;
      std::optional<batch> rows = parser_->next(faults);
      if (!rows) {
        if (!scan_.blocks_.deal(hand_, block_))
          return std::nullopt;
        if (!block_.text.empty()) {
          parser_->start(block_);
          rows = parser_->next(faults);
        }
      }
      if (!rows)
        return file_rows{};
      return file_rows{faults.empty() ? std::move(*rows) : without_bad_rows(*rows, faults), block_.file};
    }

  private:
    batch without_bad_rows(const batch& rows, std::vector<row_fault>& faults) const {
      std::multimap<size_t, const row_fault*> in_file_order;
      for (const row_fault& fault : faults)
        in_file_order.emplace(fault.position, &fault);
      buffer<uint8_t> is_bad{rows.rows, 0};
      for (const auto& [position, fault] : in_file_order)
        if (fault->row == no_row || std::exchange(is_bad[fault->row], 1) == 0)
          scan_.count_bad_row(*fault, block_);
      return gather(rows, rows_where(is_bad.span(), false).span());
    }

    text_scan& scan_;
    std::unique_ptr<block_parser> parser_;
    block_dealer::hand hand_;
    text_block block_;
  };

  /// Throws once there are more than may be skipped.
  void count_bad_row(const row_fault& fault, const text_block& block) {
    if (fault.can_be_skipped && bad_rows_.take_one())
      return;
    const std::string_view before = text_of(block.text).substr(0, fault.position);
    const uint64_t line = line_after(*block.file, blocks_.format().encoding, block.offset, before);
    const std::string column = fault.column.empty() ? std::to_string(column_after(before)) : fault.column;
    query_error error =
        unreadable_input(block.file->path, fmt::format("line [{}], column [{}]", line, column), fault.reason);
    if (fault.can_be_skipped)
      bad_rows_.refuse(std::move(error));
    throw query_error{error};
  }

  block_dealer blocks_;
  std::vector<field> columns_;
  bool removes_null_bytes_;
  bad_row_allowance bad_rows_;
};

} // namespace

std::unique_ptr<format_scan> open_text_scan(std::vector<input_file> files, input_format format,
                                            std::vector<field> columns, const read_options& options) {
  return std::make_unique<text_scan>(std::move(files), std::move(format), std::move(columns), options);
}

} // namespace volley
