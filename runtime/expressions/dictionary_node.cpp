#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/coded_text.hpp"
#include "runtime/expressions/node.hpp"

/// A call on one coded text column has one answer for each entry of the dictionary.
///
/// Answering for the whole dictionary reads memory in order and keeps text coded, but wastes work if few of
/// its entries are used. So a moderate call runs on the rows themselves until they have cost about as much as
/// the dictionary would. A costly call on a large dictionary runs on each entry when a row first uses it.
/// Neither pays where rows seldom share an entry, except for a moderate call that gives a number: one of
/// those is quicker to fetch at random than a text is.
namespace volley::evaluation {
namespace {

/// The answers for the entries that rows have used so far.
class lazy_answers {
public:
  explicit lazy_answers(size_t entries) : slots_{entries, no_row} { offsets_.push_back(0); }

  /// The codes that have no answer yet, each once. Pass their answers to `add`.
  buffer<uint32_t> claim_missing(const column& coded) {
    buffer<uint32_t> missing;
    const row_span codes = coded.codes();
    for (size_t row = 0; row < codes.size(); ++row) {
      if (slots_[codes[row]] == no_row && !coded.is_null(row)) {
        slots_[codes[row]] = nulls_.size() + missing.size();
        missing.push_back(codes[row]);
      }
    }
    return missing;
  }

  /// Returns the slot of the first.
  uint32_t add(const column& answers) {
    const size_t first = nulls_.size();
    layout_ = answers.physical_layout();
    nulls_.append(answers.nulls().span());
    nulls_.resize(first + answers.size(), 0);
    has_nulls_ |= answers.may_have_nulls();
    if (layout_ != layout::texts) {
      numbers_.append(answers.integers());
      return first;
    }
    for (size_t row = 0; row < answers.size(); ++row) {
      bytes_.append(answers.text(row));
      offsets_.push_back(bytes_.size());
    }
    return first;
  }

  size_t text_bytes() const { return bytes_.size(); }

  column answers_for(const column& coded, uint32_t slot_of_null) const {
    buffer<uint32_t> slots{coded.size()};
    for (size_t row = 0; row < coded.size(); ++row)
      slots[row] = coded.is_null(row) ? slot_of_null : slots_[coded.codes()[row]];
    return gather(view(), slots.span());
  }

private:
  template <class T>
  static shared_array<T> borrow(const buffer<T>& values) {
    return {nullptr, values.data(), values.size()};
  }

  column view() const {
    const null_flags nulls = has_nulls_ ? borrow(nulls_) : null_flags{};
    if (layout_ == layout::texts)
      return column::of_texts(borrow(offsets_), borrow(bytes_), nulls);
    if (layout_ == layout::reals)
      return column::of_reals(borrow(numbers_).as<double>(), nulls);
    return column::of_integers(borrow(numbers_), nulls);
  }

  buffer<uint32_t> slots_; ///< Where each entry's answer is.
  layout layout_ = layout::integers;
  bool has_nulls_ = false;
  buffer<uint8_t> nulls_;
  buffer<int64_t> numbers_;
  buffer<uint32_t> offsets_;
  buffer<char> bytes_;
};

/// A predicate's answer for every entry.
class entry_truths {
public:
  explicit entry_truths(truths answers) : answers_{std::move(answers)} {
    constexpr size_t most_compared_codes = 6;
    for (const truth rare : {truth::yes, truth::no}) {
      if (vectors::count(answers_.span(), opposite(rare)) + most_compared_codes >= answers_.size() &&
          vectors::count(answers_.span(), truth::unknown) == 0) {
        rare_ = rare;
        rare_codes_ = vectors::rows_with(answers_.span(), rare);
        rare_codes_ = buffer<uint32_t>{rare_codes_.span()}; // Gives back the room for every entry.
        break;
      }
    }
  }

  truths look_up(row_span codes) const {
    if (rare_) {
      truths found = vectors::is_among(codes, rare_codes_.span());
      if (*rare_ == truth::no)
        negate(found);
      return found;
    }
    truths found{codes.size()};
    std::ranges::transform(codes, found.data(),
                           [answers = answers_.data()](uint32_t code) { return answers[code]; });
    return found;
  }

private:
  truths answers_;
  /// If few entries have one answer and the rest the other, comparing codes beats looking them up.
  std::optional<truth> rare_;
  buffer<uint32_t> rare_codes_;
};

class dictionary_node final : public node {
public:
  dictionary_node(const expression& call, column_id input)
      : input_{input}, is_predicate_{call.type().kind() == type_kind::boolean},
        gives_text_{call.type().physical_layout() == layout::texts},
        is_costly_{cost_of(call) == function_cost::costly},
        call_{compile(
            call.replace_columns([](const expression& read) { return expression::column(0, read.type()); }),
            dictionaries::ignore)} {}

  column evaluate(const batch& rows) override {
    if (is_predicate_)
      return booleans_of(test(rows));
    const column& texts = rows.columns[input_];
    return answer_all_entries(texts) ? look_up_values(texts) : answer_rows(texts);
  }

