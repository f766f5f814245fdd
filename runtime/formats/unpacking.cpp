#include "runtime/formats/unpacking.hpp"

#include "runtime/formats/padded_text.hpp"
#include "runtime/formats/stored_file.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>

namespace volley {
namespace {

constexpr size_t packed_chunk_bytes = size_t{64} << 10U;
constexpr std::string_view gzip_mark = "\x1F\x8B";

class stored_stream final : public byte_stream {
public:
  explicit stored_stream(const input_file& source) : source_{source}, file_{open_stored(source)} {}

  bool is_plain() const override { return true; }

  size_t read(std::span<char> output) override {
    if (!is_in_window() && !source_.is_remote()) {
      const size_t count = file_->read_at(position_, output);
      position_ += count;
      return count;
    }
    std::string_view ahead = peek();
    const size_t count = move_into(output, ahead);
    position_ += count;
    return count;
  }

  /// Some of the next bytes, or none at the end. They stay in place until the next call.
  std::string_view peek() {
    if (!is_in_window()) {
      // Remote reads grow, so that a sample costs one small request and a scan few large ones.
      const size_t wanted = source_.is_remote()
                                ? std::clamp<uint64_t>(position_, 8 * packed_chunk_bytes, remote_read_bytes)
                                : packed_chunk_bytes;
      window_.clear();
      window_.reserve(wanted);
      window_.resize(file_->read_at(position_, {window_.data(), wanted}));
      window_offset_ = position_;
    }
    return text_of(window_).substr(position_ - window_offset_);
  }

  std::string_view take() {
    const std::string_view taken = peek();
    position_ += taken.size();
    taken_bytes_ += taken.size();
    return taken;
  }

  const input_file& source() const { return source_; }
  uint64_t position() const { return position_; }
  uint64_t taken_bytes() const { return taken_bytes_; }
  void seek(uint64_t position) { position_ = position; }

private:
  bool is_in_window() const { return position_ - window_offset_ < window_.size(); }

  const input_file& source_;
  std::unique_ptr<stored_file> file_;
  uint64_t position_ = 0;
  uint64_t taken_bytes_ = 0;
  buffer<char> window_;
  uint64_t window_offset_ = 0;
};

[[noreturn]] void refuse_archive(const char* cause) {
  throw damaged_stream{fmt::format("The compressed data is damaged or cut short ({}).",
                                   cause != nullptr ? cause : "no cause given")};
}

/// libarchive reads gzip too, but at less than half the speed, and does not verify its checksum. Deflate
/// cannot shrink anything enough to need a limit.
class gzip_stream final : public byte_stream {
public:
  explicit gzip_stream(std::unique_ptr<stored_stream> packed) : packed_{std::move(packed)} {
    ::isal_inflate_init(&state_);
    start_member();
  }

  size_t read(std::span<char> output) override {
    const auto room = static_cast<uint32_t>(std::min<size_t>(output.size(), UINT32_MAX));
    while (true) {
      const bool has_input = take_input();
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        if (!has_input)
          return 0;
        start_member();
        continue;
      }
      state_.next_out = reinterpret_cast<uint8_t*>(output.data());
      state_.avail_out = room;
      if (const int status = ::isal_inflate(&state_); status != ISAL_DECOMP_OK)
        refuse_archive(status == ISAL_INCORRECT_CHECKSUM ? "wrong checksum" : "invalid data");
      if (state_.avail_out < room)
        return room - state_.avail_out;
      if (!has_input && state_.block_state != ISAL_BLOCK_FINISH)
        refuse_archive("unexpected end of file");
    }
  }

private:
  /// False at the end of the file. Zeros between members, as tapes have them, are passed.
  bool take_input() {
    while (true) {
      for (; state_.block_state == ISAL_BLOCK_FINISH && state_.avail_in > 0 && *state_.next_in == 0;
           ++state_.next_in)
        --state_.avail_in;
      if (state_.avail_in > 0)
        return true;
      const std::string_view input = packed_->take();
      state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data())); // It is only read.
      state_.avail_in = static_cast<uint32_t>(input.size());
      if (input.empty())
        return false;
    }
  }

  void start_member() {
    ::isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header header{};
    ::isal_gzip_header_init(&header);
    int status = ISAL_END_INPUT;
    while (status == ISAL_END_INPUT && take_input())
      status = ::isal_read_gzip_header(&state_, &header);
    if (status != ISAL_DECOMP_OK)
      refuse_archive("invalid header");
  }

  std::unique_ptr<stored_stream> packed_;
  inflate_state state_{};
};

