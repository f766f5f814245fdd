#include "runtime/base/curl_request.hpp"

#include <thread>

namespace volley {

curl_request::curl_request() {
  static const CURLcode library_state = curl_global_init(CURL_GLOBAL_DEFAULT);
  VOLLEY_ASSERT(library_state == CURLE_OK);
  handle_.reset(curl_easy_init());
  if (!handle_)
    throw std::bad_alloc{};
}

void curl_request::start(const std::string& url) {
  constexpr long connect_timeout_seconds = 10;
  constexpr long stall_timeout_seconds = 30;
  curl_easy_reset(handle_.get());
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_USERAGENT, "Volley");
  set(CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, stall_timeout_seconds);
}

long curl_request::status() const {
  long code = 0;
  curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &code);
  return code;
}

std::string curl_request::header(const char* name) const {
  curl_header* found = nullptr;
  return curl_easy_header(handle_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

bool is_passing_failure(long status) {
  constexpr long request_timeout = 408;
  constexpr long too_many_requests = 429;
  constexpr long not_implemented = 501;
  return status == 0 || status == request_timeout || status == too_many_requests ||
         (status / 100 == 5 && status != not_implemented);
}

bool await_retry(int tries_made) {
  constexpr int most_tries = 4;
  constexpr std::chrono::milliseconds first_pause{100};
  if (tries_made >= most_tries)
    return false;
  std::this_thread::sleep_for(first_pause * tries_made * tries_made);
  return true;
}

} // namespace volley
