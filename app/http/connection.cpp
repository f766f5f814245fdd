#include "app/http/connection.hpp"

#include "app/http/error_body.hpp"
#include "app/http/gate.hpp"
#include "app/http/message_parser.hpp"
#include "app/http/outgoing_response.hpp"

#include <boost/asio/write.hpp>

namespace volley::serving {
namespace {

using namespace std::chrono_literals;

/// How long a new connection may take to finish the head of its first request.
constexpr std::chrono::milliseconds greeting_limit = 30s;
/// How long the first rows wait for the end of a small result.
constexpr auto hold_limit = 20ms;
/// Closing a socket with unread input resets it, and the client would lose the refusal that it was sent.
constexpr auto drain_limit = 2s;
/// Takes the place of the limit on idle time once the server is stopping.
constexpr auto closing_limit = 5s;
constexpr size_t read_bytes = size_t{32} << 10U;
constexpr size_t upload_step_bytes = size_t{1} << 20U;

/// Serves one client's requests in turn. Everything here runs on the HTTP thread.
///
/// It keeps reading while it answers, as that is how it learns that the client has gone.
class connection final : public open_connection, public std::enable_shared_from_this<connection> {
public:
  connection(server_state& server, tcp_socket socket, std::string own_address)
      : server_{server}, limits_{server.options.limits}, socket_{std::move(socket)},
        own_address_{std::move(own_address)},
        is_one_too_many_{server.connections.size() >= limits_.connections}, deadline_{socket_.get_executor()},
        hold_{socket_.get_executor()} {
    if (server.tls)
      tls_ = server.tls->accept();
  }

  void await_request() {
    phase_ = phase::head;
    parser_ = message_parser::for_request();
    observer_.reset();
    // The whole head must come in this time, so that no trickle of bytes can hold the connection.
    close_after(++exchange_ == 1 ? std::min(greeting_limit, limits_.idle_time) : limits_.idle_time);
    advance();
  }

  void close() override {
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
    share_.reset();
    if (const auto observer = observer_.lock())
      observer->on_disconnect();
    server_.connections.erase(self);
  }

  void close_once_answered() override {
    if (phase_ != phase::answering)
      close();
    else if (is_writing_)
      close_after(closing_limit);
  }

private:
  enum class phase : uint8_t { head, logging_in, body, storing, answering, draining, closed };

  /// Carries calls from any thread to the connection, if it still serves the same request.
  class responder final : public http_responder {
  public:
    explicit responder(connection& owner)
        : server_{owner.server_}, owner_{owner.weak_from_this()}, exchange_{owner.exchange_},
          user_{owner.request_.user}, share_{owner.share_} {}

    void reply(http_response whole) override {
      end_parsing();
      call([whole = std::move(whole)](connection& owner) mutable { owner.reply(std::move(whole)); });
    }
    void begin(http_response head) override {
      end_parsing();
      call([head = std::move(head)](connection& owner) mutable { owner.response_.begin(std::move(head)); });
    }
    void write(shared_array<char> piece) override {
      call([piece = std::move(piece)](connection& owner) { owner.response_.write(piece); });
    }
    void finish(std::string closing) override {
      call([closing = std::move(closing)](connection& owner) { owner.response_.finish(closing); });
    }
    void end_parsing() override {
      if (share_)
        share_->end_turn();
    }
    void report_to(std::weak_ptr<delivery_observer> observer) override {
      if (const auto owner = owner_.lock())
        owner->observer_ = std::move(observer);
    }

    const http_user& user() const override { return user_; }
    bool is_abandoned() const { return owner_.expired(); }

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
    http_user user_;
    std::shared_ptr<large_bodies::share> share_;
  };

  /// Makes what progress the input allows, and asks for more.
  void advance() {
    try {
      if (phase_ == phase::head || phase_ == phase::body)
        receive();
    } catch (...) {
      refuse(error_response(current_error()));
    }
    if (phase_ == phase::body)
      close_after(limits_.idle_time);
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
                              error ? self->close() : self->on_read({self->received_.data(), size});
                            });
  }

