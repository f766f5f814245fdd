#include "runtime/realtime/message_parsing.hpp"

#include "runtime/catalog/table_name.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/formats/block_parser.hpp"
#include "runtime/formats/external_input.hpp"
#include "runtime/storage/json_leaves.hpp"

#include <set>

namespace volley {
namespace {

constexpr size_t most_columns = 2000;
constexpr size_t block_messages = batch_rows;
constexpr int64_t most_exact_in_double = int64_t{1} << 53U;

using place_span = std::span<const size_t>;

bool fits_double(const table_column& stored) {
  return stored.min.is_integer() && stored.max.is_integer() &&
         stored.min.integer() >= -most_exact_in_double && stored.max.integer() <= most_exact_in_double;
}

data_type type_of_new_column(const type_evidence& evidence) {
  const data_type found = evidence.type({});
  // Only `__time` is stored as a time, and text keeps the value as it was sent.
  if (found.kind() == type_kind::timestamp)
    return type_kind::text;
  return found == data_type::list_of(type_kind::timestamp) ? data_type::multi_value() : found;
}

/// A stray value must not turn a column of numbers into text, so a column only ever widens in two ways.
data_type type_of_known_column(const type_evidence& evidence, const table_column& stored) {
  if (stored.type.kind() == type_kind::text)
    return evidence.has(type_evidence::list) ? data_type::multi_value() : type_kind::text;
  if (stored.type != type_kind::bigint)
    return stored.type;
  if (evidence.has(type_evidence::point_fraction) && !evidence.has(type_evidence::wide_integer) &&
      fits_double(stored))
    return type_kind::float64;
  return type_kind::bigint;
}

class message_parser {
public:
  message_parser(std::span<const std::string_view> messages, const table* existing,
                 const message_layout& layout, int64_t arrival_time)
      : messages_{messages}, existing_{existing}, layout_{layout}, arrival_time_{arrival_time},
        fields_{{layout.time_field.empty() ? time_column : layout.time_field, type_kind::timestamp}} {
    if (existing_ != nullptr)
      for (const table_column& stored : existing_->columns)
        column_names_.insert(stored.name);
  }

  parsed_messages parse() && {
    in_blocks(&message_parser::survey, messages_.size());
    choose_types(false);
    return convert_all();
  }

  /// Mostly the first few messages show only columns that the table has, and the rest are like them. Then one
  /// pass is enough. Nothing if there is any surprise.
  std::optional<parsed_messages> parse_if_familiar() && {
    constexpr size_t sample_messages = 256;
    if (existing_ == nullptr || messages_.size() <= sample_messages)
      return std::nullopt;
    in_blocks(&message_parser::survey, sample_messages);
    if (!result_.rejections.empty() || has_new_columns_)
      return std::nullopt;
    choose_types(true);
    expect_only_surveyed_fields();
    try {
      parsed_messages parsed = convert_all();
      return parsed.rejections.empty() ? std::optional{std::move(parsed)} : std::nullopt;
    } catch (const query_error& error) {
      if (error.fault_name() != sample_misfit_fault)
        throw;
      return std::nullopt;
    }
  }

private:
  /// A step says why it cannot take some messages together, or else deals with them.
  using step = std::optional<std::string> (message_parser::*)(place_span);

  /// A value that would widen a column of numbers is a fault anyway, so only text needs watching, for lists.
  void expect_only_surveyed_fields() {
    constexpr value_kinds anything = type_evidence::nested;
    for (const auto& [name, evidence] : survey_.columns())
      format_.sampled_kinds[name] = anything;
    for (const auto& [name, type] : fields_)
      if (type == type_kind::text)
        format_.sampled_kinds[name] = type_evidence::text | type_evidence::single;
  }

  parsed_messages convert_all() {
    parser_ = make_block_parser(format_, fields_, false);
    in_blocks(&message_parser::convert, messages_.size());
    if (!pieces_.empty())
      result_.rows = concatenate(pieces_);
    result_.columns.assign(fields_.begin(), fields_.end() - static_cast<ptrdiff_t>(unreadable_.size()));
    result_.columns.front().name = time_column;
    return std::move(result_);
  }

  void in_blocks(step take, size_t count) {
    std::vector<size_t> places;
    for (size_t place = 0; place < count; ++place) {
      if (!is_object_line(messages_[place]))
        result_.rejections.try_emplace(place, "It is not a JSON object on one line.");
      if (!result_.rejections.contains(place))
        places.push_back(place);
    }
    for (size_t first = 0; first < places.size(); first += block_messages)
      in_halves(take, std::span{places}.subspan(first, std::min(block_messages, places.size() - first)));
  }

  /// Narrows a refusal down to the messages that cause it.
  void in_halves(step take, place_span places) {
    load_block(places);
    const std::optional<std::string> refusal = (this->*take)(places);
    if (!refusal)
      return;
    if (places.size() == 1) {
      result_.rejections.try_emplace(places.front(), *refusal);
      return;
    }
    in_halves(take, places.first(places.size() / 2));
    in_halves(take, places.subspan(places.size() / 2));
  }

  void load_block(place_span places) {
    block_.text.clear();
    block_.offset = places.front();
    line_starts_.clear();
    for (const size_t place : places) {
      line_starts_.push_back(block_.text.size());
      block_.text.append(messages_[place]);
      block_.text.push_back('\n');
    }
    line_starts_.push_back(block_.text.size());
  }

