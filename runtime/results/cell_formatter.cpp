#include "runtime/results/cell_formatter.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/formats/padded_text.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/text/base64.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/iso8601.hpp"

#include <array>
#include <cmath>

namespace volley {
namespace {

using formatter_pointer = std::unique_ptr<cell_formatter>;
using cell_span = std::span<const std::string_view>;

/// How text is set off from what surrounds it.
enum class quoting : uint8_t { json, csv, raw_json };

std::string_view null_cell(quoting style) {
  static constexpr std::array<char, memory::padding_bytes> padded{"null"};
  return {padded.data(), style == quoting::csv ? 0 : std::string_view{"null"}.size()};
}

/// The compiler would make four comparisons into a branch and a table, which is no vector code.
constexpr bool needs_csv_quotes(char character) {
  const auto distance = [character](char special) { return static_cast<uint8_t>(character ^ special); };
  return std::min(std::min(distance(','), distance('"')), std::min(distance('\n'), distance('\r'))) == 0;
}

/// Never stops early, so that it compiles to vector code.
template <bool (*test)(char)>
bool holds_any(std::string_view text) {
  uint8_t found = 0;
  for (const char character : text)
    found |= test(character) ? 1U : 0U;
  return found != 0;
}

bool needs_escapes(std::string_view text, quoting style) {
  if (style == quoting::raw_json)
    return false;
  return style == quoting::csv ? holds_any<needs_csv_quotes>(text) : holds_any<needs_json_escape>(text);
}

template <bool (*test)(char)>
void flag_bytes(std::string_view text, buffer<char>& flags) {
  flags.resize(text.size());
  std::ranges::transform(text, flags.data(), [](char character) { return test(character) ? 1 : 0; });
}

/// The cells of a column, and the memory of those that are made one at a time.
class cell_store {
public:
  explicit cell_store(quoting style) : style_{style} {}

  quoting style() const { return style_; }
  std::string_view& operator[](size_t row) { return cells_[row]; }

  void start(size_t rows) {
    cells_.resize(rows);
    arena_.clear();
  }

  void set_text(size_t row, std::string_view text) {
    if (style_ == quoting::raw_json || (style_ == quoting::csv && !needs_escapes(text, style_)))
      cells_[row] = arena_.keep(text);
    else
      set_quoted_text(row, text);
  }

  void set_quoted_text(size_t row, std::string_view text) {
    if (style_ == quoting::csv) {
      cells_[row] = as_csv_string(text);
      return;
    }
    quoted_.clear();
    append_json_string(quoted_, text);
    // pydruid takes a quote after any backslash to be escaped, and then drops rows. So none precedes the
    // last.
    if (text.ends_with('\\'))
      quoted_.replace(quoted_.size() - 2, 1, "u005C");
    cells_[row] = arena_.keep(quoted_);
  }

  cell_span finish(const null_flags& nulls) {
    const std::string_view null = null_cell(style_);
    for (size_t row = 0; row < nulls.size(); ++row)
      cells_[row] = nulls[row] != 0 ? null : cells_[row];
    return cells_.span();
  }

private:
  std::string_view as_csv_string(std::string_view text) {
    char* const start = arena_.allocate(2 * (text.size() + 1));
    char* next = start;
    *next++ = '"';
    for (size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;
         text.remove_prefix(quote + 1)) {
      next += text.copy(next, quote + 1);
      *next++ = '"';
    }
    next += text.copy(next, text.size());
    *next++ = '"';
    return {start, next};
  }

  quoting style_;
  buffer<std::string_view> cells_;
  text_arena arena_;
  std::string quoted_;
};

/// For the types that are held as numbers. `Print` writes one, and returns its end.
template <class Number, class Print>
class number_formatter final : public cell_formatter {
public:
  number_formatter(quoting style, Print print) : cells_{style}, print_{print} {}

  cell_span format(const column& values) override {
    constexpr size_t slot_bytes = std::max(max_number_chars, max_time_chars) + 2;
    cells_.start(values.size());
    bytes_.resize(values.size() * slot_bytes);
    char* next = bytes_.data();
    size_t row = 0;
    for (const Number number : values.numbers<Number>()) {
      char* const end = print_(next, number);
      cells_[row++] = {next, end};
      next = end;
    }
    return cells_.finish(values.nulls());
  }

private:
  cell_store cells_;
  Print print_;
  buffer<char> bytes_;
};

template <class Number, class Print>
formatter_pointer make_numbers(quoting style, Print print) {
  return std::make_unique<number_formatter<Number, Print>>(style, print);
}

template <class Print>
char* print_in_quotes_if(bool quoted, char* output, Print print) {
  *output = '"';
  output = print(output + (quoted ? 1 : 0));
  *output = '"';
  return output + (quoted ? 1 : 0);
}

/// Copies the rows as if none needed an escape, checks all their bytes in one sweep, and mends those that do.
class text_formatter final : public cell_formatter {
public:
  explicit text_formatter(quoting style) : cells_{style} {}

