#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/expressions/coded_text.hpp"
#include "runtime/functions/lists.hpp"
#include "runtime/functions/text_writer.hpp"
#include "runtime/text/unicode.hpp"

#include <array>

/// Aggregates whose result is the value of one of their rows.
namespace volley {
namespace {

/// One value of any layout for each group, NULL at first. Lists and structs are held as bytes.
class held_values {
public:
  explicit held_values(data_type type)
      : type_{std::move(type)}, holds_numbers_{type_.physical_layout() <= layout::reals} {}

  void clear() {
    nulls_.clear();
    words_.clear();
    texts_.clear();
    text_bytes_ = 0;
  }

  void grow(size_t groups) {
    nulls_.resize(groups, 1);
    if (holds_numbers_)
      words_.resize(groups, 0);
    else
      texts_.resize(groups);
  }

  bool is_null(uint32_t group) const { return nulls_[group] != 0; }
  std::string_view text(uint32_t group) const { return texts_[group]; }

  /// The form that `set` takes and `encoded` gives.
  column encode(const column& values) const { return holds_numbers_ ? values : as_key(values); }

  void set(uint32_t group, const column& source, size_t row) {
    nulls_[group] = source.is_null(row) ? 1 : 0;
    if (holds_numbers_) {
      words_[group] = source.integers()[row];
      return;
    }
    std::string& held = texts_[group];
    text_bytes_ -= held.size();
    held = source.text(row);
    text_bytes_ += held.size();
  }

  /// Text is cut to `most_bytes`, at the start of a character. A multi-value row stays whole.
  column encoded(row_span groups, size_t most_bytes = SIZE_MAX) const {
    column_builder output{holds_numbers_ ? type_ : type_kind::binary};
    for (const uint32_t group : groups) {
      if (is_null(group))
        output.add_null();
      else if (holds_numbers_)
        output.add_integer(words_[group]);
      else
        output.add_text(type_ == type_kind::text ? cut(texts_[group], most_bytes) : text(group));
    }
    return output.finish();
  }

  column decoded(row_span groups, size_t most_bytes = SIZE_MAX) const {
    return holds_numbers_ ? encoded(groups) : from_key(encoded(groups, most_bytes), type_);
  }

  std::optional<size_t> variable_bytes() const {
    return holds_numbers_ ? std::nullopt : std::optional{text_bytes_ + (texts_.size() * sizeof(std::string))};
  }

private:
  static std::string_view cut(std::string_view text, size_t most_bytes) {
    return text.size() <= most_bytes
               ? text
               : text.substr(0, most_bytes + 1 - character_before(text, most_bytes + 1).size());
  }

  data_type type_;
  bool holds_numbers_;
  buffer<uint8_t> nulls_;
  buffer<int64_t> words_;
  std::vector<std::string> texts_;
  size_t text_bytes_ = 0;
};

/// What the accumulators below share. The one constant, if there is one, is a limit on a text's bytes.
class choosing_accumulator : public accumulator {
public:
  explicit choosing_accumulator(const accumulator_spec& spec) : held_{spec.result_type} {
    if (!spec.constants.empty() && !spec.constants.front().is_null())
      most_bytes_ = spec.constants.front().integer();
  }

  void clear() override { held_.clear(); }
  void grow(size_t groups) override { held_.grow(groups); }
  column states(row_span groups) const override { return held_.encoded(groups); }
  column results(row_span groups) const override { return held_.decoded(groups, most_bytes_); }
  std::optional<size_t> variable_bytes() const override { return held_.variable_bytes(); }

  void add(row_span groups, std::span<const column> arguments) override {
    merge(groups, states_of_rows(arguments, groups.size()));
  }
  column states_of_rows(std::span<const column> arguments, size_t /*rows*/) override {
    return held_.encode(arguments.front());
  }

protected:
  held_values& held() { return held_; }

private:
  held_values held_;
  size_t most_bytes_ = SIZE_MAX;
};

/// MIN and MAX of anything but numbers.
class extreme_accumulator final : public choosing_accumulator {
public:
  explicit extreme_accumulator(const accumulator_spec& spec)
      : choosing_accumulator{spec}, wants_least_{spec.function == "MIN"},
        is_multi_value_{spec.argument_types.front().is_multi_value()} {}

  void clear() override {
    choosing_accumulator::clear();
    dictionary_ = nullptr;
  }