class archive_stream final : public byte_stream {
public:
  explicit archive_stream(std::unique_ptr<stored_stream> packed) : packed_{std::move(packed)} {
    for (const auto enable : {::archive_read_support_filter_bzip2, ::archive_read_support_filter_lz4,
                              ::archive_read_support_filter_xz, ::archive_read_support_filter_zstd,
                              ::archive_read_support_format_empty, ::archive_read_support_format_raw,
                              ::archive_read_support_format_zip})
      enable(archive_.get());
    if (!packed_->source().is_remote())
      ::archive_read_set_seek_callback(archive_.get(), seek);
    if (::archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK)
      refuse();
    has_entry_ = find_entry();
  }

  bool is_packed() const {
    const int format = ::archive_format(archive_.get());
    return ::archive_filter_count(archive_.get()) > 1 ||
           (format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY);
  }

  std::unique_ptr<stored_stream> give_back() {
    packed_->seek(0);
    return std::move(packed_);
  }

  size_t read(std::span<char> output) override {
    if (!has_entry_)
      return 0;
    const la_ssize_t count = ::archive_read_data(archive_.get(), output.data(), output.size());
    if (count < 0)
      refuse();
    has_entry_ = count > 0;
    if (count == 0)
      check_end();
    unpacked_bytes_ += count;
    check_growth();
    return static_cast<size_t>(count);
  }

private:
  static la_ssize_t supply(archive* /*caller*/, void* context, const void** bytes) {
    auto& self = *static_cast<archive_stream*>(context);
    try {
      const std::string_view taken = self.packed_->take();
      *bytes = taken.data();
      return static_cast<la_ssize_t>(taken.size());
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t seek(archive* /*caller*/, void* context, la_int64_t offset, int origin) {
    stored_stream& packed = *static_cast<archive_stream*>(context)->packed_;
    if (origin != SEEK_SET)
      offset += static_cast<la_int64_t>(origin == SEEK_CUR ? packed.position() : packed.source().size_bytes);
    if (offset < 0)
      return ARCHIVE_FATAL;
    packed.seek(offset);
    return offset;
  }

  void check_end() {
    if (find_entry())
      throw damaged_stream{"The archive holds several files. Unpack it, and read those."};
    // A file may be many streams. At a damaged start of bzip2 or lz4, libarchive stops as if at the end.
    const auto used_bytes = static_cast<uint64_t>(::archive_filter_bytes(archive_.get(), -1));
    if (::archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW &&
        (used_bytes < packed_->position() || !packed_->peek().empty()))
      refuse_archive("other bytes follow it");
  }

  /// A few kilobytes could otherwise keep a query busy for days.
  void check_growth() const {
    constexpr uint64_t always_allowed_bytes = uint64_t{256} << 20U;
    constexpr uint64_t max_growth = 2000;
    if (unpacked_bytes_ > std::max(always_allowed_bytes, max_growth * packed_->taken_bytes()))
      throw unreadable_input(packed_->source().path, "",
                             fmt::format("It unpacks to more than {} times its size.", max_growth))
          .hint("If that is as it should be, unpack it first.");
  }

  /// Passes folders, and the resource forks that macOS adds.
  bool find_entry() {
    archive_entry* entry = nullptr;
    while (true) {
      const int status = ::archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF)
        return false;
      if (status < ARCHIVE_WARN)
        refuse();
      const char* const name = ::archive_entry_pathname(entry);
      if (::archive_entry_filetype(entry) == AE_IFREG &&
          (name == nullptr || !std::string_view{name}.starts_with("__MACOSX/")))
        return true;
    }
  }

  [[noreturn]] void refuse() const {
    if (failure_)
      std::rethrow_exception(failure_);
    refuse_archive(::archive_error_string(archive_.get()));
  }

  std::unique_ptr<stored_stream> packed_;
  std::exception_ptr failure_; ///< Of a callback, which must not throw through libarchive.
  std::unique_ptr<archive, decltype(&::archive_read_free)> archive_{::archive_read_new(),
                                                                    ::archive_read_free};
  bool has_entry_ = false;
  uint64_t unpacked_bytes_ = 0;
};

} // namespace

std::unique_ptr<byte_stream> open_unpacked(const input_file& source) {
  auto stored = std::make_unique<stored_stream>(source);
  if (source.inline_data)
    return stored;
  if (stored->peek().starts_with(gzip_mark))
    return std::make_unique<gzip_stream>(std::move(stored));
  auto archived = std::make_unique<archive_stream>(std::move(stored));
  if (archived->is_packed())
    return archived;
  return archived->give_back();
}

} // namespace volley
