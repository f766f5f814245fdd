#include "app/http/outgoing_response.hpp"

#include <boost/beast/http/status.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace volley {
namespace {

constexpr size_t small_result_bytes = size_t{64} << 10U;
/// Pieces are acknowledged when their write ends, so a longer write would leave the query idle.
constexpr size_t write_bytes = size_t{512} << 10U;
constexpr unsigned no_content = 204;
constexpr std::string_view completion_trailer = "X-Druid-Response-Complete";

std::string_view reason_phrase(unsigned status) {
  return boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(status));
}

} // namespace

std::string header_lines(const http_headers& headers) {
  std::string lines;
  for (http_header header : headers) {
    std::replace_if(
        header.value.begin(), header.value.end(), [](uint8_t byte) { return byte < ' ' || byte == 0x7f; },
        ' ');
    lines += fmt::format("{}: {}\r\n", header.name, header.value);
  }
  return lines;
}

void outgoing_response::reply(http_response whole) {
  *this = outgoing_response{framing_};
  head_ = std::move(whole);
  closing_.emplace();
}

void outgoing_response::begin(http_response head_and_opening) {
  head_ = std::move(head_and_opening);
  is_stream_ = true;
}

void outgoing_response::write(shared_array<char> piece) {
  queued_bytes_ += piece.size();
  pieces_.push_back(std::move(piece));
}

void outgoing_response::finish(std::string closing) {
  closing_ = std::move(closing);
}

bool outgoing_response::is_worth_holding() const {
  return !has_started_ && !closing_ && queued_bytes_ < small_result_bytes;
}

std::string outgoing_response::take_head() {
  http_headers headers = std::move(head_.headers);
  if (!is_stream_) {
    if (head_.status != no_content)
      headers.push_back({"Content-Length", std::to_string(head_.body.size())});
  } else if (framing_.chunks_allowed) {
    headers.push_back({"Transfer-Encoding", "chunked"});
    headers.push_back({"Trailer", std::string{completion_trailer}});
  }
  if (!keeps_connection() || !framing_.chunks_allowed)
    headers.push_back({"Connection", keeps_connection() ? "keep-alive" : "close"});
  return fmt::format("HTTP/1.1 {} {}\r\n{}\r\n", head_.status, reason_phrase(head_.status),
                     header_lines(headers));
}

outgoing_bytes outgoing_response::take() {
  outgoing_bytes bytes;
  if (!std::exchange(has_started_, true))
    bytes.before = take_head();
  if (framing_.head_only) {
    is_done_ = true;
    return bytes;
  }
  const std::string opening = std::exchange(head_.body, {});

  size_t piece_bytes = 0;
  for (; !pieces_.empty() && piece_bytes < write_bytes; pieces_.pop_front()) {
    piece_bytes += pieces_.front().size();
    bytes.pieces.push_back(std::move(pieces_.front()));
  }
  queued_bytes_ -= piece_bytes;
  is_done_ = pieces_.empty() && closing_;
  if (is_done_)
    bytes.after = *closing_;

  const bool is_chunked = is_stream_ && framing_.chunks_allowed;
  if (const size_t size = opening.size() + piece_bytes + bytes.after.size(); is_chunked && size > 0) {
    bytes.before += fmt::format("{:x}\r\n", size);
    bytes.after += "\r\n";
  }
  if (is_chunked && is_done_)
    bytes.after += fmt::format("0\r\n{}: true\r\n\r\n", completion_trailer);
  bytes.before += opening;
  return bytes;
}

} // namespace volley
