#include "runtime/formats/text_stream.hpp"

#include "runtime/formats/padded_text.hpp"
#include "runtime/formats/unpacking.hpp"

#include <unicode/ucnv.h>

#include <array>

namespace volley {
namespace {

constexpr size_t chunk_bytes = size_t{64} << 10U;

icu::LocalUConverterPointer open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter{ucnv_open(encoding.c_str(), &status)};
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) != 0)
    throw query_error{error_category::invalid_input, "Encoding [{}] is unknown.", encoding}.hint(
        "Use a name such as windows-1252, Shift_JIS or UTF-16LE.");
  return converter;
}

/// Passes UTF-8 through, and has ICU convert any other encoding.
class decoding_stream final : public byte_stream {
public:
  decoding_stream(std::unique_ptr<byte_stream> bytes, std::string encoding)
      : bytes_{std::move(bytes)}, encoding_{std::move(encoding)} {
    constexpr size_t longest_mark_bytes = 4;
    bytes_->append_to(input_, longest_mark_bytes);
    unread_ = text_of(input_);
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark_bytes = 0;
    const char* const marked =
        ucnv_detectUnicodeSignature(input_.data(), static_cast<int32_t>(input_.size()), &mark_bytes, &status);
    if (marked != nullptr && std::string_view{marked} != "UTF-7") { // Its mark is plain ASCII.
      encoding_ = marked;
      unread_.remove_prefix(mark_bytes);
    }
    if (!encoding_.empty() && ucnv_compareNames(encoding_.c_str(), "UTF-8") != 0) {
      from_ = open_converter(encoding_);
      to_ = open_converter("UTF-8");
    }
  }

  bool is_plain() const override { return from_.isNull() != 0 && bytes_->is_plain(); }

  size_t read(std::span<char> output) override {
    if (from_.isNull() != 0)
      return unread_.empty() ? bytes_->read(output) : move_into(output, unread_);
    size_t count = 0;
    while (count == 0 && !is_finished_)
      count = convert(output);
    if (count == 0 && is_damaged_)
      throw damaged_stream{fmt::format("The text is not valid {}.", encoding_)};
    return count;
  }

private:
  size_t convert(std::span<char> output) {
    if (unread_.empty() && has_more_) {
      input_.clear();
      has_more_ = bytes_->append_to(input_, chunk_bytes);
      unread_ = text_of(input_);
    }
    char* target = output.data();
    const char* source = unread_.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, output.data() + output.size(), &source,
                   source + unread_.size(), pivot_.data(), &pivot_read_, &pivot_written_,
                   pivot_.data() + pivot_.size(), 0, has_more_ ? 0 : 1, &status);
    unread_.remove_prefix(source - unread_.data());
    is_damaged_ = U_FAILURE(status) != 0 && status != U_BUFFER_OVERFLOW_ERROR;
    is_finished_ = is_damaged_ || (!has_more_ && status != U_BUFFER_OVERFLOW_ERROR);
    return target - output.data();
  }

  static constexpr size_t pivot_units = 1024;

  std::unique_ptr<byte_stream> bytes_;
  std::string encoding_;
  buffer<char> input_;
  std::string_view unread_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, pivot_units> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
  bool has_more_ = true;
  bool is_finished_ = false;
  bool is_damaged_ = false;
};

/// A line ends with LF, CR, or both.
class line_counter {
public:
  uint64_t line() const { return line_; }

  void pass(std::string_view text) {
    if (text.empty())
      return;
    uint64_t ends = ends_line(last_, text.front()) ? 1 : 0;
    for (size_t index = 1; index < text.size(); ++index)
      ends += ends_line(text[index - 1], text[index]) ? 1 : 0;
    line_ += ends;
    last_ = text.back();
  }

private:
  static bool ends_line(char before, char character) {
    return character == '\r' || (character == '\n' && before != '\r');
  }

  uint64_t line_ = 1;
  char last_ = 0;
};

} // namespace

std::unique_ptr<byte_stream> open_text(const input_file& source, const std::string& encoding) {
  try {
    return std::make_unique<decoding_stream>(open_unpacked(source), source.inline_data ? "" : encoding);
  } catch (const damaged_stream& damage) {
    throw unreadable_input(source.path, "line [1]", damage.what());
  }
}

uint64_t line_after(const input_file& source, const std::string& encoding, uint64_t offset,
                    std::string_view following) {
  const auto stream = open_text(source, encoding);
  line_counter lines;
  buffer<char> chunk{chunk_bytes};
  try {
    while (offset > 0) {
      const size_t count = stream->read({chunk.data(), std::min<uint64_t>(offset, chunk.size())});
      lines.pass({chunk.data(), count});
      offset = count == 0 ? 0 : offset - count;
    }
  } catch (const damaged_stream&) {
    return lines.line(); // The damage is the place that the caller asks about.
  }
  lines.pass(following);
  return lines.line();
}

} // namespace volley