  cell_span format(const column& values) override {
    cells_.start(values.size());
    if (values.is_coded() && has_formatted_entries(values)) {
      for (size_t row = 0; row < values.size(); ++row)
        cells_[row] = entries_[values.codes()[row]];
    } else {
      locate(values);
      copy_from(values.is_coded() ? values.dictionary()->shared_bytes() : values.shared_bytes(),
                values.size());
      add_quotes(values.size());
    }
    return cells_.finish(values.nulls());
  }

private:
  /// A dictionary is formatted whole once it has served as many rows as it has entries.
  bool has_formatted_entries(const column& values) {
    constexpr size_t max_dictionary_bytes = size_t{256} << 10U;
    if (values.dictionary() != dictionary_) {
      dictionary_ = values.dictionary();
      dictionary_rows_ = 0;
      entries_ = {};
    }
    dictionary_rows_ += values.size();
    if (entries_.empty() && dictionary_rows_ >= dictionary_->size() &&
        dictionary_->size_bytes() <= max_dictionary_bytes) {
      if (!entry_formatter_)
        entry_formatter_ = std::make_unique<text_formatter>(cells_.style());
      entries_ = entry_formatter_->format(*dictionary_);
    }
    return !entries_.empty();
  }

  /// A large dictionary misses the cache twice for each row, so all rows ask for their places first.
  void locate(const column& values) {
    const uint32_t* const offsets = values.is_coded() ? values.dictionary()->offsets().data() : nullptr;
    if (offsets != nullptr)
      for (const uint32_t code : values.codes())
        __builtin_prefetch(offsets + code);
    for (size_t row = 0; row < values.size(); ++row) {
      const std::string_view text = values.text(row);
      __builtin_prefetch(text.data(), 0, 2);
      __builtin_prefetch(text.data() + text.size(), 0, 2);
      cells_[row] = values.is_null(row) ? text.substr(0, 0) : text;
    }
  }

  /// Leaves a space where each of JSON's quotes will stand.
  void copy_from(const shared_array<char>& source, size_t rows) {
    const size_t quotes = quote_bytes();
    bytes_.resize(total_size(cells_.finish({})) + (2 * quotes * rows) + copy_step_bytes + 1);
    char* next = bytes_.data();
    for (size_t row = 0; row < rows; ++row) {
      const std::string_view text = cells_[row];
      *next = ' ';
      const bool is_padded = static_cast<size_t>(source.end() - text.data()) >= text.size() + copy_step_bytes;
      char* end = is_padded ? copy_padded(next + quotes, text) : std::ranges::copy(text, next + quotes).out;
      *end = ' ';
      end += quotes;
      cells_[row] = {next, end};
      next = end;
    }
    bytes_.resize(next - bytes_.data());
  }

  void add_quotes(size_t rows) {
    const size_t quotes = quote_bytes();
    const bool any_escapes = needs_escapes(text_of(bytes_), cells_.style());
    if (!any_escapes && quotes == 0)
      return;
    escapes_.clear();
    if (any_escapes)
      (quotes == 0 ? flag_bytes<needs_csv_quotes> : flag_bytes<needs_json_escape>)(text_of(bytes_), escapes_);
    size_t next_escape = text_of(escapes_).find(1);
    for (size_t row = 0, start = 0, end = 0; row < rows; ++row, start = end) {
      const std::string_view cell = cells_[row];
      end = start + cell.size();
      if (next_escape < end) {
        cells_.set_quoted_text(row, cell.substr(quotes, cell.size() - (2 * quotes)));
        next_escape = text_of(escapes_).find(1, end);
      } else if (quotes != 0) {
        bytes_[start] = bytes_[end - 1] = '"';
      }
    }
  }

  size_t quote_bytes() const { return cells_.style() == quoting::json ? 1 : 0; }

  cell_store cells_;
  buffer<char> bytes_;
  buffer<char> escapes_; ///< A flag for each of `bytes_`.
  std::shared_ptr<const column> dictionary_;
  size_t dictionary_rows_ = 0;
  formatter_pointer entry_formatter_;
  cell_span entries_;
};

/// Bytes as base64. Druid puts a sketch's in a second pair of quotes.
class binary_formatter final : public cell_formatter {
public:
  binary_formatter(quoting style, bool inner_quotes) : cells_{style}, inner_quotes_{inner_quotes} {}

