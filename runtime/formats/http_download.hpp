#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace volley {

/// One GET, whose body is taken at the reader's pace. It follows no redirect.
class http_download {
public:
  /// Waits for the head of the answer. Unless `first_byte` is 0, it asks for the body from there on.
  http_download(const std::string& url, uint64_t first_byte);
  ~http_download();

  /// 0 if no answer came.
  long status() const;
  /// Empty if the answer has none.
  std::string header(const char* name) const;
  std::optional<uint64_t> content_length() const;
  /// Passes the body. The target is absolute, or empty if the answer is no redirect.
  std::string take_redirect();

  /// Fills some of `output`, and gives 0 only at the end.
  size_t read(std::span<char> output);
  /// Why the transfer ended early, or empty.
  std::string failure() const;

private:
  class transfer;
  std::unique_ptr<transfer> transfer_;
};

} // namespace volley