  void add(row_span groups, std::span<const column> arguments) override {
    if (!is_multi_value_) {
      choosing_accumulator::add(groups, arguments);
      return;
    }
    const grouped_values spread = each_value(groups, arguments.front());
    merge(spread.groups.span(), spread.values);
  }

  /// A dictionary's entry cannot win twice, so each is compared only when a row first uses it.
  void add_to_only_group(std::span<const column> arguments, size_t rows) override {
    const column& texts = arguments.front();
    if (!texts.is_coded() || evaluation::has_large_dictionary(texts)) {
      choosing_accumulator::add_to_only_group(arguments, rows);
      return;
    }
    if (texts.dictionary() != dictionary_) {
      dictionary_ = texts.dictionary();
      compared_ = buffer<uint8_t>{dictionary_->size(), 0};
    }
    const row_span codes = texts.codes();
    uint8_t* const compared = compared_.data();
    for (size_t row = 0; row < rows; ++row) {
      if (compared[codes[row]] == 0 && !texts.is_null(row)) [[unlikely]] {
        compared[codes[row]] = 1;
        offer(0, texts.text(row), texts, row);
      }
    }
  }

  column states_of_rows(std::span<const column> arguments, size_t rows) override {
    return is_multi_value_
               ? accumulator::states_of_rows(arguments, rows) // NOLINT(bugprone-parent-virtual-call)
               : held().encode(arguments.front());
  }

  void merge(row_span groups, const column& states) override {
    const column at_hand = evaluation::with_texts_at_hand(states);
    const text_rows texts{at_hand};
    for (size_t row = 0; row < groups.size(); ++row)
      if (!states.is_null(row))
        offer(groups[row], texts[row], states, row);
  }

private:
  void offer(uint32_t group, std::string_view text, const column& source, size_t row) {
    if (held().is_null(group) || is_better(text, held().text(group)))
      held().set(group, source, row);
  }

  bool is_better(std::string_view text, std::string_view best) const {
    if (!text.empty() && !best.empty() && text.front() != best.front())
      return (static_cast<uint8_t>(text.front()) < static_cast<uint8_t>(best.front())) == wants_least_;
    return wants_least_ ? text < best : text > best;
  }

  bool wants_least_;
  bool is_multi_value_;
  std::shared_ptr<const column> dictionary_;
  buffer<uint8_t> compared_; ///< For each of its entries.
};

class any_value_accumulator final : public choosing_accumulator {
public:
  using choosing_accumulator::choosing_accumulator;

  void merge(row_span groups, const column& states) override {
    for (size_t row = 0; row < groups.size(); ++row)
      if (held().is_null(groups[row]))
        held().set(groups[row], states, row);
  }
};

/// EARLIEST_BY, LATEST_BY, and SINGLE_VALUE, whose rows all have time 0. A state is a time and a value.
class timed_accumulator final : public choosing_accumulator {
public:
  explicit timed_accumulator(const accumulator_spec& spec)
      : choosing_accumulator{spec}, wants_latest_{spec.function == "LATEST_BY"},
        wants_only_{spec.function == "SINGLE_VALUE"} {}

  void clear() override {
    choosing_accumulator::clear();
    winners_.clear();
  }

  void grow(size_t groups) override {
    choosing_accumulator::grow(groups);
    winners_.resize(groups, {});
  }

  column states_of_rows(std::span<const column> arguments, size_t rows) override {
    return column::of_structs(
        {wants_only_ ? repeat_value(type_kind::bigint, 0, rows) : arguments[1], held().encode(arguments[0])});
  }

  /// Finds each group's row first, so that no value is copied only to be replaced.
  void merge(row_span groups, const column& states) override {
    const column& times = states.fields()[0];
    for (uint32_t row = 0; row < groups.size(); ++row) {
      winner& best = winners_[groups[row]];
      const int64_t time = times.integers()[row];
      if (!times.is_null(row) && (!best.is_known || replaces(time, best.time)))
        best = {time, row, true};
    }
    for (uint32_t row = 0; row < groups.size(); ++row) {
      if (winner& best = winners_[groups[row]]; best.new_row == row) {
        held().set(groups[row], states.fields()[1], row);
        best.new_row = no_row;
      }
    }
  }

  column states(row_span groups) const override {
    column_builder times{type_kind::bigint};
    for (const uint32_t group : groups) {
      if (winners_[group].is_known)
        times.add_integer(winners_[group].time);
      else
        times.add_null();
    }
    return column::of_structs({times.finish(), choosing_accumulator::states(groups)});
  }

private:
  struct winner {
    int64_t time = 0;
    uint32_t new_row = no_row;
    bool is_known = false;
  };

