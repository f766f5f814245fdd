#include "app/http/server.hpp"

#include "app/http/error_body.hpp"
#include "app/http/message_parser.hpp"
#include "app/http/origin_guard.hpp"
#include "app/http/outgoing_response.hpp"

#include <boost/asio/basic_signal_set.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>

#include <algorithm>
#include <unordered_set>

namespace volley {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;

// Naming the executor spares the compiler, and each operation, Asio's type-erased one.
using executor = asio::io_context::executor_type;
using tcp_socket = asio::basic_stream_socket<tcp, executor>;
using timer = asio::basic_waitable_timer<std::chrono::steady_clock,
                                         asio::wait_traits<std::chrono::steady_clock>, executor>;
using task = std::function<void()>;

/// How long a client may send nothing that is awaited, or take nothing that is offered.
constexpr auto idle_limit = 10min;
/// How long the first rows wait for the end of a small result.
constexpr auto hold_limit = 20ms;
/// Closing a socket with unread input resets it, and the client would lose the refusal that it was sent.
constexpr auto drain_limit = 2s;
/// Takes the place of `idle_limit` once the server is stopping.
constexpr auto closing_limit = 5s;
constexpr auto accept_pause = 100ms;
constexpr size_t read_bytes = size_t{32} << 10U;
constexpr size_t upload_step_bytes = size_t{1} << 20U;
constexpr size_t helper_threads = 4;

class connection;

/// What the connections share.
struct server_state {
  listen_options options;
  const router* routes = nullptr;
  bool is_closing = false;
  asio::io_context io{1};
  asio::thread_pool helpers{helper_threads};
  std::unordered_set<std::shared_ptr<connection>> connections;

  void on_http_thread(task work) { asio::post(io, std::move(work)); }
  void on_helper_thread(task work) { asio::post(helpers, std::move(work)); }
};

/// Serves one client's requests in turn. Everything here runs on the HTTP thread.
///
/// It keeps reading while it answers, as that is how it learns that the client has gone.
class connection : public std::enable_shared_from_this<connection> {
public:
  connection(server_state& server, tcp_socket socket)
      : server_{server}, socket_{std::move(socket)}, deadline_{socket_.get_executor()},
        hold_{socket_.get_executor()} {}

  void await_request() {
    phase_ = phase::head;
    parser_ = message_parser::for_request();
    observer_.reset();
    ++exchange_;
    advance();
  }

  void close() {
    if (std::exchange(phase_, phase::closed) == phase::closed)
      return;
    const auto self = shared_from_this();
    error_code ignored;
    if (response_.has_started() && !response_.is_done()) // A reset is what no client takes for the end.
      socket_.set_option(tcp_socket::linger{true, 0}, ignored);
    socket_.close(ignored);
    deadline_.cancel();
    hold_.cancel();
    response_ = outgoing_response{};
    if (const auto observer = observer_.lock())
      observer->on_disconnect();
    server_.connections.erase(self);
  }

  void close_once_answered() {
    if (phase_ != phase::answering)
      close();
    else if (is_writing_)
      close_after(closing_limit);
  }

private:
  enum class phase : uint8_t { head, body, storing, answering, draining, closed };

  /// Carries calls from any thread to the connection, if it still serves the same request.
  class responder final : public http_responder {
  public:
    explicit responder(connection& owner)
        : server_{owner.server_}, owner_{owner.weak_from_this()}, exchange_{owner.exchange_} {}

    void reply(http_response whole) override {
      call([whole = std::move(whole)](connection& owner) mutable { owner.reply(std::move(whole)); });
    }
    void begin(http_response head) override {
      call([head = std::move(head)](connection& owner) mutable { owner.response_.begin(std::move(head)); });
    }
    void write(shared_array<char> piece) override {
      call([piece = std::move(piece)](connection& owner) { owner.response_.write(piece); });
    }
    void finish(std::string closing) override {
      call([closing = std::move(closing)](connection& owner) { owner.response_.finish(closing); });
    }
    void report_to(std::weak_ptr<delivery_observer> observer) override {
      if (const auto owner = owner_.lock())
        owner->observer_ = std::move(observer);
    }

