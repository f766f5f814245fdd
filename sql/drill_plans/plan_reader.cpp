#include "runtime/text/ascii.hpp"
#include "sql/drill_plans/operator_reader.hpp"

#include <algorithm>
#include <cctype>

namespace volley::drill {
namespace {

/// `"1"` is `1`.
std::string id_text(const json& id) {
  return id.is_text() ? id.text() : id.to_string();
}

/// Follows the ids between a plan's operators.
class plan_reader {
public:
  plan_reader(const json& document, binding::query_binder& queries)
      : document_{document}, queries_{queries} {}

  binding::relation read() {
    const json* operators = document_.is_object() ? document_.find("query") : nullptr;
    if (operators == nullptr || !operators->is_array())
      throw query_error{error_category::invalid_input,
                        "A plan needs the field [query], a list of operators."};
    count_readers(*operators);
    for (const json& written : operators->elements())
      read_operator(written, std::nullopt);
    if (stored_.size() != 1)
      throw query_error{error_category::invalid_input, "A plan needs exactly one [store], but has {}.",
                        stored_.size()};
    return result_of(stored_.front());
  }

private:
  void count_readers(const json& operators) {
    for (const json& written : operators.elements()) {
      if (!written.is_object())
        continue;
      for (const auto& [name, content] : written.members()) {
        if (name == "input" || name == "left" || name == "right")
          ++readers_[id_text(content)];
        else if (name == "do" && content.is_array())
          count_readers(content);
        else if (name == "inputs" && content.is_array())
          std::ranges::for_each(content.elements(), [&](const json& id) { ++readers_[id_text(id)]; });
      }
    }
  }

  stream read_operator(const json& written, std::optional<stream> previous, bool is_followed = false) {
    const size_t number = ++operators_seen_;
    if (!written.is_object() || written.find("op") == nullptr || !written.at("op").is_text())
      throw query_error{error_category::invalid_input, "Operator number {} needs the field [op].", number};
    const std::string& name = written.at("op").text();
    const json* id = written.find("@id");
    const std::string place = id != nullptr
                                  ? fmt::format("Operator [{}] with the id [{}]", name, id_text(*id))
                                  : fmt::format("Operator [{}], number {} in the plan", name, number);
    stream result = name == "sequence" ? read_sequence(written, place, std::move(previous))
                                       : read_single(written, place, std::move(previous));
    if (in_capitals(name) == "STORE")
      stored_.push_back(result);
    if (id == nullptr)
      return result;
    if (!streams_.emplace(id_text(*id), result).second)
      throw query_error{error_category::invalid_input,
                        "{}, field [@id]: An earlier operator has the same id.", place};
    readers_[id_text(*id)] += is_followed ? 1 : 0;
    return is_followed ? use(*id) : result;
  }

  stream read_single(const json& written, const std::string& place, std::optional<stream> previous) {
    operator_reader reader{written, document_, queries_, [this](const json& id) { return use(id); },
                           std::move(previous)};
    try {
      return reader.read(written.at("op").text());
    } catch (const query_error& error) {
      throw query_error{error.category(), "{}, field [{}]: {}", place, reader.current_field(),
                        error.message()}
          .hint("{}", error.hint_text())
          .fault(error.fault_name());
    }
  }

  stream read_sequence(const json& written, const std::string& place, std::optional<stream> previous) {
    const json* steps = written.find("do");
    if (steps == nullptr || !steps->is_array() || steps->elements().empty())
      throw query_error{error_category::invalid_input, "{}, field [do]: It must list some operators.", place};
    if (const json* id = written.find("input"))
      previous =
          read_single(json::object{{"op", "filter"}, {"input", *id}, {"expr", "true"}}, place, std::nullopt);
    for (const json& step : steps->elements()) {
      const bool is_followed = &step != &steps->elements().back() || written.find("@id") != nullptr;
      previous = read_operator(step, std::move(previous), is_followed);
    }
    return previous.value_or(stream{});
  }

  /// Since an input comes before its readers, there can be no cycle.
  stream use(const json& id) {
    const auto found = streams_.find(id_text(id));
    if (found == streams_.end())
      throw query_error{error_category::invalid_input, "No earlier operator has the id [{}].", id_text(id)};
    stream used = found->second;
    if (readers_[found->first] < 2)
      return used;
    used.rows = share(used.rows, queries_.ids());
    const substitutions renamed = by_position(found->second.rows.columns(), used.rows.columns());
    used.row.for_each_expression([&](expression& held) { held = renamed.at(held.id()); });
    for (logical::sort_key& key : used.order)
      key.column = renamed.at(key.column).id();
    used.is_sorted = false;
    return used;
  }

  binding::relation result_of(const stream& stored) {
    binding::projection outputs{stored.in_order(), queries_.ids()};
    binding::relation result;
    for (const record& member : stored.row.members)
      if (!member.is_implicit)
        result.columns.push_back(
            {.name = member.name, .column = outputs.add(member.as_value(), member.name)});
    if (result.columns.empty())
      throw query_error{error_category::invalid_input,
                        "Operator [store], field [input]: Its rows have no fields."};
    result.rows = outputs.finish();
    return result;
  }

  const json& document_;
  binding::query_binder& queries_;
  std::map<std::string, size_t> readers_;
  std::map<std::string, stream> streams_;
  std::vector<stream> stored_;
  size_t operators_seen_ = 0;
};

/// Adds each run of letters and digits in `text`, and each name in backticks.
void add_names(std::string_view text, std::set<std::string>& names) {
  for (size_t start = 0; start < text.size();) {
    const bool is_quoted = text[start] == '`';
    const std::string_view rest = text.substr(start + (is_quoted ? 1 : 0));
    const std::string_view name =
        rest.substr(0, rest.find_first_of(is_quoted ? "`" : " \t\r\n.,()[]'!=<>+-*/%^"));
    names.insert(in_capitals(name));
    start += name.size() + (is_quoted ? 2 : 1);
  }
}

void collect_names(const json& part, std::set<std::string>& names) {
  if (part.is_text())
    add_names(part.text(), names);
  else if (part.is_array())
    std::ranges::for_each(part.elements(), [&](const json& element) { collect_names(element, names); });
  else if (part.is_object())
    std::ranges::for_each(part.members(),
                          [&](const json_member& member) { collect_names(member.value, names); });
}

} // namespace

std::vector<std::string> names_mentioned(const json& document) {
  const json* head = document.is_object() ? document.find("head") : nullptr;
  if (head != nullptr && head->is_object() && !head->boolean_or("inferShapes", true))
    return {};
  std::set<std::string> names;
  collect_names(document, names);
  return {names.begin(), names.end()};
}

binding::relation read_plan(const json& document, binding::query_binder& queries) {
  return plan_reader{document, queries}.read();
}

} // namespace volley::drill
