#pragma once

#include "runtime/base/error.hpp"

#include <curl/curl.h>

#include <memory>
#include <string>

namespace volley {

/// A libcurl handle, for one thread at a time. It keeps its connection from one request to the next.
class curl_request {
public:
  curl_request();

  /// Forgets all earlier settings. The request follows no redirect, and fails if the server stalls.
  void start(const std::string& url);

  void set(CURLoption option, auto setting) {
    VOLLEY_ASSERT(curl_easy_setopt(handle_.get(), option, setting) == CURLE_OK);
  }

  CURL* handle() const { return handle_.get(); }
  /// 0 if no answer came.
  long status() const;
  /// Empty if the answer has none.
  std::string header(const char* name) const;

private:
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{nullptr, curl_easy_cleanup};
};

/// Whether the same request may fare better later.
bool is_passing_failure(long status);

/// Pauses before another try. False, at once, if there have been enough.
bool await_retry(int tries_made);

} // namespace volley
