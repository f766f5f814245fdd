#include "runtime/upkeep/retention.hpp"

#include "runtime/catalog/documents.hpp"
#include "runtime/catalog/segment_states.hpp"
#include "runtime/catalog/table_name.hpp"
#include "runtime/time/iso8601.hpp"
#include "runtime/time/period.hpp"

#include <algorithm>

namespace volley {
namespace {

constexpr std::string_view rules_kind = "retention";

/// A rule at one moment. A chunk is kept if any of it lies in these times, but dropped only if all of it
/// does.
struct dated_rule {
  bool drops = false;
  time_interval times;

  bool matches(const time_interval& chunk) const {
    return drops ? times.covers(chunk) : times.overlaps(chunk);
  }
};

dated_rule read_rule(const json& rule, int64_t now) {
  const std::string& type = rule.at("type").text();
  const auto period_start = [&] { return shift_time(now, period::of(rule.at("period").text()), -1); };
  dated_rule dated{.drops = type.starts_with("drop")};
  if (type == "loadByInterval" || type == "dropByInterval" || type == "broadcastByInterval") {
    dated.times = parse_interval(rule.at("interval").text());
  } else if (type == "loadByPeriod" || type == "dropByPeriod" || type == "broadcastByPeriod") {
    dated.times.start = period_start();
    if (!rule.boolean_or("includeFuture", true))
      dated.times.end = now;
  } else if (type == "dropBeforeByPeriod") {
    dated.times.end = period_start();
  } else if (type != "loadForever" && type != "dropForever" && type != "broadcastForever") {
    throw query_error{error_category::invalid_input, "There is no retention rule of type [{}].", type}.hint(
        "Use load or drop, followed by Forever, ByPeriod or ByInterval; or dropBeforeByPeriod.");
  }
  return dated;
}

std::vector<dated_rule> read_rules(const json::array& rules, int64_t now) {
  std::vector<dated_rule> dated;
  for (const json& rule : rules)
    dated.push_back(read_rule(rule, now));
  return dated;
}

bool drops(std::span<const dated_rule> rules, const time_interval& chunk) {
  const auto first = std::ranges::find_if(rules, [&](const dated_rule& rule) { return rule.matches(chunk); });
  return first != rules.end() && first->drops;
}

} // namespace

json read_retention_rules(catalog& tables) {
  json rules = json::object{};
  for (const auto& [table_name, content] : read_documents(tables, rules_kind))
    rules.set(table_name, json::parse(content));
  return rules;
}

void set_retention_rules(catalog& tables, const std::string& table_name, const json& rules) {
  check_table_name(table_name);
  if (read_rules(rules.elements(), tables.now()).empty())
    erase_document(tables, rules_kind, table_name);
  else
    write_document(tables, rules_kind, table_name, rules.to_string());
}

size_t apply_retention_rules(catalog& tables) {
  const json all_rules = read_retention_rules(tables);
  const auto snapshot = tables.snapshot();
  size_t hidden = 0;
  for (const std::string& table_name : snapshot->table_names()) {
    json::array listed;
    for (const json* rules : {all_rules.find(table_name), all_rules.find(default_rules_name)})
      if (rules != nullptr)
        listed.insert(listed.end(), rules->elements().begin(), rules->elements().end());
    const auto is_dropped = [rules = read_rules(listed, tables.now())](const segment_record& segment) {
      return !segment.is_realtime && drops(rules, segment.summary().interval);
    };
    if (!listed.empty() && std::ranges::any_of(*snapshot->segments_of(table_name), is_dropped))
      hidden += hide_segments(tables, table_name, is_dropped);
  }
  return hidden;
}

} // namespace volley
