#include "app/http/message_parser.hpp"

#include "runtime/base/error.hpp"

#include <boost/beast/http/basic_parser.hpp>

namespace volley {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using text = boost::beast::string_view;

template <bool IsRequest>
class beast_parser final : public message_parser, private http::basic_parser<IsRequest> {
public:
  beast_parser() {
    this->header_limit(max_header_bytes);
    this->body_limit(std::numeric_limits<uint64_t>::max()); // It depends on the route, so callers set it.
  }

  void parse(std::string& input) override {
    size_t used = 0;
    error_code error;
    while (used < input.size() && !is_complete() && !error) {
      const bool is_in_head = !has_head();
      const size_t taken =
          this->put(boost::asio::const_buffer{input.data() + used, input.size() - used}, error);
      used += taken;
      head_bytes_ += is_in_head ? taken : 0;
    }
    input.erase(0, used);
    if (error == http::error::header_limit || head_bytes_ > max_header_bytes ||
        (error == http::error::need_more && input.size() > max_header_bytes))
      throw query_error{error_category::invalid_input, "The headers pass the limit of {} KiB.",
                        max_header_bytes >> 10U};
    if (error && error != http::error::need_more)
      throw query_error{error_category::invalid_input, "The message is not valid HTTP: {}.", error.message()};
  }

  void end_of_input() override {
    error_code error;
    if (this->got_some())
      this->put_eof(error);
    if (error || !is_complete())
      throw query_error{error_category::service_unavailable,
                        "The connection broke off before the answer was complete."};
  }

  bool has_head() const override { return this->is_header_done(); }
  bool is_complete() const override { return this->is_done(); }

private:
  static constexpr int http_1_1 = 11;

  void on_request_impl(http::verb, text method, text target, int version, error_code&) override {
    head = {.method = method, .target = target, .is_http_1_1 = version == http_1_1};
  }

  void on_response_impl(int status, text, int version, error_code&) override {
    head = {.status = static_cast<unsigned>(status), .is_http_1_1 = version == http_1_1};
  }

  void on_field_impl(http::field, text name, text content, error_code&) override {
    if (!has_head()) // A trailer must not pass for a header.
      head.headers.push_back({name, content});
  }

  void on_header_impl(error_code&) override {
    head.keep_alive = this->keep_alive();
    if (const auto length = this->content_length())
      head.content_length = *length;
  }

  size_t on_body_impl(text bytes, error_code&) override {
    body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  size_t on_chunk_body_impl(uint64_t, text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_body_init_impl(const boost::optional<uint64_t>& length, error_code&) override {
    constexpr uint64_t most_reserved_bytes = uint64_t{16} << 20U;
    body.reserve(std::min(length.value_or(0), most_reserved_bytes));
  }

  void on_chunk_header_impl(uint64_t, text, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  size_t head_bytes_ = 0; ///< Beast limits only what one `put` takes, and a head may come line by line.
};

} // namespace

std::unique_ptr<message_parser> message_parser::for_request() {
  return std::make_unique<beast_parser<true>>();
}

std::unique_ptr<message_parser> message_parser::for_response() {
  return std::make_unique<beast_parser<false>>();
}

} // namespace volley
