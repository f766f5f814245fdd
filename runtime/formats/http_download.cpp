#include "runtime/formats/http_download.hpp"

#include "runtime/base/curl_request.hpp"

#include <array>

namespace volley {

class http_download::transfer {
public:
  transfer(const std::string& url, uint64_t first_byte) {
    constexpr long receive_bytes = 256 << 10;
    request_.start(url);
    request_.set(CURLOPT_BUFFERSIZE, receive_bytes);
    request_.set(CURLOPT_WRITEFUNCTION, &receive);
    request_.set(CURLOPT_WRITEDATA, this);
    if (first_byte > 0)
      request_.set(CURLOPT_RANGE, fmt::format("{}-", first_byte).c_str());
    curl_multi_add_handle(driver_.get(), request_.handle());
    await_bytes();
  }
  transfer(const transfer&) = delete;
  transfer& operator=(const transfer&) = delete;
  ~transfer() { curl_multi_remove_handle(driver_.get(), request_.handle()); }

  const curl_request& request() const { return request_; }
  CURLcode outcome() const { return outcome_; }

  size_t read(std::span<char> output) {
    if (taken_ == received_.size())
      await_bytes();
    const size_t count = received_.copy(output.data(), output.size(), taken_);
    taken_ += count;
    return count;
  }

private:
  static size_t receive(char* bytes, size_t /*one*/, size_t size, transfer* self) {
    self->received_.append(bytes, size);
    return size;
  }

  void await_bytes() {
    constexpr int poll_millis = 1000;
    received_.clear();
    taken_ = 0;
    while (running_ > 0) {
      VOLLEY_ASSERT(curl_multi_perform(driver_.get(), &running_) == CURLM_OK);
      if (!received_.empty() || running_ == 0)
        break;
      curl_multi_poll(driver_.get(), nullptr, 0, poll_millis, nullptr);
    }
    int queued = 0;
    if (const CURLMsg* const ended = curl_multi_info_read(driver_.get(), &queued))
      outcome_ = ended->data.result;
  }

  curl_request request_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> driver_{curl_multi_init(), curl_multi_cleanup};
  int running_ = 1;
  CURLcode outcome_ = CURLE_OK;
  std::string received_;
  size_t taken_ = 0;
};

http_download::http_download(const std::string& url, uint64_t first_byte)
    : transfer_{std::make_unique<transfer>(url, first_byte)} {}

http_download::~http_download() = default;

long http_download::status() const {
  return transfer_->request().status();
}

std::string http_download::header(const char* name) const {
  return transfer_->request().header(name);
}

std::optional<uint64_t> http_download::content_length() const {
  curl_off_t length = -1;
  curl_easy_getinfo(transfer_->request().handle(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
  return length < 0 ? std::nullopt : std::optional<uint64_t>{length};
}

std::string http_download::take_redirect() {
  // libcurl works out the target once the answer has ended, and an endless one is no redirect.
  constexpr size_t max_reads = 64;
  std::array<char, size_t{16} << 10U> ignored{};
  for (size_t reads = 0; reads < max_reads && transfer_->read(ignored) > 0; ++reads) {
  }
  const char* target = nullptr;
  curl_easy_getinfo(transfer_->request().handle(), CURLINFO_REDIRECT_URL, &target);
  return target == nullptr ? "" : target;
}

size_t http_download::read(std::span<char> output) {
  return transfer_->read(output);
}

std::string http_download::failure() const {
  return transfer_->outcome() == CURLE_OK ? "" : curl_easy_strerror(transfer_->outcome());
}

} // namespace volley