  void on_read(std::string_view bytes) {
    const bool is_first = !std::exchange(has_read_, true);
    if (tls_ && is_first && bytes.front() >= 'A') { // A method, where a TLS record would begin with 22.
      tls_.reset();
      refuse(error_response({error_category::invalid_input, "This port takes https://, not http://."}));
    } else if (tls_) {
      decrypt(bytes);
    } else {
      input_ += bytes;
    }
    advance();
  }

  void decrypt(std::string_view bytes) {
    try {
      tls_->receive(bytes, input_);
      if (phase_ < phase::answering)
        write_interim({});
    } catch (const query_error&) {
      if (phase_ < phase::answering)
        write_interim({}); // The alert tells the client why.
      close();
    }
  }

  /// For the few bytes that go between responses, which the socket takes at once.
  void write_interim(std::string_view plain) {
    if (tls_)
      tls_->send(plain);
    error_code error;
    asio::write(socket_, asio::buffer(tls_ ? tls_->take_output() : std::string{plain}), error);
    if (error)
      close();
  }

  void receive() {
    parser_->parse(input_);
    if (phase_ == phase::head && parser_->has_head())
      identify();
    if (phase_ != phase::body)
      return;
    if (route_ == nullptr && !choose_route())
      return;
    const uint64_t limit = sink_ ? limits_.upload_bytes : limits_.body_bytes;
    if (parser_->head.content_length.value_or(stored_bytes_ + parser_->body.size()) > limit)
      return refuse(error_response(
          {error_category::invalid_input, "The request's body passes the limit of {} KiB.", limit >> 10U},
          413));
    if (!sink_)
      count_body();
    if (sink_ && (parser_->is_complete() || parser_->body.size() >= upload_step_bytes))
      store();
    else if (parser_->is_complete())
      dispatch();
    else if (std::exchange(awaits_permission_, false))
      write_interim("HTTP/1.1 100 Continue\r\n\r\n");
  }

  void count_body() {
    if (parser_->body.size() < large_bodies::least_bytes)
      return;
    if (!share_)
      share_ = std::make_shared<large_bodies::share>(server_.bodies);
    share_->grow_to(parser_->body.size());
  }

  /// Finds out who sent the head. A password that is new to the server is checked on another thread.
  void identify() {
    const message_head& head = parser_->head;
    request_ = {.method = head.method, .target = head.target, .headers = head.headers};
    if (is_one_too_many_)
      throw query_error{error_category::service_unavailable, "The server has its limit of {} connections.",
                        limits_.connections};
    check_origin(request_.headers, server_.options, own_address_);
    route_ = nullptr;
    if (!server_.users)
      return on_identified({.role = access_role::admin});
    const auto offered = credentials::of_header(header_value(head.headers, "Authorization"));
    if (const auto known = offered ? server_.users->recall(*offered) : http_user{})
      return on_identified(*known);
    phase_ = phase::logging_in;
    asio::post(server_.password_checker, task{[&users = *server_.users, offered, answer = responder{*this}] {
                 const auto user = answer.is_abandoned() ? std::nullopt : users.verify(*offered);
                 answer.call([user](connection& owner) {
                   owner.on_identified(user.value_or(http_user{}));
                   owner.advance();
                 });
               }});
  }

  void on_identified(http_user user) {
    request_.user = std::move(user);
    phase_ = phase::body;
  }

  /// False if the request was refused.
  bool choose_route() {
    auto match = permitted_route(*server_.routes, request_);
    if (auto* refusal = std::get_if<http_response>(&match)) {
      refuse(std::move(*refusal));
      return false;
    }
    const std::string encoding = lower_case(header_value(request_.headers, "Content-Encoding"));
    if (!encoding.empty() && encoding != "identity") {
      refuse(error_response(
          {error_category::invalid_input, "A request's body cannot be encoded as [{}].", encoding}, 415));
      return false;
    }
    route_ = std::get<const route*>(match);
    if (const auto* upload = std::get_if<upload_handler>(&route_->handler))
      sink_ = (*upload)(request_);
    stored_bytes_ = 0;
    awaits_permission_ =
        parser_->head.is_http_1_1 && lower_case(header_value(request_.headers, "Expect")) == "100-continue";
    return true;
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
    const auto answer = std::make_shared<responder>(*this);
    const std::shared_ptr<large_bodies::share> share = share_;
    request_.body = std::exchange(parser_->body, {});
    start_answer();
    if (share && route_->body == body_use::parsed)
      share->await_turn([answer] { answer->call([answer](connection& owner) { owner.handle(answer); }); });
    else
      handle(answer);
  }

