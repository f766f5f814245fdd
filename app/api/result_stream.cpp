#include "app/api/result_stream.hpp"

#include "app/api/metrics.hpp"
#include "app/api/routes.hpp"
#include "app/http/error_body.hpp"
#include "app/log/log.hpp"

namespace volley {
namespace {

class result_stream final : public query_listener, public delivery_observer {
public:
  result_stream(std::unique_ptr<result_body> body, std::shared_ptr<http_responder> responder)
      : body_{std::move(body)}, responder_{std::move(responder)} {}

  /// Like the observer's calls, this one comes on the HTTP thread.
  void steer_with(query_handle handle) { handle_ = std::move(handle); }
  void on_piece_sent() override { handle_.consumed(); }
  void on_disconnect() override { handle_.cancel(); }

  void on_start(const query_start& start) override {
    id_ = start.sql_query_id;
    responder_->begin(body_->open(start));
  }

  void on_rows(shared_array<char> text, size_t /*rows*/) override { responder_->write(body_->trim(text)); }

  void on_end(uint64_t /*rows*/) override { responder_->finish(body_->closing()); }

  void on_error(const query_error& error) override {
    if (!id_.empty() && error.category() != error_category::canceled)
      log_warning(fmt::format("Query [{}] failed: {}", id_, error_message(error)));
    auto ending = body_->failure(error);
    if (auto* whole = std::get_if<http_response>(&ending))
      responder_->reply(std::move(*whole));
    else
      responder_->finish(std::get<std::string>(std::move(ending)));
  }

private:
  std::unique_ptr<result_body> body_;
  std::shared_ptr<http_responder> responder_;
  query_handle handle_;
  std::string id_;
};

} // namespace

void stream_result(engine& node, std::string api, sql_request request, std::unique_ptr<result_body> body,
                   const std::shared_ptr<http_responder>& responder) {
  const auto stream = std::make_shared<result_stream>(std::move(body), responder);
  responder->report_to(stream);
  stream->steer_with(node.submit(std::move(request), measured(std::move(api), stream), statements::queries,
                                 requester_of(responder->user())));
}

} // namespace volley