    void call(std::function<void(connection&)> action) const {
      server_.on_http_thread([weak = owner_, exchange = exchange_, action = std::move(action)] {
        const auto owner = weak.lock();
        if (!owner || owner->exchange_ != exchange || owner->phase_ >= phase::draining)
          return;
        action(*owner);
        owner->send();
      });
    }

  private:
    server_state& server_;
    std::weak_ptr<connection> owner_;
    uint64_t exchange_;
  };

  /// Makes what progress the input allows, and asks for more.
  void advance() {
    try {
      if (phase_ == phase::head || phase_ == phase::body)
        receive();
    } catch (...) {
      refuse(error_response(current_error()));
    }
    if (phase_ == phase::head || phase_ == phase::body)
      close_after(idle_limit);
    if (phase_ == phase::draining)
      input_.clear();
    if (phase_ != phase::closed && !is_reading_ && input_.size() <= max_header_bytes)
      read();
  }

  void read() {
    is_reading_ = true;
    socket_.async_read_some(asio::buffer(received_),
                            [self = shared_from_this()](error_code error, size_t size) {
                              self->is_reading_ = false;
                              if (error)
                                return self->close();
                              self->input_.append(self->received_.data(), size);
                              self->advance();
                            });
  }

  void receive() {
    parser_->parse(input_);
    if (phase_ == phase::head && parser_->has_head())
      route();
    if (phase_ != phase::body)
      return;
    const uint64_t limit = sink_ ? max_upload_bytes : max_body_bytes;
    if (parser_->head.content_length.value_or(stored_bytes_ + parser_->body.size()) > limit)
      return refuse(error_response(
          {error_category::invalid_input, "The request's body passes the limit of {} MiB.", limit >> 20U},
          413));
    if (sink_ && (parser_->is_complete() || parser_->body.size() >= upload_step_bytes))
      store();
    else if (parser_->is_complete())
      dispatch();
    else if (std::exchange(awaits_permission_, false))
      permit_body();
  }

  void route() {
    const message_head& head = parser_->head;
    request_ = {.method = head.method, .target = head.target, .headers = head.headers};
    check_origin(request_.headers, server_.options.public_hosts);
    auto match = server_.routes->match(request_);
    if (auto* refusal = std::get_if<http_response>(&match))
      return refuse(std::move(*refusal));
    handler_ = std::get<const route_handler*>(match);
    if (const auto* upload = std::get_if<upload_handler>(handler_))
      sink_ = (*upload)(request_);
    stored_bytes_ = 0;
    awaits_permission_ =
        head.is_http_1_1 && lower_case(header_value(head.headers, "Expect")) == "100-continue";
    phase_ = phase::body;
  }

  void permit_body() {
    constexpr std::string_view permission = "HTTP/1.1 100 Continue\r\n\r\n";
    error_code error;
    asio::write(socket_, asio::buffer(permission), error); // The socket never blocks.
    if (error)
      close();
  }

  /// Hands the body so far to the sink. No more is parsed meanwhile, so a slow disk slows the client.
  void store() {
    const bool is_last = parser_->is_complete();
    stored_bytes_ += parser_->body.size();
    phase_ = phase::storing;
    server_.on_helper_thread(
        [sink = sink_, bytes = std::exchange(parser_->body, {}), is_last, answer = responder{*this}] {
          std::optional<http_response> outcome;
          try {
            sink->append(bytes);
            if (is_last)
              outcome = sink->finish();
          } catch (...) {
            outcome = error_response(current_error());
          }
          answer.call([outcome](connection& owner) { owner.on_stored(outcome); });
        });
  }

  void on_stored(const std::optional<http_response>& outcome) {
    if (outcome) {
      start_answer();
      response_.reply(*outcome);
    } else {
      phase_ = phase::body;
    }
    advance();
  }