  bool replaces(int64_t time, int64_t best) const {
    if (wants_only_)
      throw query_error{error_category::invalid_input,
                        "A subquery that stands for one value gave more than one row."}
          .hint("Use an aggregate, LIMIT 1 or IN.");
    return wants_latest_ ? time >= best : time < best;
  }

  bool wants_latest_;
  bool wants_only_;
  buffer<winner> winners_;
};

/// Druid's names for a time and a value that a rollup stored together.
constexpr std::array<std::pair<type_kind, std::string_view>, 4> pair_names{
    {{type_kind::bigint, "serializablePairLongLong"},
     {type_kind::float32, "serializablePairLongFloat"},
     {type_kind::float64, "serializablePairLongDouble"},
     {type_kind::text, "serializablePairLongString"}}};

/// The type of the value, if it is the type of such a pair.
std::optional<data_type> paired_type(const data_type& type) {
  for (const auto& [kind, name] : pair_names)
    if (type.kind() == type_kind::sketch && type.sketch_name() == name)
      return kind;
  return std::nullopt;
}

/// EARLIEST_BY or LATEST_BY that reads stored pairs, gives them, or both. A pair is the bytes of a time, a
/// byte that says whether there is a value, and the value's bytes.
class pair_accumulator final : public accumulator {
public:
  explicit pair_accumulator(const accumulator_spec& spec)
      : reads_pairs_{paired_type(spec.argument_types.front()).has_value()},
        gives_pairs_{paired_type(spec.result_type).has_value()},
        type_{paired_type(spec.result_type).value_or(spec.result_type)},
        values_{{.function = spec.function, .constants = spec.constants, .result_type = type_}} {}

  void clear() override { values_.clear(); }
  void grow(size_t groups) override { values_.grow(groups); }
  void merge(row_span groups, const column& states) override { values_.merge(groups, states); }
  column states(row_span groups) const override { return values_.states(groups); }
  std::optional<size_t> variable_bytes() const override { return values_.variable_bytes(); }

  void add(row_span groups, std::span<const column> arguments) override {
    values_.add(groups, reads_pairs_ ? unpack(arguments.front()) : arguments);
  }

  column results(row_span groups) const override {
    return gives_pairs_ ? pack(states(groups).fields().front(), values_.results(groups))
                        : values_.results(groups);
  }

private:
  static constexpr size_t header_bytes = sizeof(int64_t) + 1;

  static column pack(const column& times, const column& values) {
    const auto bytes_of = [](const column& source, size_t row) {
      return source.physical_layout() == layout::texts
                 ? source.text(row)
                 : std::string_view{source.shared_bytes().data() + (row * sizeof(int64_t)), sizeof(int64_t)};
    };
    text_writer pairs{times.size()};
    for (size_t row = 0; row < times.size(); ++row) {
      pairs.append(bytes_of(times, row));
      pairs.append(values.is_null(row) ? '\0' : '\1');
      pairs.append(bytes_of(values, row));
      pairs.end_row();
    }
    return pairs.finish().with_nulls(times.nulls());
  }

  /// The values, and then the times.
  std::vector<column> unpack(const column& pairs) const {
    const bool holds_text = type_.kind() == type_kind::text;
    column_builder values{type_};
    column_builder times{type_kind::bigint};
    for (size_t row = 0; row < pairs.size(); ++row) {
      const std::string_view pair = pairs.text(row);
      if (pairs.is_null(row)) {
        times.add_null();
        values.add_null();
        continue;
      }
      if (holds_text ? pair.size() < header_bytes : pair.size() != header_bytes + sizeof(int64_t))
        throw query_error{error_category::invalid_input, "A value is not a time and a {} stored by Volley.",
                          type_.sql_name()};
      std::memcpy(times.add_numbers(1), pair.data(), sizeof(int64_t));
      if (pair[sizeof(int64_t)] == 0)
        values.add_null();
      else if (holds_text)
        values.add_text(pair.substr(header_bytes));
      else
        std::memcpy(values.add_numbers(1), pair.data() + header_bytes, sizeof(int64_t));
    }
    return {values.finish(), times.finish()};
  }

