#include "app/monitor/monitor_view.hpp"

#include "app/terminal/display_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace volley {
namespace {

constexpr size_t name_width = 24;
constexpr size_t sql_width = 300;

std::string padded(std::string_view text, size_t width) {
  std::string cell = shortened(visible_text(text), width);
  return cell.append(width - display_width(cell), ' ');
}

std::string on_one_line(std::string text) {
  std::replace_if(
      text.begin(), text.end(),
      [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  text.erase(std::unique(text.begin(), text.end(),
                         [](char left, char right) { return left == ' ' && right == ' '; }),
             text.end());
  return shortened(visible_text(text), sql_width);
}

std::string bytes_text(double bytes) {
  return bytes == 0 ? "-" : brief_amount(bytes, 1024);
}

line_style style_of(std::string_view state) {
  if (state == "running" || state == "working")
    return line_style::working;
  if (state == "awaiting credit" || state == "suspended" || state == "accepted" || state == "draining")
    return line_style::held_up;
  if (state == "failed" || state == "unreachable" || state == "refused")
    return line_style::failed;
  const bool is_over = state == "success" || state == "canceled" || state == "finished" || state == "stopped";
  return is_over ? line_style::over : line_style::plain;
}

void add_nodes(const json& now, std::vector<monitor_line>& lines) {
  constexpr const char* layout = "{} {:<10} {:<11} {:>7} {:>13} {:>7} {:>7} {:>6}";
  lines.push_back({fmt::format(layout, padded("NODE", name_width), "ROLE", "STATE", "THREADS", "MEMORY",
                               "SLOTS", "WAITING", "ACTORS"),
                   line_style::heading});
  for (const json& node : now.at("nodes").elements()) {
    const auto count = [&](std::string_view name) { return node.at(name).integer(); };
    const std::string memory = fmt::format("{}/{}", brief_amount(node.at("memoryUsedBytes").real(), 1024),
                                           brief_amount(node.at("memoryLimitBytes").real(), 1024));
    std::string text =
        fmt::format(layout, padded(node.at("name").text(), name_width), padded(node.at("role").text(), 10),
                    padded(node.at("state").text(), 11), count("threads"), memory,
                    fmt::format("{}/{}", count("runningQueries"), count("slots")), count("waitingQueries"),
                    count("actors"));
    if (const std::string& problem = node.at("problem").text(); !problem.empty())
      text += "  " + on_one_line(problem);
    lines.push_back({std::move(text), style_of(node.at("state").text())});
  }
}

/// A controller, a stage or a partition, and what it was at the last look.
struct actor_sample {
  const json* now = nullptr;
  const json* earlier = nullptr;

  std::vector<actor_sample> children() const {
    std::vector<actor_sample> samples;
    const std::string_view kind = now->find("stages") != nullptr ? "stages" : "partitions";
    if (now->find(kind) == nullptr)
      return samples;
    for (const json& child : now->at(kind).elements()) {
      const bool was_there = earlier != nullptr && samples.size() < earlier->at(kind).elements().size();
      samples.push_back({&child, was_there ? &earlier->at(kind).elements()[samples.size()] : nullptr});
    }
    return samples;
  }

  /// Its own figure, or else the sum of those below it.
  double total(std::string_view name) const {
    if (const json* own = now->find(name))
      return own->real();
    double sum = 0;
    for (const actor_sample& child : children())
      sum += child.total(name);
    return sum;
  }
};

class query_tree {
public:
  query_tree(double millis_between_looks, std::vector<monitor_line>& lines)
      : millis_between_looks_{millis_between_looks}, lines_{lines} {}

  void add_heading() {
    lines_.push_back({fmt::format(layout, padded("ACTOR", name_width), "STATE", "TIME", "IN", "OUT", "IN/S",
                                  "MAIL", "CREDIT", "HELD", "SPILL", "WORK"),
                      line_style::heading});
  }

  void add_query(const actor_sample& query, bool is_unfolded) {
    const json& entry = *query.now;
    const std::string kind = entry.at("isTask").boolean() ? "task " : "query ";
    add_actor(query, kind + entry.at("sqlQueryId").text(), entry, entry.at("sql").text());
    lines_.back().query = query.now;
    if (!is_unfolded)
      return;
    if (const json* error = entry.find("error"))
      lines_.push_back({"  " + on_one_line(error->text()), line_style::failed});
    const std::vector<actor_sample> stages = query.children();
    for (size_t number = 0; number < stages.size(); ++number)
      add_stage(stages[number], number, number + 1 == stages.size());
  }

private:
  static constexpr const char* layout = "{} {:<15} {:>7} {:>6} {:>6} {:>6} {:>4} {:>6} {:>6} {:>6}  {}";

  void add_stage(const actor_sample& stage, size_t number, bool is_last) {
    std::string name = fmt::format("{} stage {}", is_last ? "└" : "├", number);
    const char* joint = " ← ";
    for (const json& input : stage.now->at("inputs").elements())
      name += std::exchange(joint, ",") + input.to_string();
    add_actor(stage, name, *stage.now, stage.now->at("description").text());
    if (stage.now->at("state").text() != "running")
      return;
    const std::vector<actor_sample> partitions = stage.children();
    for (size_t index = 0; index < partitions.size(); ++index)
      add_actor(partitions[index],
                fmt::format("{} {} partition {}", is_last ? " " : "│",
                            index + 1 == partitions.size() ? "└" : "├", index),
                *stage.now, "on " + partitions[index].now->at("worker").text());
  }

  /// `timed` is the actor itself, or for a partition its stage.
  void add_actor(const actor_sample& actor, std::string_view name, const json& timed,
                 const std::string& work) {
    const std::string& state = actor.now->at("state").text();
    const double millis = timed.at("millis").real();
    lines_.push_back(
        {fmt::format(layout, padded(name, name_width), padded(state, 15),
                     fmt::format("{:.2f}s", millis / 1000), brief_amount(actor.total("rowsRead")),
                     brief_amount(actor.total("rowsWritten")), brief_amount(rows_per_second(actor, millis)),
                     brief_amount(actor.total("mailboxDepth")), bytes_text(actor.total("creditBytes")),
                     bytes_text(actor.total("heldBytes")), bytes_text(actor.total("bytesSpilled")),
                     on_one_line(work)),
         style_of(state)});
  }

  /// One that is over shows its average.
  double rows_per_second(const actor_sample& actor, double millis_alive) const {
    const double rows = actor.total("rowsRead");
    if (actor.earlier == nullptr || style_of(actor.now->at("state").text()) == line_style::over)
      return 1000 * rows / std::max(millis_alive, 1.0);
    return 1000 * std::max(rows - actor.earlier->at("rowsRead").real(), 0.0) /
           std::max(millis_between_looks_, 1.0);
  }

  double millis_between_looks_;
  std::vector<monitor_line>& lines_;
};

const json* find_query(const json& answer, const std::string& id) {
  if (!answer.is_null())
    for (const json& query : answer.at("queries").elements())
      if (query.at("id").text() == id)
        return &query;
  return nullptr;
}

} // namespace

std::string brief_amount(double amount, double step) {
  constexpr std::string_view units = " kMGTPE";
  size_t unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.size(); ++unit)
    amount /= step;
  return unit == 0 ? fmt::format("{:.0f}", amount) : fmt::format("{:.3g}{}", amount, units[unit]);
}

std::vector<monitor_line> monitor_lines(const json& now, const json& earlier,
                                        const std::set<std::string>& toggled) {
  std::vector<monitor_line> lines;
  add_nodes(now, lines);
  lines.emplace_back();
  query_tree tree{earlier.is_null() ? 0 : now.at("time").real() - earlier.at("time").real(), lines};
  tree.add_heading();
  for (const json& query : now.at("queries").elements()) {
    const std::string& id = query.at("id").text();
    tree.add_query({&query, find_query(earlier, id)}, query.at("isOver").boolean() == toggled.contains(id));
  }
  if (now.at("queries").elements().empty())
    lines.push_back({"No queries yet.", line_style::over});
  return lines;
}

} // namespace volley
