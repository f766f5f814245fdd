#include "runtime/functions/json_path.hpp"

#include "runtime/base/error.hpp"
#include "runtime/json/json.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/text_limits.hpp"

namespace volley {
namespace {

/// Like `json_view::member`, the answer runs on to the end of the text.
json_view element_at(json_view array, int64_t index) {
  if (!array.is_array())
    return {};
  if (index < 0)
    for (json_cursor element{array}; element.next();)
      ++index;
  for (json_cursor element{array}; index >= 0 && element.next(); --index)
    if (index == 0)
      return element.value_onward();
  return {};
}

} // namespace

json_path::json_path(std::string_view text) {
  check_pattern_size(text);
  const auto refuse = [&](size_t position) {
    throw query_error{error_category::invalid_input, "[{}] is not a JSON path: see character {}.",
                      quotable_part(text), position + 1}
        .hint("Write it like $.key, $['odd key'] or $.list[0].");
  };
  if (!text.starts_with('$'))
    refuse(0);
  for (std::string_view rest = text == "$." ? "" : text.substr(1); !rest.empty();) {
    if (auto next = take_step(rest))
      steps_.push_back(std::move(*next));
    else
      refuse(text.size() - rest.size());
  }
}

void json_path::check(std::string_view text) {
  [[maybe_unused]] const json_path parsed{text};
}

std::optional<json_path::step> json_path::take_step(std::string_view& rest) {
  if (rest.starts_with(".["))
    rest.remove_prefix(1);
  const auto take = [&](size_t opening, size_t end, size_t closing) {
    const std::string_view inside = rest.substr(opening, end - opening);
    rest.remove_prefix(end + closing);
    return inside;
  };
  if (rest.starts_with('.')) {
    const size_t end = std::min(rest.find_first_of(".[", 1), rest.size());
    return end == 1 ? std::nullopt : std::optional{step{json_quoted(take(1, end, 0))}};
  }
  if (rest.starts_with("['")) {
    const size_t end = rest.find("']", 2);
    return end == std::string_view::npos ? std::nullopt : std::optional{step{json_quoted(take(2, end, 2))}};
  }
  if (rest.starts_with("[\"")) {
    const size_t end = 1 + first_json_value(rest.substr(1)).text.size();
    if (!rest.substr(end).starts_with(']'))
      return std::nullopt;
    std::string scratch;
    return step{json_quoted(json_view{take(1, end, 1)}.scalar_text(scratch))};
  }
  const size_t end = rest.find(']');
  if (!rest.starts_with('[') || end == std::string_view::npos)
    return std::nullopt;
  const auto index = parse_integer(rest.substr(1, end - 1));
  if (!index)
    return std::nullopt;
  rest.remove_prefix(end + 1);
  return step{.index = *index};
}

json_view json_path::find(json_view document) const {
  if (steps_.empty())
    return document;
  for (const step& next : steps_)
    document = next.quoted_key.empty() ? element_at(document, next.index) : document.member(next.quoted_key);
  return first_json_value(document.text);
}

std::optional<std::string> json_path::steps_text() const {
  std::string text;
  for (const step& next : steps_) {
    if (next.index < 0)
      return std::nullopt;
    text += next.quoted_key.empty() ? fmt::format("[{}]", next.index) : "." + next.quoted_key;
  }
  return text;
}

void json_path::append_key(std::string& path, std::string_view key) {
  if (!key.empty() && key.find_first_of(".'\"[]") == std::string_view::npos)
    path.append(".").append(key);
  else if (key.find("']") == std::string_view::npos)
    path.append("['").append(key).append("']");
  else
    path.append("[").append(json_quoted(key)).append("]");
}

} // namespace volley