  void dispatch() {
    start_answer();
    http_request request = std::exchange(request_, {});
    request.body = std::exchange(parser_->body, {});
    const auto answer = std::make_shared<responder>(*this);
    if (const auto* streaming = std::get_if<streaming_handler>(handler_))
      return (*streaming)(request, answer);
    server_.on_helper_thread(
        [plain = std::get_if<plain_handler>(handler_), request = std::move(request), answer] {
          try {
            answer->reply((*plain)(request));
          } catch (...) {
            answer->reply(error_response(current_error()));
          }
        });
  }

  void start_answer() {
    phase_ = phase::answering;
    sink_.reset();
    deadline_.cancel();
    hold_state_ = hold_state::unused;
    const message_head& head = parser_->head;
    response_ = outgoing_response{{.chunks_allowed = head.is_http_1_1,
                                   .keep_alive = head.keep_alive && parser_->is_complete(),
                                   .head_only = head.method == "HEAD"}};
  }

  void refuse(http_response refusal) {
    start_answer();
    response_.reply(std::move(refusal));
    send();
  }

  void reply(http_response whole) {
    if (response_.has_started())
      close();
    else
      response_.reply(std::move(whole));
  }

  void send() {
    if (phase_ != phase::answering || is_writing_ || !response_.has_bytes())
      return;
    if (response_.is_worth_holding() && hold_state_ != hold_state::expired)
      return hold();
    is_writing_ = true;
    in_flight_ = response_.take();
    std::vector<asio::const_buffer> buffers{asio::buffer(in_flight_.before)};
    for (const shared_array<char>& piece : in_flight_.pieces)
      buffers.emplace_back(piece.data(), piece.size());
    buffers.emplace_back(asio::buffer(in_flight_.after));
    close_after(server_.is_closing ? closing_limit : idle_limit);
    const auto all_at_once = [](error_code error, size_t) { return error ? 0 : SIZE_MAX; };
    asio::async_write(socket_, buffers, all_at_once,
                      [self = shared_from_this()](error_code error, size_t) { self->on_written(error); });
  }

  void hold() {
    if (std::exchange(hold_state_, hold_state::running) == hold_state::running)
      return;
    hold_.expires_after(hold_limit);
    hold_.async_wait([self = shared_from_this(), exchange = exchange_](error_code error) {
      if (error || self->exchange_ != exchange)
        return;
      self->hold_state_ = hold_state::expired;
      self->send();
    });
  }

  void on_written(error_code error) {
    is_writing_ = false;
    const size_t pieces = std::exchange(in_flight_, {}).pieces.size();
    if (error || phase_ == phase::closed)
      return close();
    deadline_.cancel();
    if (const auto observer = observer_.lock())
      for (size_t piece = 0; piece < pieces; ++piece)
        observer->on_piece_sent();
    if (!response_.is_done())
      return send();
    hold_.cancel();
    if (response_.keeps_connection() && !server_.is_closing)
      return await_request();
    phase_ = phase::draining;
    socket_.shutdown(tcp_socket::shutdown_send, error);
    close_after(drain_limit);
    advance();
  }

  void close_after(std::chrono::seconds limit) {
    deadline_.expires_after(limit);
    deadline_.async_wait([self = shared_from_this()](error_code error) {
      if (!error)
        self->close();
    });
  }

  enum class hold_state : uint8_t { unused, running, expired };

  server_state& server_;
  tcp_socket socket_;
  timer deadline_;
  timer hold_;
  phase phase_ = phase::head;
  uint64_t exchange_ = 0; ///< Counts the requests, so that a late call cannot reach the next one.

  std::array<char, read_bytes> received_;
  std::string input_; ///< Received, and not yet parsed.
  bool is_reading_ = false;
  std::unique_ptr<message_parser> parser_;
  http_request request_;
  const route_handler* handler_ = nullptr;
  bool awaits_permission_ = false;
  std::shared_ptr<body_sink> sink_;
  uint64_t stored_bytes_ = 0;