  cell_span format(const column& values) override {
    cells_.start(values.size());
    for (size_t row = 0; row < values.size(); ++row) {
      const std::string text = to_base64(values.text(row));
      cells_.set_text(row, inner_quotes_ ? '"' + text + '"' : text);
    }
    return cells_.finish(values.nulls());
  }

private:
  cell_store cells_;
  bool inner_quotes_;
};

formatter_pointer make_nested(const data_type& type, const cell_style& style);

/// Arrays and multi-value rows as JSON arrays. With `single_values`, a row of one value is that value.
class list_formatter final : public cell_formatter {
public:
  list_formatter(quoting style, formatter_pointer elements, formatter_pointer single_values = nullptr)
      : cells_{style}, elements_{std::move(elements)}, single_values_{std::move(single_values)} {}

  cell_span format(const column& values) override {
    cells_.start(values.size());
    const auto offsets = values.offsets();
    const column used = used_elements(values);
    const cell_span singles = single_values_ ? single_values_->format(used) : cell_span{};
    cell_span elements;
    for (size_t row = 0; row < values.size(); ++row) {
      const size_t first = offsets[row] - offsets.front();
      const size_t count = offsets[row + 1] - offsets[row];
      if (single_values_ && count == 1) {
        cells_[row] = singles[first];
      } else if (!values.is_null(row)) {
        if (elements.empty())
          elements = elements_->format(used);
        cells_.set_text(row, join(elements.subspan(first, count)));
      }
    }
    return cells_.finish(values.nulls());
  }

private:
  std::string_view join(cell_span elements) {
    joined_ = "[";
    for (const std::string_view element : elements)
      joined_.append(element).push_back(',');
    joined_.resize(joined_.size() - (elements.empty() ? 0 : 1));
    return joined_ += ']';
  }

  cell_store cells_;
  formatter_pointer elements_;
  formatter_pointer single_values_;
  std::string joined_;
};

class struct_formatter final : public cell_formatter {
public:
  struct_formatter(quoting outside, const data_type& type, const cell_style& style) : cells_{outside} {
    for (const field& each : type.fields())
      members_.push_back({.key = (members_.empty() ? "{" : ",") + json_quoted(each.name) + ":",
                          .formatter = make_nested(each.type, style)});
  }

  cell_span format(const column& values) override {
    cells_.start(values.size());
    for (size_t index = 0; index < members_.size(); ++index)
      members_[index].cells = members_[index].formatter->format(values.fields()[index]);
    std::string joined;
    for (size_t row = 0; row < values.size(); ++row) {
      joined.clear();
      for (const member& each : members_)
        joined.append(each.key).append(each.cells[row]);
      cells_.set_text(row, joined += '}');
    }
    return cells_.finish(values.nulls());
  }

private:
  struct member {
    std::string key;
    formatter_pointer formatter;
    cell_span cells;
  };

  cell_store cells_;
  std::vector<member> members_;
};

/// Respells the cells of CSV that a reader would take for something other than their text.
class text_guard final : public cell_formatter {
public:
  text_guard(formatter_pointer inner, const cell_style& style)
      : inner_{std::move(inner)}, quotes_empty_text_{style.quotes_empty_text},
        escapes_formulas_{style.escapes_formulas} {}

  cell_span format(const column& values) override {
    arena_.clear();
    cells_.clear();
    cells_.append(inner_->format(values));
    for (size_t row = 0; row < cells_.size(); ++row) {
      std::string_view& cell = cells_[row];
      const size_t start = cell.starts_with('"') ? 1 : 0;
      if (quotes_empty_text_ && cell.empty() && !values.is_null(row))
        cell = arena_.keep("\"\"");
      else if (escapes_formulas_ && !cell.empty() &&
               formula_starts.find(cell[start]) != std::string_view::npos)
        cell = arena_.keep(std::string{cell}.insert(start, "'"));
    }
    return cells_.span();
  }

private:
  static constexpr std::string_view formula_starts = "=+-@\t\r";

  formatter_pointer inner_;
  bool quotes_empty_text_;
  bool escapes_formulas_;
  buffer<std::string_view> cells_;
  text_arena arena_;
};

formatter_pointer make_reals(type_kind kind, quoting style) {
  return make_numbers<double>(style, [kind, style](char* output, double real) {
    return print_in_quotes_if(style == quoting::json && !std::isfinite(real), output, [&](char* start) {
      return kind == type_kind::float32 ? print_float(start, static_cast<float>(real))
                                        : print_double(start, real);
    });
  });
}

/// Rows mostly come in the order of their times, so the date is spelled only when it changes.
class utc_time_printer {
public:
  explicit utc_time_printer(bool quoted) : quoted_{quoted} {}

