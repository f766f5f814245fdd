#include "app/api/statement_results.hpp"

#include "app/api/task_submission.hpp"
#include "app/http/error_body.hpp"
#include "runtime/results/result_envelope.hpp"
#include "runtime/text/numbers.hpp"

#include <algorithm>

namespace volley {
namespace {

result_options options_for(const result_layout& layout, std::string format) {
  return {
      .format = std::move(format), .columns = layout.columns, .stringify_arrays = layout.stringify_arrays};
}

result_options with_times_as_numbers(result_options options) {
  for (field& column : options.columns)
    if (column.type.is_temporal())
      column.type = type_kind::bigint;
  return options;
}

/// Formats some rows of a stored result, piece by piece.
class result_pieces {
public:
  result_pieces(frames_reader rows, uint64_t first, uint64_t count, const result_options& options)
      : envelope{options, {}}, rows_{std::move(rows)},
        writer_{make_result_writer(with_times_as_numbers(options))}, rows_left_{count} {
    rows_.skip(first);
  }

  /// Empty at the end.
  shared_array<char> next() {
    constexpr size_t piece_bytes = size_t{256} << 10U;
    buffer<char> text;
    while (rows_left_ > 0 && text.size() < piece_bytes) {
      const std::optional<batch> rows = rows_.next();
      if (!rows)
        throw query_error{error_category::runtime_failure, "The stored result lacks [{}] rows.", rows_left_};
      const size_t count = std::min<uint64_t>(rows->rows, rows_left_);
      writer_->append(rows->slice(0, count), text);
      rows_left_ -= count;
    }
    if (text.empty())
      return {};
    const size_t dropped = std::exchange(had_rows_, true) ? 0 : envelope.bytes_to_drop();
    const shared_array<char> piece = text.share();
    return piece.slice(dropped, piece.size() - dropped);
  }

  const std::string& closing() const { return envelope.closing(had_rows_); }

  result_envelope envelope;

private:
  frames_reader rows_;
  std::unique_ptr<result_writer> writer_;
  uint64_t rows_left_;
  bool had_rows_ = false;
};

void require_success(const task_record& task) {
  if (task.state == task_state::running)
    throw query_error{error_category::invalid_input, "Query [{}] is still running.", task.id}.hint(
        "Ask for its status until that is SUCCESS.");
  if (task.error)
    throw query_error{error_category::not_found, "Query [{}] failed, and so has no result.", task.id}.hint(
        "{}", task.error->describe());
}

/// The first row and the count of those that the request asks for.
std::pair<uint64_t, uint64_t> rows_asked_for(const http_request& request, uint64_t rows, uint64_t page_rows) {
  const std::string given = request.parameter_or("page", "");
  if (given.empty())
    return {0, rows};
  const auto last_page = static_cast<int64_t>(rows == 0 ? 0 : (rows - 1) / page_rows);
  const int64_t page = parse_integer(given).value_or(-1);
  if (page < 0 || page > last_page)
    throw query_error{error_category::invalid_input, "The page must be from 0 to {}, not [{}].", last_page,
                      given};
  const uint64_t first = page * page_rows;
  return {first, std::min(page_rows, rows - first)};
}

http_header attachment_named(const std::string& name) {
  constexpr size_t longest_name = 255;
  const auto is_forbidden = [](unsigned char letter) {
    return letter < ' ' ||
           std::string_view{"/\\:*?\"<>|\x7F"}.find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (name.size() > longest_name || std::ranges::any_of(name, is_forbidden))
    throw query_error{error_category::invalid_input, "Parameter [filename] is not a plain file name."};
  return {"Content-Disposition", fmt::format("attachment; filename=\"{}\"", name)};
}

/// Works on the engine's background thread, two pieces ahead of the client. It owns itself until the response
/// ends.
class result_download final : public delivery_observer, public std::enable_shared_from_this<result_download> {
public:
  result_download(engine& node, std::shared_ptr<http_responder> responder)
      : node_{node}, responder_{std::move(responder)} {}

  void start(const http_request& request) {
    self_ = shared_from_this();
    in_background([this, request] { open(request); });
    on_piece_sent();
    on_piece_sent();
  }

  void on_piece_sent() override {
    in_background([this] { send_next(); });
  }

  void on_disconnect() override {
    in_background([this] { self_.reset(); });
  }

private:
  void in_background(std::function<void()> step) {
    node_.run_in_background([this, held = shared_from_this(), step = std::move(step)] {
      try {
        if (self_)
          step();
      } catch (...) {
        end_with(error_response(current_error()));
      }
    });
  }

  void open(const http_request& request) {
    const task_record task = named_task(node_, request);
    require_success(task);
    const std::optional<result_layout> layout = find_result_layout(node_.tables(), task.id);
    if (!layout)
      return end_with({}); // An ingestion has no rows.
    const auto [first, count] =
        rows_asked_for(request, task.rows_written, rows_per_page(*layout, task.rows_written));
    pieces_.emplace(open_result(node_.tables(), task), first, count,
                    options_for(*layout, request.parameter_or("resultFormat", "object")));
    http_response head{.headers = {{"Content-Type", pieces_->envelope.content_type()}},
                       .body = pieces_->envelope.opening()};
    if (const std::string name = request.parameter_or("filename", ""); !name.empty())
      head.headers.push_back(attachment_named(name));
    responder_->begin(std::move(head));
  }

  void send_next() {
    if (shared_array<char> piece = pieces_->next(); !piece.empty())
      return responder_->write(std::move(piece));
    responder_->finish(pieces_->closing());
    self_.reset();
  }

  void end_with(http_response whole) {
    responder_->reply(std::move(whole));
    self_.reset();
  }

  engine& node_;
  std::shared_ptr<http_responder> responder_;
  std::shared_ptr<result_download> self_;
  std::optional<result_pieces> pieces_;
};

} // namespace

void send_stored_result(engine& node, const http_request& request,
                        const std::shared_ptr<http_responder>& responder) {
  const auto download = std::make_shared<result_download>(node, responder);
  responder->report_to(download);
  download->start(request);
}

uint64_t rows_per_page(const result_layout& layout, uint64_t rows) {
  constexpr uint64_t most_pages = 10'000;
  return std::max(layout.rows_per_page, (rows + most_pages - 1) / most_pages);
}

json first_result_rows(catalog& tables, const task_record& task, const result_layout& layout,
                       uint64_t count) {
  result_pieces pieces{open_result(tables, task), 0, std::min(count, task.rows_written),
                       options_for(layout, "array")};
  std::string text = pieces.envelope.opening();
  for (shared_array<char> piece = pieces.next(); !piece.empty(); piece = pieces.next())
    text.append(piece.begin(), piece.end());
  return json::parse(text + pieces.closing());
}

} // namespace volley
