#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/functions/lift.hpp"
#include "runtime/text/like_pattern.hpp"
#include "runtime/text/regex.hpp"
#include "runtime/text/unicode.hpp"

namespace volley {
namespace {

expression bind_like(call_site& site) {
  site.expect_count(2, 3);
  site.convert_all(type_kind::text);
  const std::string escape = site.size() == 3 ? site.constant(2, type_kind::text).text() : "";
  if (site[1].is_literal() && !is_null_literal(site[1]))
    like_pattern{site[1].constant().text(), escape}.is_anchored();
  return site.finish(type_kind::boolean);
}

class like_kernel final : public predicate_kernel {
public:
  explicit like_kernel(const expression& call)
      : escape_{call.arguments().size() == 3 ? call.arguments()[2].constant().text() : ""}, pattern_{"", ""} {
  }

  truths test(operands arguments, size_t rows) override {
    const null_flags nulls = any_null(arguments, rows);
    const text_rows texts{arguments[0]};
    const text_rows patterns{arguments[1]};
    truths answers{rows, truth::no};
    if (arguments[1].constant) {
      use_pattern(patterns[0]);
      if (pattern_.is_anchored() || pattern_.required_text().empty())
        for (size_t row = 0; row < rows; ++row)
          answers[row] = truth_of(pattern_.matches(texts[row]));
      else
        search_all_rows(flatten(arguments[0].values), answers);
    }
    for (size_t row = 0; row < rows && !arguments[1].constant; ++row) {
      if (nulls.empty() || nulls[row] == 0) {
        use_pattern(patterns[row]);
        answers[row] = truth_of(pattern_.matches(texts[row]));
      }
    }
    set_unknown_where(nulls, answers);
    return answers;
  }

private:
  void use_pattern(std::string_view written) {
    if (written != written_) {
      pattern_ = like_pattern{written, escape_};
      written_ = written;
    }
  }

  /// One pass over the bytes of all rows finds the few that can match.
  void search_all_rows(const column& texts, truths& answers) const {
    const row_span offsets = texts.offsets();
    const std::string_view bytes{texts.shared_bytes().data(), offsets.back()};
    const std::string_view required = pattern_.required_text();
    for (size_t row = 0; row < texts.size(); ++row) {
      const size_t found = vectors::find(bytes.substr(offsets[row]), required);
      if (found == std::string_view::npos)
        break;
      const size_t position = offsets[row] + found;
      constexpr size_t stride = 32;
      while (row + stride < texts.size() && offsets[row + stride] <= position)
        row += stride;
      while (offsets[row + 1] <= position)
        ++row;
      answers[row] = truth_of(pattern_.matches(texts.flat_text(row)));
    }
  }

  std::string escape_;
  std::string written_;
  like_pattern pattern_;
};

bool contains_string(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool starts_with(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix);
}

/// With a constant part it is a LIKE, which searches many rows at once.
implementation containing() {
  implementation lifted = lift<contains_string>();
  lifted.bind = [bind = lifted.bind](call_site& site) {
    if (site.size() != 2 || !site[1].is_literal() || site.type(1) != type_kind::text ||
        !site[1].constant().is_text())
      return bind(site);
    std::string pattern = "%";
    for (const char byte : site[1].constant().text())
      pattern.append(byte == '%' || byte == '_' || byte == '\\' ? "\\" : "").push_back(byte);
    site.convert(0, type_kind::text);
    return site.call(op::like, {site[0], text_literal(pattern + "%"), text_literal("\\")});
  };
  return lifted;
}

/// In upper case, because the lower case of a sigma depends on the letter after it.
expression bind_contains_in_any_case(call_site& site) {
  site.expect_count(2);
  site.convert_all(type_kind::text);
  return site.call("CONTAINS_STRING", {site.call("UPPER", {site[0]}), site.call("UPPER", {site[1]})});
}

bool regexp_like(std::string_view text, const regex& pattern) {
  return pattern.search(text);
}

size_t checked_group(const regex& pattern, int64_t number) {
  if (number < 0 || static_cast<size_t>(number) > pattern.group_count())
    throw query_error{error_category::invalid_input, "The regular expression has no group {}.", number}.hint(
        "Its groups are 0 to {}.", pattern.group_count());
  return number;
}

std::optional<std::string_view> regexp_extract(std::string_view text, const regex& pattern, int64_t number) {
  const size_t group = checked_group(pattern, number);
  return pattern.search(text) ? pattern.group(group) : std::nullopt;
}

/// Calls `visit(before, matched)` for each match, with the text since the last one. Returns what is left.
template <class Visit>
std::string_view for_each_match(std::string_view text, const regex& pattern, Visit visit) {
  text = text.empty() ? "" : text;
  size_t done = 0;
  for (size_t start = 0; start <= text.size() && pattern.search(text, start);) {
    const std::string_view matched = *pattern.group(0);
    const size_t position = matched.data() - text.data();
    visit(text.substr(done, position - done), matched);
    start = done = position + matched.size();
    if (matched.empty())
      start += start < text.size() ? character_at(text, start).size() : 1;
  }
  return text.substr(done);
}

/// Takes the `1` or `{name}` that follows a `$`. As in Java, digits count for as long as they name a group.
size_t take_group(std::string_view& rest, const regex& pattern) {
  const auto digit = [&] { return rest.empty() || rest[0] < '0' || rest[0] > '9' ? -1 : rest[0] - '0'; };
  if (const size_t end = rest.find('}'); rest.starts_with('{') && end != std::string_view::npos) {
    if (const auto number = pattern.group_named(rest.substr(1, end - 1))) {
      rest.remove_prefix(end + 1);
      return *number;
    }
  }
  if (digit() < 0)
    throw query_error{error_category::invalid_input, "A [$] in a replacement must name a group."}.hint(
        "Write \\$ for a dollar sign.");
  size_t number = checked_group(pattern, digit());
  for (rest.remove_prefix(1); digit() >= 0 && (number * 10) + digit() <= pattern.group_count();
       rest.remove_prefix(1))
    number = (number * 10) + digit();
  return number;
}

void regexp_replace(text_writer& output, std::string_view text, const regex& pattern,
                    std::string_view replacement) {
  output.append(for_each_match(text, pattern, [&](std::string_view before, std::string_view /*matched*/) {
    output.append(before);
    for (std::string_view rest = replacement; !rest.empty();) {
      const bool is_escaped = rest.front() == '\\' && rest.size() > 1;
      const char byte = rest[is_escaped ? 1 : 0];
      rest.remove_prefix(is_escaped ? 2 : 1);
      if (byte == '$' && !is_escaped)
        output.append(pattern.group(take_group(rest, pattern)).value_or(""));
      else
        output.append(byte);
    }
    check_text_size(output.row_bytes());
  }));
}

expression bind_pattern_split(call_site& site) {
  site.expect_count(2);
  site.convert_all(type_kind::text);
  if (site[1].is_literal() && !is_null_literal(site[1]))
    regex{site[1].constant().text()}.group_count();
  return site.finish(data_type::list_of(type_kind::text));
}

class split_kernel final : public kernel {
public:
  column run(operands arguments, size_t rows) override {
    column_builder lists{data_type::list_of(type_kind::text)};
    const text_rows texts{arguments[0]};
    patterns_.open(arguments[1]);
    for (size_t row = 0; row < rows; ++row) {
      if (arguments[0].is_null(row) || arguments[1].is_null(row)) {
        lists.add_null();
        continue;
      }
      const regex& pattern = patterns_[row];
      if (const auto separator = pattern.literal(); separator && separator->size() == 1)
        split_at_byte(texts[row], separator->front(), lists.elements());
      else
        split(texts[row], pattern, lists.elements());
      lists.close_list();
    }
    return lists.finish();
  }

private:
  /// As Java splits: empty parts at the end are dropped, and an empty match at the start makes no part.
  static void split(std::string_view text, const regex& pattern, column_builder& parts) {
    size_t empty_parts = 0;
    const auto add = [&](std::string_view part) {
      empty_parts += part.empty() ? 1 : 0;
      if (part.empty())
        return;
      for (; empty_parts > 0; --empty_parts)
        parts.add_text("");
      parts.add_text(part);
    };
    add(for_each_match(text, pattern, [&](std::string_view before, std::string_view matched) {
      if (!matched.empty() || matched.data() != text.data())
        add(before);
    }));
    if (text.empty())
      parts.add_text("");
  }