  bool reads_pairs_;
  bool gives_pairs_;
  data_type type_;
  timed_accumulator values_;
};

std::unique_ptr<accumulator> make_timed_accumulator(const accumulator_spec& spec) {
  if (paired_type(spec.argument_types.front()) || paired_type(spec.result_type))
    return std::make_unique<pair_accumulator>(spec);
  return std::make_unique<timed_accumulator>(spec);
}

aggregate_call bind_extreme(aggregate_site& site) {
  site.expect_count(1);
  if (site.type(0).kind() == type_kind::sketch)
    site.refuse(0, "a value with an order");
  return site.finish_with({site[0]}, {}, site.type(0));
}

/// The binder puts `__time` last, after any size.
aggregate_call bind_by_row_time(aggregate_site& site) {
  site.expect_count(1, SIZE_MAX);
  const expression time = site.arguments().back();
  site.arguments().pop_back();
  site.expect_count(1, 2);
  site.arguments().insert(site.arguments().begin() + 1, time);
  return make_aggregate_call(fmt::format("{}_BY", site.name()), site.arguments(), site.distinct,
                             site.context());
}

aggregate_call bind_by_time(aggregate_site& site) {
  site.expect_count(2, 3);
  site.convert(1, type_kind::timestamp);
  site.distinct = false;
  if (const auto stored = paired_type(site.type(0)))
    return site.finish_with({site[0]}, {site.size_limit(2)}, *stored);
  return site.finish_with({site[0], as_single_value(site[1])}, {site.size_limit(2)}, site[0].type());
}

data_type pair_type(const data_type& result) {
  for (const auto& [kind, name] : pair_names)
    if (result == kind || (result.is_integral() && kind == type_kind::bigint))
      return data_type::sketch(std::string{name});
  return result;
}

aggregate_call bind_any_value(aggregate_site& site) {
  site.expect_count(1, 3);
  const bool takes_all_values = site.size() < 3 || site.constant(2, type_kind::boolean) == value{1};
  if (site[0].type().is_multi_value()) {
    const expression first = site.call("MV_OFFSET", {site[0], integer_literal(0)});
    const expression has_several =
        site.call(op::greater, {site.call("MV_LENGTH", {site[0]}), integer_literal(1)});
    site[0] = takes_all_values
                  ? site.call(op::choose, {has_several, site.call("TO_JSON_STRING", {site[0]}), first})
                  : first;
  }
  site.distinct = false;
  return site.finish_with({site[0]}, {site.size_limit(1)}, site.type(0));
}

aggregate_call bind_single_value(aggregate_site& site) {
  site.expect_count(1);
  return site.finish_with({site[0]}, {}, site[0].type());
}

} // namespace

void add_choosing_aggregates(aggregate_registry& functions) {
  const aggregate_implementation extreme{bind_extreme, accumulator_of<extreme_accumulator>};
  const aggregate_implementation by_time{bind_by_time, make_timed_accumulator, pair_type};
  functions.start_family("Aggregates that choose a value");
  functions.add({"MIN(x)", "The least, of any type.", "MIN(city)", "'Lima'"}, extreme);
  functions.add({"MAX(x)", "The greatest.", "MAX(n)", "6"}, extreme);
  functions.add({"EARLIEST(x[, bytes])",
                 "The value in the row with the least `__time`, even if it is NULL. Text is cut only if "
                 "`bytes` is given, and a multi-value row never.",
                 "EARLIEST(city, 2)", "'Os'"},
                {bind_by_row_time});
  functions.add(
      {"LATEST(x[, bytes])", "The value in the row with the greatest `__time`.", "LATEST(n)", "NULL"},
      {bind_by_row_time});
  functions.add({"EARLIEST_BY(x, time[, bytes])",
                 "The value in the row with the least `time`, which may be any integer.",
                 "EARLIEST_BY(city, n)", "'Lima'"},
                by_time);
  functions.add({"LATEST_BY(x, time[, bytes])", "The value in the row with the greatest `time`.",
                 "LATEST_BY(city, n)", "'Oslo'"},
                by_time);
  functions.add({"ANY_VALUE(x[, bytes[, all]])",
                 "Some value; NULL only if all are. Several values of a multi-value row come as JSON text, "
                 "or, if `all` is FALSE, just the first.",
                 "ANY_VALUE(city) FILTER (WHERE n > 1)", "'Oslo'"},
                {bind_any_value, accumulator_of<any_value_accumulator>});
  functions.add({"SINGLE_VALUE(x)", "The value of the only row. A second row is an error.",
                 "SINGLE_VALUE(city) FILTER (WHERE n = 1)", "'Lima'"},
                {bind_single_value, accumulator_of<timed_accumulator>});
}

} // namespace volley
