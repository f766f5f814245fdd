#pragma once

#include "app/http/message.hpp"

#include <cstdint>
#include <memory>
#include <optional>

namespace volley {

inline constexpr uint32_t max_header_bytes = uint32_t{64} << 10U;

struct message_head {
  std::string method;  ///< Of a request.
  std::string target;  ///< Of a request.
  unsigned status = 0; ///< Of a response.
  http_headers headers;
  bool is_http_1_1 = true;
  bool keep_alive = false;
  std::optional<uint64_t> content_length;
};

/// Reads one HTTP message from bytes as they arrive. A malformed message is a `query_error`.
class message_parser {
public:
  static std::unique_ptr<message_parser> for_request();
  static std::unique_ptr<message_parser> for_response();

  virtual ~message_parser() = default;

  /// Takes what it can from the front of `input`, up to the end of the message.
  virtual void parse(std::string& input) = 0;
  /// No more bytes will come. Throws unless that is how this message ends.
  virtual void end_of_input() = 0;

  virtual bool has_head() const = 0;
  virtual bool is_complete() const = 0;

  message_head head;
  std::string body; ///< Grows as the message is parsed. The caller may take from it at any time.
};

} // namespace volley
