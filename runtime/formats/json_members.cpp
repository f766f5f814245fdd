#include "runtime/formats/json_members.hpp"

#include <simdjson.h>

namespace volley {

static_assert(simdjson::SIMDJSON_PADDING <= memory::padding_bytes);

struct json_unescaper::state {
  simdjson::ondemand::parser parser;
  buffer<uint8_t> output;
};

json_unescaper::json_unescaper() : state_{std::make_unique<state>()} {
  if (state_->parser.allocate(simdjson::SIMDJSON_PADDING) != simdjson::SUCCESS)
    throw std::bad_alloc{};
}

json_unescaper::~json_unescaper() = default;

std::optional<std::string_view> json_unescaper::text_of(std::string_view token) {
  state_->output.reserve(token.size() + simdjson::SIMDJSON_PADDING);
  uint8_t* output = state_->output.data();
  const simdjson::ondemand::raw_json_string inside{reinterpret_cast<const uint8_t*>(token.data()) + 1};
  std::string_view text;
  return state_->parser.unescape(inside, output).get(text) == simdjson::SUCCESS ? std::optional{text}
                                                                                : std::nullopt;
}

bool json_member_reader::learn(const json_scanner& scanner, size_t& position, gap& learnt) {
  const size_t start = std::exchange(position, json_scanner::broken);
  const bool is_first = &learnt == &opening_;
  const size_t mark = scanner.skip_spaces(start);
  const bool has_mark = scanner.at(mark) == (is_first ? '{' : ',');
  size_t next = has_mark ? scanner.skip_spaces(mark + 1) : mark;
  if (scanner.at(next) == '}' && has_mark == is_first) {
    position = next + 1;
    return false;
  }
  const std::optional<std::string_view> name = has_mark ? take_key(scanner, next) : std::nullopt;
  if (!name || scanner.at(next) != ':')
    return false;
  position = scanner.skip_spaces(next + 1);

  known_key& key = look_up(*name);
  learnt.column = key.column;
  learnt.next = &key.after;
  learnt.spelling = scanner.text().substr(start, position - start);
  const size_t head_size = std::min(learnt.spelling.size(), gap::head_bytes);
  learnt.head = learnt.head_mask = {};
  std::memcpy(learnt.head.data(), learnt.spelling.data(), head_size);
  std::memset(learnt.head_mask.data(), UINT8_MAX, head_size);
  return true;
}

/// Also passes the spaces after it.
std::optional<std::string_view> json_member_reader::take_key(const json_scanner& scanner, size_t& position) {
  const bool is_quoted = scanner.at(position) == '"';
  if (!is_quoted && !has_bare_keys_)
    return std::nullopt;
  const size_t end =
      is_quoted ? scanner.token_end(position) : scanner.text().find_first_of("\"{}[],: \t\r\n", position);
  if (end == json_scanner::broken || end == position)
    return std::nullopt;
  const std::string_view token = scanner.text().substr(position, end - position);
  position = scanner.skip_spaces(end);
  if (!is_valid_utf8(token))
    return std::nullopt;
  if (!is_quoted)
    return token;
  return scanner.has_escapes(token) ? unescaper_.text_of(token) : token.substr(1, token.size() - 2);
}

json_member_reader::known_key& json_member_reader::look_up(std::string_view name) {
  constexpr size_t max_keys = 4096;
  constexpr size_t max_name_bytes = 1024;
  name_ = name;
  if (const auto found = keys_.find(name_); found != keys_.end())
    return found->second;
  const size_t column = column_of_(name);
  known_key& key = keys_.size() < max_keys && name.size() <= max_name_bytes ? keys_[name_] : other_key_;
  key.column = column;
  return key;
}

} // namespace volley
