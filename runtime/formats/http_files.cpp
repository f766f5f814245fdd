#include "runtime/formats/http_files.hpp"

#include "runtime/base/curl_request.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/formats/http_download.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text/unicode.hpp"

#include <algorithm>
#include <mutex>

namespace volley {
namespace {

constexpr long status_ok = 200;
constexpr long status_partial = 206;
constexpr long status_beyond_end = 416;

/// A URL as libcurl, which will fetch it, understands it.
class parsed_url {
public:
  explicit parsed_url(const std::string& url) {
    if (!is_http_url(url) || url.find('\0') != std::string::npos ||
        curl_url_set(parts_.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK)
      throw query_error{error_category::invalid_input, "[{}] is not an HTTP URL.", without_query(url)};
  }

  bool has_login() const { return !part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty(); }

  /// The one spelling of its scheme, host, port and path.
  std::string location() const {
    const std::string host = with_case(part(CURLUPART_HOST), letter_case::lower);
    return fmt::format("{}://{}:{}{}", part(CURLUPART_SCHEME), host, part(CURLUPART_PORT, CURLU_DEFAULT_PORT),
                       part(CURLUPART_PATH, CURLU_URLDECODE));
  }

  /// libcurl resolves a plain `..`. Servers differ in the other spellings that they take for one.
  bool may_step_upward() const {
    const std::string path = part(CURLUPART_PATH, CURLU_URLDECODE);
    return path.empty() || path.find("/..") != std::string::npos || path.find('\\') != std::string::npos ||
           path.find("%2") != std::string::npos;
  }

private:
  std::string part(CURLUPart wanted, unsigned flags = 0) const {
    char* text = nullptr;
    curl_url_get(parts_.get(), wanted, &text, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owner{text, curl_free};
    return text == nullptr ? "" : text;
  }

  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts_{curl_url(), curl_url_cleanup};
};

bool is_allowed_on_the_web(const std::string& url, const file_access& access) {
  const parsed_url parsed{url};
  if (parsed.has_login())
    throw query_error{error_category::invalid_input, "A URL cannot hold a login, since queries are logged."};
  const auto holds_url = [&](const std::string& root) {
    return is_http_url(root) && lies_under(parsed.location(), parsed_url{root}.location());
  };
  return access.unrestricted ||
         (!parsed.may_step_upward() && std::ranges::any_of(access.read_roots, holds_url));
}

/// Tries a few times if the failure may pass.
std::unique_ptr<http_download> start_download(const std::string& url, uint64_t first_byte) {
  for (int tries = 1;; ++tries) {
    auto download = std::make_unique<http_download>(url, first_byte);
    if (!is_passing_failure(download->status()) || !await_retry(tries))
      return download;
  }
}

[[noreturn]] void refuse_answer(const std::string& url, const http_download& download) {
  const long status = download.status();
  throw query_error{status / 100 == 4 ? error_category::invalid_input : error_category::runtime_failure,
                    "Cannot fetch [{}]: {}.", without_query(url),
                    status == 0 ? download.failure()
                                : fmt::format("the server answers with status {}", status)};
}

/// Goes on with its download for as long as reads follow each other, and starts another at any other offset.
class http_file final : public stored_file {
public:
  explicit http_file(const input_file& source) : source_{source} {}

  size_t read_at(uint64_t offset, std::span<char> output) override {
    const std::scoped_lock lock{mutex_};
    size_t filled = 0;
    for (size_t count = 1; count > 0 && filled < output.size(); filled += count)
      count = read_some(offset + filled, output.subspan(filled));
    return filled;
  }

private:
  size_t read_some(uint64_t offset, std::span<char> output) {
    if (!whole_ && (!download_ || offset != position_) && !start_at(offset))
      return 0;
    if (whole_) {
      const std::string_view all{whole_->data(), whole_->size()};
      return all.copy(output.data(), output.size(), std::min<uint64_t>(offset, all.size()));
    }
    const size_t count = download_->read(output);
    position_ += count;
    if (count > 0 || is_complete(position_))
      return count;
    // Servers drop a reader that pauses. Going on is safe only if the file can be told to be the same.
    if (position_ == started_at_ || version_.value_or("").empty())
      refuse_breaking_off();
    download_.reset();
    return read_some(offset, output);
  }

  /// False if the file ends before `offset`.
  bool start_at(uint64_t offset) {
    if (source_.size_bytes > 0 && offset >= source_.size_bytes)
      return false;
    std::unique_ptr<http_download> started = start_download(source_.url, offset);
    const long status = started->status();
    if (status == status_beyond_end && source_.size_bytes == 0)
      return false;
    if (status != status_ok &&
        !(status == status_partial &&
          started->header("Content-Range").starts_with(fmt::format("bytes {}-", offset))))
      refuse_answer(source_.path, *started);
    check_unchanged(*started, status == status_ok ? 0 : offset);
    download_ = std::move(started);
    position_ = started_at_ = offset;
    if (status == status_ok && offset > 0)
      keep_whole();
    return true;
  }

  void check_unchanged(const http_download& started, uint64_t first_byte) {
    const std::string version = started.header("ETag") + started.header("Last-Modified");
    version_ = version_.value_or(version);
    const std::optional<uint64_t> length = started.content_length();
    if (version != version_ ||
        (source_.size_bytes > 0 && length && first_byte + *length != source_.size_bytes))
      throw unreadable_input(source_.path, "", "It changed while it was being read.");
  }

  /// For a server that sends no ranges, so that the file is not fetched again for each.
  void keep_whole() {
    buffer<char> all;
    for (size_t count = 1; count > 0; all.extend(count)) {
      all.reserve(all.size() + remote_read_bytes);
      count = download_->read({all.end(), remote_read_bytes});
    }
    if (!is_complete(all.size()))
      refuse_breaking_off();
    whole_ = std::move(all);
  }

  /// An answer that tells no length ends with its connection, and libcurl cannot know if that was early.
  bool is_complete(uint64_t end) const { return download_->failure().empty() && end >= source_.size_bytes; }

  [[noreturn]] void refuse_breaking_off() {
    const std::string cause = std::exchange(download_, nullptr)->failure();
    throw query_error{error_category::runtime_failure, "The download of [{}] broke off: {}.", source_.path,
                      cause.empty() ? "the server closed the connection" : cause};
  }

  const input_file& source_;
  std::mutex mutex_;
  std::unique_ptr<http_download> download_;
  uint64_t started_at_ = 0;
  uint64_t position_ = 0;
  std::optional<std::string> version_;
  std::optional<buffer<char>> whole_;
};

} // namespace

input_file list_http_file(const std::string& url, const file_access& access) {
  constexpr int max_redirects = 10;
  if (!is_allowed_on_the_web(url, access))
    throw unlisted_url(without_query(url));
  input_file found{.path = std::string{without_query(url)}, .url = url};
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    const std::unique_ptr<http_download> download = start_download(found.url, 0);
    if (download->status() == status_ok) {
      found.size_bytes = download->content_length().value_or(0);
      return found;
    }
    found.url = download->take_redirect();
    if (found.url.empty())
      refuse_answer(url, *download);
    if (!is_http_url(found.url) || !is_allowed_on_the_web(found.url, access))
      throw query_error{error_category::forbidden, "[{}] redirects to [{}], which may not be read.",
                        found.path, without_query(found.url)}
          .hint("Start the server with --read-root and the start of that URL too.");
  }
  throw query_error{error_category::invalid_input, "[{}] redirects more than {} times.", found.path,
                    max_redirects};
}

std::unique_ptr<stored_file> open_http_file(const input_file& source) {
  return std::make_unique<http_file>(source);
}

} // namespace volley