  /// The same for the commonest pattern.
  static void split_at_byte(std::string_view text, char separator, column_builder& parts) {
    if (text.empty())
      parts.add_text("");
    for (text = text.substr(0, text.find_last_not_of(separator) + 1); !text.empty();) {
      const size_t end = std::ranges::find(text, separator) - text.begin();
      parts.add_text(text.substr(0, end));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
  }

  lifting::parsing_reader<regex> patterns_;
};

} // namespace

void add_pattern_functions(function_registry& functions) {
  const lift_options costly{.cost = function_cost::costly};
  functions.start_family("Patterns");
  functions.add({.usage = "text [NOT] LIKE pattern [ESCAPE character]",
                 .summary = "`%` matches any text and `_` one character. There is no default escape.",
                 .example = "'volley' LIKE 'v_l%'",
                 .result = "true",
                 .name = op::like},
                {bind_like, make_kernel<like_kernel>});
  functions.add({"CONTAINS_STRING(text, part)", "Whether `part` occurs in `text`. Case matters.",
                 "CONTAINS_STRING('volley', 'oll')", "true"},
                containing());
  functions.add({"ICONTAINS_STRING(text, part)", "Whether `part` occurs in `text`, in any case.",
                 "ICONTAINS_STRING('Volley', 'vOL')", "true"},
                {bind_contains_in_any_case});
  functions.add({"STARTS_WITH(text, prefix)", "Whether `text` starts with `prefix`.",
                 "STARTS_WITH('volley', 'vol')", "true"},
                lift<starts_with>());
  functions.add({"REGEXP_LIKE(text, pattern)", "Whether the regular expression matches anywhere in `text`.",
                 "REGEXP_LIKE('order 66', '\\d+$')", "true"},
                lift<regexp_like>(costly));
  functions.add({"REGEXP_EXTRACT(text, pattern[, group])",
                 "A group of the first match, by default all of it. NULL if nothing matches.",
                 "REGEXP_EXTRACT('a=12', '(\\w)=(\\d+)', 2)", "'12'"},
                lift<regexp_extract>({.defaults = {0}, .cost = function_cost::costly}));
  functions.add({"REGEXP_REPLACE(text, pattern, replacement)",
                 "Replaces every match. `$1` and `${name}` stand for groups.",
                 "REGEXP_REPLACE('a=1 b=2', '(\\w)=(\\d)', '$2$1')", "'1a 2b'"},
                lift<regexp_replace>(costly));
  functions.add({"STRING_TO_ARRAY(text, pattern)",
                 "The parts between the matches of a regular expression, without empty ones at the end.",
                 "STRING_TO_ARRAY('a, b,c,', ', ?')", "['a', 'b', 'c']"},
                {bind_pattern_split, make_kernel<split_kernel>, function_cost::costly});
}

} // namespace volley