  char* operator()(char* output, int64_t time) {
    return print_in_quotes_if(quoted_, output, [&](char* start) {
      if (day_of(time) != day_) {
        day_ = day_of(time);
        date_bytes_ = print_date(date_.data(), time) - date_.data();
      }
      std::memcpy(start, date_.data(), date_.size());
      start[date_bytes_] = 'T';
      char* const end = print_time_of_day(start + date_bytes_ + 1, time);
      *end = 'Z';
      return end + 1;
    });
  }

private:
  bool quoted_;
  int64_t day_ = INT64_MIN;
  std::array<char, max_time_chars> date_{};
  size_t date_bytes_ = 0;
};

formatter_pointer make_times(type_kind kind, quoting style, const time_zone& zone) {
  if (kind != type_kind::time && zone.is_utc())
    return make_numbers<int64_t>(style, utc_time_printer{style == quoting::json});
  return make_numbers<int64_t>(style, [kind, style, zone](char* output, int64_t time) {
    return print_in_quotes_if(style == quoting::json, output, [&](char* start) {
      return kind == type_kind::time ? print_time_of_day(start, time) : print_iso_time(start, time, zone);
    });
  });
}

formatter_pointer make_scalar(const data_type& type, quoting style, const time_zone& zone) {
  switch (type.kind()) {
  case type_kind::boolean:
    return make_numbers<int64_t>(style, [](char* output, int64_t truth) {
      return std::ranges::copy(std::string_view{truth != 0 ? "true" : "false"}, output).out;
    });
  case type_kind::float32:
  case type_kind::float64:
    return make_reals(type.kind(), style);
  case type_kind::decimal:
    return make_numbers<int64_t>(style, [scale = type.scale()](char* output, int64_t unscaled) {
      return print_decimal(output, unscaled, scale);
    });
  case type_kind::date:
  case type_kind::time:
  case type_kind::timestamp:
    return make_times(type.kind(), style, zone);
  case type_kind::text:
  case type_kind::json:
    return std::make_unique<text_formatter>(style);
  case type_kind::binary:
  case type_kind::sketch:
    return std::make_unique<binary_formatter>(style, type.kind() == type_kind::sketch);
  default:
    return make_numbers<int64_t>(style, print_integer);
  }
}

formatter_pointer make_container(const data_type& type, quoting outside, const cell_style& style) {
  if (type.physical_layout() == layout::structs)
    return std::make_unique<struct_formatter>(outside, type, style);
  return std::make_unique<list_formatter>(outside, make_nested(type.element(), style));
}

bool is_container(const data_type& type) {
  return type.physical_layout() == layout::lists || type.physical_layout() == layout::structs;
}

/// As Avatica's driver reads them: milliseconds on the wall clock, or for a date its days.
formatter_pointer make_for_jdbc(const data_type& type, const time_zone& zone) {
  if (!type.is_temporal())
    return make_scalar(type.kind() == type_kind::time ? type_kind::bigint : type, quoting::json, zone);
  return make_numbers<int64_t>(quoting::json,
                               [zone, is_date = type.kind() == type_kind::date](char* output, int64_t time) {
                                 const int64_t local = zone.to_local(time);
                                 return print_integer(output, is_date ? day_of(local) : local);
                               });
}

/// Inside an array nothing is turned into a string, and timestamps are integers. So are Druid's booleans and
/// Drill's times of day.
formatter_pointer make_nested(const data_type& type, const cell_style& style) {
  if (is_container(type))
    return make_container(type, quoting::raw_json, style);
  if (style.is_jdbc)
    return make_for_jdbc(type, style.zone);
  if (type.is_temporal() || type.kind() == (style.is_drill ? type_kind::time : type_kind::boolean))
    return make_scalar(type_kind::bigint, quoting::json, style.zone);
  return make_scalar(type, type.kind() == type_kind::json ? quoting::raw_json : quoting::json, style.zone);
}

formatter_pointer make_top_level(const data_type& type, const cell_style& style) {
  if (style.is_drill || (style.is_jdbc && !type.is_multi_value()))
    return make_nested(type, style);
  const quoting as_text = style.is_csv ? quoting::csv : quoting::json;
  if (type.is_multi_value())
    return std::make_unique<list_formatter>(as_text, make_nested(type.element(), style),
                                            make_scalar(type.element(), as_text, style.zone));
  if (is_container(type))
    return make_container(type, style.is_csv || style.stringify_arrays ? as_text : quoting::raw_json, style);
  return make_scalar(type, as_text, style.zone);
}

} // namespace

std::unique_ptr<cell_formatter> make_cell_formatter(const data_type& type, const cell_style& style) {
  formatter_pointer cells = make_top_level(type, style);
  if (style.is_csv && type.kind() == type_kind::text && (style.quotes_empty_text || style.escapes_formulas))
    return std::make_unique<text_guard>(std::move(cells), style);
  return cells;
}

} // namespace volley