  outgoing_response response_;
  outgoing_bytes in_flight_;
  bool is_writing_ = false;
  hold_state hold_state_ = hold_state::unused;
  std::weak_ptr<delivery_observer> observer_;
};

/// An IPv4 client of an IPv6 socket has a mapped address, which is spelled as IPv4 here.
asio::ip::address plain(const asio::ip::address& address) {
  if (address.is_v6() && address.to_v6().is_v4_mapped())
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
  return address;
}

asio::ip::address parse_address(const std::string& text) {
  error_code error;
  const asio::ip::address address = asio::ip::make_address(text == "localhost" ? "127.0.0.1" : text, error);
  if (error)
    throw query_error{error_category::invalid_input, "[{}] is not an IP address.", text};
  return plain(address);
}

} // namespace

class http_server::listener {
public:
  explicit listener(const listen_options& options) : state_{.options = options} {
    for (const std::string& proxy : options.trusted_proxies)
      proxies_.push_back(parse_address(proxy));
    const tcp::endpoint endpoint{parse_address(options.address), options.port};
    if (!endpoint.address().is_loopback() && proxies_.empty())
      throw query_error{error_category::forbidden,
                        "Listening on [{}] would open every table to the network, with no login and no TLS.",
                        options.address}
          .hint("Put a proxy that provides both in front, and name its address with --trusted-proxy.");
    try {
      acceptor_ = {state_.io.get_executor(), endpoint};
    } catch (const boost::system::system_error& error) {
      throw query_error{error_category::runtime_failure, "Cannot listen on [{}], port {}: {}.",
                        options.address, options.port, error.code().message()}
          .hint("Choose another with --port or --listen.");
    }
  }

  std::string url() const {
    const tcp::endpoint endpoint = acceptor_.local_endpoint();
    const std::string host = endpoint.address().to_string();
    return fmt::format("http://{}:{}", endpoint.address().is_v6() ? "[" + host + "]" : host, endpoint.port());
  }

  uint16_t port() const { return acceptor_.local_endpoint().port(); }

  void run(const router& routes, std::function<bool()> drain) {
    state_.routes = &routes;
    signals_.async_wait([&](error_code, int signal) {
      signals_.clear(); // A second signal ends the process at once.
      if (signal != SIGTERM)
        return stop(false);
      state_.on_helper_thread(
          [&] { state_.on_http_thread([this, is_drained = drain()] { stop(is_drained); }); });
    });
    accept();
    state_.io.run();
    state_.helpers.join();
  }

private:
  void accept() {
    acceptor_.async_accept([this](error_code error, tcp_socket socket) {
      if (!acceptor_.is_open())
        return;
      if (!error) {
        admit(std::move(socket));
        return accept();
      }
      pause_.expires_after(accept_pause); // Most likely the process is out of descriptors.
      pause_.async_wait([this](error_code) { accept(); });
    });
  }

  void admit(tcp_socket socket) {
    error_code error;
    const asio::ip::address peer = plain(socket.remote_endpoint(error).address());
    if (error || !(peer.is_loopback() || std::find(proxies_.begin(), proxies_.end(), peer) != proxies_.end()))
      return;
    socket.set_option(tcp::no_delay{true}, error);
    socket.non_blocking(true, error);
    const auto client = std::make_shared<connection>(state_, std::move(socket));
    state_.connections.insert(client);
    client->await_request();
  }

  void stop(bool finishes_responses) {
    state_.is_closing = true;
    acceptor_.close();
    pause_.cancel();
    for (const auto& client : std::unordered_set{state_.connections}) {
      if (finishes_responses)
        client->close_once_answered();
      else
        client->close();
    }
  }

  server_state state_;
  std::vector<asio::ip::address> proxies_;
  asio::basic_socket_acceptor<tcp, executor> acceptor_{state_.io.get_executor()};
  asio::basic_signal_set<executor> signals_{state_.io.get_executor(), SIGINT, SIGTERM};
  timer pause_{state_.io.get_executor()};
};

http_server::http_server(const listen_options& options) : listener_{std::make_unique<listener>(options)} {}

http_server::~http_server() = default;

std::string http_server::url() const {
  return listener_->url();
}

uint16_t http_server::port() const {
  return listener_->port();
}

void http_server::run(const router& routes, std::function<bool()> drain) {
  listener_->run(routes, std::move(drain));
}

} // namespace volley