  void handle(const std::shared_ptr<responder>& answer) {
    task work = [&handler = route_->handler, request = std::exchange(request_, {}), answer] {
      try {
        if (const auto* streaming = std::get_if<streaming_handler>(&handler))
          (*streaming)(request, answer);
        else
          answer->reply(std::get<plain_handler>(handler)(request));
      } catch (...) {
        answer->reply(error_response(current_error()));
      }
    };
    if (std::holds_alternative<streaming_handler>(route_->handler))
      work();
    else
      server_.on_helper_thread(std::move(work));
  }

  void start_answer() {
    phase_ = phase::answering;
    sink_.reset();
    std::string{}.swap(parser_->body);
    share_.reset();
    lift_deadline();
    hold_state_ = hold_state::unused;
    const message_head& head = parser_->head;
    response_ =
        outgoing_response{{.chunks_allowed = head.is_http_1_1,
                           .keep_alive = head.keep_alive && parser_->is_complete() && !is_one_too_many_,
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
    if (tls_ && !encrypt(buffers))
      return close();
    close_after(server_.is_closing ? closing_limit : limits_.idle_time);
    const auto all_at_once = [](error_code error, size_t) { return error ? 0 : SIZE_MAX; };
    asio::async_write(socket_, buffers, all_at_once,
                      [self = shared_from_this()](error_code error, size_t) { self->on_written(error); });
  }

  /// Puts one buffer of encrypted bytes in the place of the plain ones.
  bool encrypt(std::vector<asio::const_buffer>& buffers) {
    try {
      for (const asio::const_buffer& plain : buffers)
        tls_->send({static_cast<const char*>(plain.data()), plain.size()});
    } catch (const query_error&) {
      return false;
    }
    if (response_.is_done() && !response_.keeps_connection())
      tls_->finish();
    in_flight_.before = tls_->take_output();
    buffers = {asio::buffer(in_flight_.before)};
    return true;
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
    lift_deadline();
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

  void close_after(std::chrono::milliseconds limit) {
    deadline_.expires_after(limit);
    deadline_.async_wait([self = shared_from_this()](error_code error) {
      // A wait that had just ended when the deadline was moved still reports success.
      if (!error && self->deadline_.expiry() <= timer::clock_type::now())
        self->close();
    });
  }

  void lift_deadline() { deadline_.expires_at(timer::time_point::max()); }

  enum class hold_state : uint8_t { unused, running, expired };

  server_state& server_;
  const http_limits& limits_;
  tcp_socket socket_;
  std::string own_address_;
  bool is_one_too_many_; ///< It stays only to be told so.
  std::optional<tls_session> tls_;
  timer deadline_;
  timer hold_;
  phase phase_ = phase::head;
  uint64_t exchange_ = 0; ///< Counts the requests, so that a late call cannot reach the next one.

  std::array<char, read_bytes> received_;
  std::string input_; ///< Received, and not yet parsed.
  bool is_reading_ = false;
  bool has_read_ = false;
  std::unique_ptr<message_parser> parser_;
  http_request request_;
  const route* route_ = nullptr;
  bool awaits_permission_ = false;
  std::shared_ptr<body_sink> sink_;
  uint64_t stored_bytes_ = 0;
  std::shared_ptr<large_bodies::share> share_; ///< Of a large body that is arriving.

  outgoing_response response_;
  outgoing_bytes in_flight_;
  bool is_writing_ = false;
  hold_state hold_state_ = hold_state::unused;
  std::weak_ptr<delivery_observer> observer_;
};

} // namespace

void serve_connection(server_state& server, tcp_socket socket, std::string own_address) {
  const auto client = std::make_shared<connection>(server, std::move(socket), std::move(own_address));
  server.connections.insert(client);
  client->await_request();
}

} // namespace volley::serving