  truths test(const batch& rows) override {
    const column& texts = rows.columns[input_];
    if (!answer_all_entries(texts))
      return is_costly_ ? truths_of(answer_rows(texts)) : call_->test(as_batch(texts));
    truths answers = known_.predicate->look_up(texts.codes());
    if (has_null(texts)) {
      const truth for_null = truths_of(answer_for_null())[0];
      std::transform(texts.nulls().begin(), texts.nulls().end(), answers.begin(), answers.begin(),
                     [for_null](uint8_t is_null, truth answer) { return is_null != 0 ? for_null : answer; });
    }
    return answers;
  }

private:
  struct known_answers {
    std::shared_ptr<const column> dictionary;
    size_t rows_seen = 0;
    sharing_gauge gauge;
    bool repays_keeping = false;
    bool some_entry_fails = false; ///< Which is no error unless a row uses it.
    std::optional<entry_truths> predicate;
    std::optional<column> values;
    std::shared_ptr<const column> value_dictionary; ///< For text values that are not coded themselves.
    std::optional<lazy_answers> lazy;
    std::optional<uint32_t> slot_of_null;
  };

  static batch as_batch(const column& texts) { return {{texts}, texts.size()}; }

  static bool has_null(const column& texts) {
    return texts.may_have_nulls() && std::memchr(texts.nulls().data(), 1, texts.size()) != nullptr;
  }

  /// How many entries of a dictionary cost as much as one row that reads an entry at random.
  size_t entries_per_row() const {
    constexpr size_t for_predicates = 32;
    constexpr size_t for_values = 4;
    return is_predicate_ ? for_predicates : for_values;
  }

  /// Whether there now is an answer for every entry of the column's dictionary.
  bool answer_all_entries(const column& texts) {
    if (!texts.is_coded())
      return false;
    if (texts.dictionary() != known_.dictionary)
      known_ = {.dictionary = texts.dictionary()};
    if (known_.predicate || known_.values)
      return true;
    known_.rows_seen += texts.size();
    known_.repays_keeping =
        (!gives_text_ && !is_costly_) || !has_large_dictionary(texts) || known_.gauge.shows_sharing(texts);
    const size_t affordable = is_costly_ ? texts.size() : known_.rows_seen * entries_per_row();
    if (!known_.repays_keeping || known_.some_entry_fails || known_.dictionary->size() > affordable)
      return false;
    try {
      if (is_predicate_)
        known_.predicate.emplace(call_->test(as_batch(*known_.dictionary)));
      else
        keep_values(call_->evaluate(as_batch(*known_.dictionary)));
    } catch (const query_error&) {
      known_.some_entry_fails = true;
    }
    return !known_.some_entry_fails;
  }

  void keep_values(column values) {
    if (values.physical_layout() == layout::texts && !values.is_coded())
      known_.value_dictionary = std::make_shared<const column>(values.with_nulls({}));
    known_.values = std::move(values);
  }

  const column& answer_for_null() {
    if (!answer_for_null_)
      answer_for_null_ = call_->evaluate(as_batch(repeat_value(type_kind::text, {}, 1)));
    return *answer_for_null_;
  }

  column look_up_values(const column& texts) {
    if (!has_null(texts))
      return values_at(texts.shared_positions());
    if (answer_for_null().is_null(0)) {
      const column values = values_at(texts.shared_positions());
      return values.with_nulls(either_null(values.nulls(), texts.nulls()));
    }
    const uint32_t code_of_null = known_.dictionary->size();
    if (known_.values->size() == code_of_null)
      keep_values(concatenate(std::vector{*known_.values, answer_for_null()}));
    buffer<uint32_t> codes{texts.size()};
    std::transform(
        texts.nulls().begin(), texts.nulls().end(), texts.codes().begin(), codes.begin(),
        [code_of_null](uint8_t is_null, uint32_t code) { return is_null != 0 ? code_of_null : code; });
    return values_at(codes.share());
  }

  column values_at(const shared_array<uint32_t>& codes) const {
    const column& values = *known_.values;
    if (values.physical_layout() != layout::texts || values.is_coded())
      return gather(values, codes.span());
    buffer<uint8_t> nulls{values.may_have_nulls() ? codes.size() : 0};
    for (size_t row = 0; row < nulls.size(); ++row)
      nulls[row] = values.nulls()[codes[row]];
    return column::of_codes(codes, known_.value_dictionary, nulls.share());
  }

  column answer_rows(const column& texts) {
    constexpr size_t most_kept_text_bytes = size_t{64} << 20;
    if (!is_costly_ || !texts.is_coded() || !known_.repays_keeping)
      return call_->evaluate(as_batch(texts));
    // It is put back only on success, as a failure leaves entries claimed but not answered.
    std::optional<lazy_answers> lazy = std::exchange(known_.lazy, std::nullopt);
    if (!lazy || lazy->text_bytes() > most_kept_text_bytes) {
      lazy.emplace(known_.dictionary->size());
      known_.slot_of_null.reset();
    }
    if (const buffer<uint32_t> missing = lazy->claim_missing(texts); !missing.empty())
      lazy->add(call_->evaluate(as_batch(gather(*known_.dictionary, missing.span()))));
    if (!known_.slot_of_null && has_null(texts))
      known_.slot_of_null = lazy->add(answer_for_null());
    known_.lazy = std::move(lazy);
    return known_.lazy->answers_for(texts, known_.slot_of_null.value_or(0));
  }

  column_id input_;
  bool is_predicate_;
  bool gives_text_;
  bool is_costly_;
  node_pointer call_; ///< Reads column 0.
  known_answers known_;
  std::optional<column> answer_for_null_;
};

} // namespace

node_pointer make_dictionary_node(const expression& call, column_id input) {
  return std::make_unique<dictionary_node>(call, input);
}

} // namespace volley::evaluation