  std::optional<std::string> survey(place_span /*places*/) {
    const auto too_wide = [] {
      return fmt::format("Its fields would give the table more than {} columns.", most_columns);
    };
    table_survey part;
    const auto surveyor = make_block_parser(format_, {}, false);
    surveyor->start(block_);
    try {
      surveyor->survey(part);
    } catch (const query_error&) {
      return too_wide();
    }
    std::vector<std::string> added;
    for (const auto& [name, evidence] : part.columns())
      if (!column_names_.contains(name) && layout_.takes(name) && name != fields_.front().name)
        added.push_back(name);
    if (const auto unfit = std::ranges::find_if_not(added, can_store_field); unfit != added.end())
      return fmt::format("A column cannot be named [{}].", *unfit);
    if (!added.empty() && column_names_.size() + added.size() > most_columns)
      return too_wide();
    column_names_.insert(added.begin(), added.end());
    has_new_columns_ |= !added.empty();
    survey_.merge(part);
    return std::nullopt;
  }

  void choose_types(bool takes_empty_fields) {
    for (const auto& [name, evidence] : survey_.columns()) {
      if ((evidence.is_empty() && !takes_empty_fields) || name == fields_.front().name ||
          name == time_column || !layout_.takes(name))
        continue;
      fields_.push_back({name, choose_type(name, evidence)});
      if (!is_readable_from_text(fields_.back().type)) {
        unreadable_.emplace(name, fields_.back().type);
        fields_.pop_back();
      }
    }
    // They are read only to find the messages that hold them, and so go last.
    for (const auto& [name, type] : unreadable_)
      fields_.push_back({name, type_kind::text});
  }

  data_type choose_type(const std::string& name, const type_evidence& evidence) const {
    const auto listed = layout_.listed_fields.find(name);
    if (listed != layout_.listed_fields.end() && listed->second)
      return type_of_known_column(evidence, {.type = *listed->second});
    const table_column* const stored = existing_ == nullptr ? nullptr : existing_->find_column(name);
    return stored == nullptr ? type_of_new_column(evidence) : type_of_known_column(evidence, *stored);
  }

  std::optional<std::string> convert(place_span places) {
    std::vector<row_fault> faults;
    parser_->start(block_);
    batch rows = parser_->next(faults).value_or(batch{});
    const auto is_on_its_line = [this](const row_fault& fault) {
      return fault.row != no_row && line_starts_[fault.row] <= fault.position &&
             fault.position < line_starts_[fault.row + 1];
    };
    if (rows.rows != places.size() || !std::ranges::all_of(faults, is_on_its_line) || parser_->next(faults))
      return "It is not exactly one JSON object.";

    for (const row_fault& fault : faults)
      result_.rejections.try_emplace(
          places[fault.row],
          fault.column.empty() ? fault.reason : fmt::format("Field [{}]: {}", fault.column, fault.reason));
    reject_unreadable(rows, places);
    rows.columns.front() = complete_times(rows.columns.front(), places);
    buffer<uint32_t> kept;
    for (uint32_t row = 0; row < rows.rows; ++row)
      if (!result_.rejections.contains(places[row]))
        kept.push_back(row);
    if (!kept.empty())
      pieces_.push_back(kept.size() == rows.rows ? std::move(rows) : gather(rows, kept.span()));
    return std::nullopt;
  }

  void reject_unreadable(batch& rows, place_span places) {
    for (; rows.columns.size() + unreadable_.size() > fields_.size(); rows.columns.pop_back()) {
      const std::string& name = fields_[rows.columns.size() - 1].name;
      for (size_t row = 0; row < rows.rows; ++row)
        if (!rows.columns.back().is_null(row))
          result_.rejections.try_emplace(places[row],
                                         fmt::format("Field [{}]: JSON cannot fill a column of type [{}].",
                                                     name, unreadable_.at(name).sql_name()));
    }
  }

  column complete_times(const column& given, place_span places) {
    buffer<int64_t> times{given.integers()};
    for (size_t row = 0; row < given.nulls().size(); ++row) {
      if (!given.is_null(row))
        continue;
      times[row] = arrival_time_;
      if (!layout_.time_field.empty())
        result_.rejections.try_emplace(places[row],
                                       fmt::format("It has no time in field [{}].", fields_.front().name));
    }
    return column::of_integers(times.share());
  }

  std::span<const std::string_view> messages_;
  const table* existing_;
  const message_layout& layout_;
  int64_t arrival_time_;
  std::vector<field> fields_;
  std::map<std::string, data_type> unreadable_;
  std::set<std::string> column_names_;
  bool has_new_columns_ = false;
  table_survey survey_;

  input_format format_{.kind = format_kind::json};
  input_file source_;
  text_block block_{.file = &source_, .preamble = std::make_shared<const file_preamble>()};
  std::vector<size_t> line_starts_;
  std::unique_ptr<block_parser> parser_;
  std::vector<batch> pieces_;
  parsed_messages result_;
};

} // namespace

bool message_layout::takes(const std::string& name) const {
  return listed_fields.contains(name) ||
         (takes_other_fields && std::ranges::count(excluded_fields, name) == 0);
}

bool can_store_field(std::string_view name) {
  return can_name_column(name) && !json_leaves::is_hidden(name);
}

void split_lines(std::string_view text, std::vector<std::string_view>& lines) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr std::string_view spaces = " \t\r\n";
  if (text.starts_with(byte_order_mark))
    text.remove_prefix(byte_order_mark.size());
  for (size_t start = text.find_first_not_of(spaces); start != std::string_view::npos;) {
    const size_t end = text.find('\n', start);
    lines.push_back(text.substr(start, text.find_last_not_of(spaces, end) + 1 - start));
    start = text.find_first_not_of(spaces, end);
  }
}

parsed_messages parse_messages(std::span<const std::string_view> messages, const table* existing,
                               const message_layout& layout, int64_t arrival_time) {
  if (auto parsed = message_parser{messages, existing, layout, arrival_time}.parse_if_familiar())
    return std::move(*parsed);
  return message_parser{messages, existing, layout, arrival_time}.parse();
}

} // namespace volley
