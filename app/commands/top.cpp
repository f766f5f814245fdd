#include "app/commands/commands.hpp"
#include "app/http/client_connection.hpp"
#include "app/http/error_body.hpp"
#include "app/monitor/screen.hpp"
#include "app/terminal/console.hpp"
#include "app/terminal/display_text.hpp"

#include <algorithm>
#include <unistd.h>

namespace volley {
namespace {

constexpr std::chrono::milliseconds refresh_interval{500};
constexpr std::string_view key_help = "↑↓ choose   Enter fold   PgUp PgDn scroll   c cancel   q quit";

json look_at(client_connection& server) {
  return answer_of(server.exchange({.method = "GET", .target = "/volley/v1/monitor"}, throw_if_interrupted));
}

class live_monitor {
public:
  /// The first look comes before the screen is taken, so that a wrong address is an ordinary error.
  explicit live_monitor(client_connection& server) : server_{server}, now_{look_at(server)} {}

  void run() {
    while (!is_interrupted()) {
      draw();
      const std::optional<monitor_key> key = screen_.read_key(refresh_interval);
      if (key == monitor_key::quit)
        return;
      try {
        if (key)
          obey(*key);
        if (!key || last_look_.seconds() > std::chrono::duration<double>{refresh_interval}.count())
          look_again();
      } catch (const query_error& error) { // The server may come back.
        server_.close();
        problem_ = error.message();
      }
    }
  }

private:
  void look_again() {
    last_look_ = {};
    earlier_ = std::exchange(now_, look_at(server_));
    problem_.clear();
  }

  const json::array& queries() const { return now_.at("queries").elements(); }

  /// The first query, unless another was chosen and is still listed.
  const json* chosen() const {
    const auto found = std::find_if(queries().begin(), queries().end(),
                                    [&](const json& query) { return query.at("id").text() == chosen_id_; });
    return found != queries().end() ? &*found : queries().empty() ? nullptr : queries().data();
  }

  void obey(monitor_key key) {
    const json to_cancel = std::exchange(to_cancel_, {});
    const json* query = chosen();
    if (key == monitor_key::yes && !to_cancel.is_null())
      cancel(to_cancel);
    else if (key == monitor_key::page_up)
      first_line_ -= std::min(first_line_, screen_.height());
    else if (key == monitor_key::page_down)
      first_line_ += screen_.height();
    else if (query != nullptr)
      obey_about(*query, key);
  }

  void obey_about(const json& query, monitor_key key) {
    const json* next = &query;
    if (key == monitor_key::up && next != &queries().front())
      --next;
    else if (key == monitor_key::down && next != &queries().back())
      ++next;
    else if (key == monitor_key::fold && toggled_.erase(query.at("id").text()) == 0)
      toggled_.insert(query.at("id").text());
    else if (key == monitor_key::cancel && !query.at("isOver").boolean())
      to_cancel_ = query;
    chosen_id_ = next->at("id").text();
    must_show_choice_ = true;
  }

  void cancel(const json& query) {
    const http_request request =
        query.at("isTask").boolean()
            ? http_request{.method = "POST",
                           .target = "/druid/indexer/v1/task/" + percent_encoded(query.at("id").text()) +
                                     "/shutdown"}
            : http_request{.method = "DELETE",
                           .target = "/druid/v2/sql/" + percent_encoded(query.at("sqlQueryId").text())};
    if (const http_response response = server_.exchange(request, throw_if_interrupted);
        response.status / 100 != 2)
      throw error_from_body(response.body);
  }

  void draw() {
    const std::vector<monitor_line> lines = monitor_lines(now_, earlier_, toggled_);
    const json* query = chosen();
    const size_t height = screen_.height();
    if (std::exchange(must_show_choice_, false) && query != nullptr) {
      const size_t row = std::find_if(lines.begin(), lines.end(),
                                      [&](const monitor_line& line) { return line.query == query; }) -
                         lines.begin();
      if (row < first_line_ || row >= first_line_ + height)
        first_line_ = row - std::min(row, height / 2);
    }
    first_line_ = std::min(first_line_, lines.size() - std::min(lines.size(), height));
    screen_.draw(std::span{lines}.subspan(first_line_), query, footer());
  }

  std::string footer() const {
    if (!to_cancel_.is_null())
      return fmt::format("Cancel {}? y confirms", to_cancel_.at("sqlQueryId").text());
    return problem_.empty() ? std::string{key_help} : problem_;
  }

  client_connection& server_;
  json now_;
  json earlier_;
  stopwatch last_look_;
  std::string problem_;
  std::string chosen_id_;
  std::set<std::string> toggled_;
  json to_cancel_; ///< The query that awaits confirmation.
  size_t first_line_ = 0;
  bool must_show_choice_ = false;
  screen screen_;
};

} // namespace

exit_code run_top(const top_options& options) {
  catch_interrupts();
  client_connection server{options.url};
  if (options.is_json) {
    write_output(look_at(server).to_string() + "\n");
  } else if (options.is_once || !output_width() || isatty(STDIN_FILENO) == 0) {
    const json now = look_at(server);
    for (const monitor_line& line : monitor_lines(now, {}, {}))
      write_output(shortened(line.text, output_width().value_or(SIZE_MAX)) + "\n");
  } else {
    live_monitor{server}.run();
  }
  return exit_code::success;
}

} // namespace volley
