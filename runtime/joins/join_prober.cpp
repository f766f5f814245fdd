#include "runtime/joins/join_prober.hpp"

#include "runtime/base/error.hpp"

namespace volley {
namespace {

/// `rows` must ascend. If they are all the rows, once each, nothing is copied.
batch select_rows(const batch& source, row_span rows, bool may_repeat) {
  return rows.size() == source.rows && !may_repeat ? source : gather(source, rows);
}

template <class Equal>
buffer<uint32_t> equal_positions(const column& left, const column& right, const Equal& are_equal) {
  buffer<uint32_t> equal{left.size()};
  size_t count = 0;
  for (uint32_t index = 0; index < left.size(); ++index) {
    equal[count] = index;
    const bool has_null = left.is_null(index) || right.is_null(index);
    count += (has_null ? left.is_null(index) == right.is_null(index) : are_equal(index)) ? 1 : 0;
  }
  equal.resize(count);
  return equal;
}

} // namespace

void join_prober::row_pairs::keep(row_span positions) {
  if (positions.size() == size())
    return;
  for (size_t index = 0; index < positions.size(); ++index) {
    probe[index] = probe[positions[index]];
    build[index] = build[positions[index]];
  }
  probe.resize(positions.size());
  build.resize(positions.size());
}

join_prober::join_prober(const join_plan& plan) : plan_{plan} {
  if (plan.residual) {
    residual_.emplace(*plan.residual);
    residual_columns_ = plan.residual->column_ids();
  }
}

void join_prober::use_table(const join_table& table) {
  table_ = &table;
  next_build_row_ = 0;
  build_row_matched_.clear();
  if (plan_.keeps_unmatched_build_rows())
    build_row_matched_.resize(table.rows(), 0);
}

bool join_prober::is_satisfied() const {
  return table_->rows() == 0 &&
         (plan_.kind == schema::JoinKind::INNER || plan_.kind == schema::JoinKind::SEMI);
}

void join_prober::push(batch rows) {
  rows_ = std::move(rows);
  keys_ = plan_.probe.keys_of(rows_);
  links_ = table_->find(keys_, rows_.rows);
  next_row_ = 0;
  matched_.clear();
  undecided_.clear();
  if (plan_.tests_existence() && !pairs_need_checks()) {
    matched_.swap(links_);
    return;
  }
  next_candidate_ = 0;
  if (plan_.tests_existence() || table_->index().has_lists())
    undecided_ = nonzero_positions(links_.span());
  if (plan_.tests_existence() || plan_.keeps_unmatched_probe_rows())
    matched_.resize(rows_.rows, 0);
}

std::optional<batch> join_prober::pull() {
  if (next_row_ == rows_.rows)
    return std::nullopt;
  return plan_.tests_existence() ? test_existence() : join_next_rows();
}

batch join_prober::join_next_rows() {
  const uint32_t first_row = next_row_;
  const bool may_repeat = table_->index().has_lists();
  row_pairs pairs = may_repeat ? walk_lists() : take_heads();
  drop_false_pairs(pairs);
  if (plan_.keeps_unmatched_build_rows())
    for (const uint32_t row : pairs.build)
      build_row_matched_[row] = 1;
  const size_t matches = pairs.size();
  if (plan_.keeps_unmatched_probe_rows())
    pairs = add_unmatched_probe_rows(pairs, first_row);

  batch output = select_rows(pick_columns(rows_, plan_.probe.output), pairs.probe.span(), may_repeat);
  for (const uint32_t position : plan_.build.output)
    output.columns.push_back(table_->gather_column(position, pairs.build.span(), pairs.size() > matches));
  return output;
}

join_prober::row_pairs join_prober::take_heads() {
  row_pairs pairs{nonzero_positions(links_.span()), std::move(links_)};
  uint32_t* const links = pairs.build.data();
  if (pairs.size() == rows_.rows)
    std::for_each_n(links, pairs.size(), [](uint32_t& link) { --link; });
  else
    std::ranges::transform(pairs.probe, links, [links](uint32_t row) { return links[row] - 1; });
  pairs.build.resize(pairs.size());
  next_row_ = rows_.rows;
  return pairs;
}

join_prober::row_pairs join_prober::walk_lists() {
  constexpr size_t prefetch_distance = 16;
  const join_index& index = table_->index();
  row_pairs pairs{buffer<uint32_t>{batch_rows}, buffer<uint32_t>{batch_rows}};
  uint32_t* const probe_rows = pairs.probe.data();
  uint32_t* const build_rows = pairs.build.data();
  size_t count = 0;
  for (; next_candidate_ < undecided_.size(); ++next_candidate_) {
    if (next_candidate_ + prefetch_distance < undecided_.size())
      index.prefetch(links_[undecided_[next_candidate_ + prefetch_distance]]);
    const uint32_t row = undecided_[next_candidate_];
    uint32_t link = links_[row];
    for (; link != 0 && count < batch_rows; ++count) {
      probe_rows[count] = row;
      build_rows[count] = index.take_row(link);
    }
    if (link != 0) {
      links_[row] = link;
      break;
    }
  }
  next_row_ = next_candidate_ < undecided_.size() ? undecided_[next_candidate_] : rows_.rows;
  pairs.probe.resize(count);
  pairs.build.resize(count);
  return pairs;
}

void join_prober::drop_false_pairs(row_pairs& pairs) {
  for (size_t number = 0; number < keys_.size() && !table_->codes_are_keys(); ++number)
    drop_unequal_keys(pairs, number);
  if (!residual_ || pairs.size() == 0)
    return;
  const size_t probe_width = plan_.probe.types.size();
  batch joined{std::vector<column>(probe_width + plan_.build.types.size()), pairs.size()};
  for (const column_id id : residual_columns_)
    joined.columns[id] = id < probe_width
                             ? gather(rows_.columns[id], pairs.probe.span())
                             : table_->gather_column(id - probe_width, pairs.build.span(), false);
  pairs.keep(residual_->select(joined).span());
}

void join_prober::drop_unequal_keys(row_pairs& pairs, size_t number) const {
  const column probe = gather(keys_[number], pairs.probe.span());
  // Copying the texts side by side overlaps their cache misses.
  const column build = flatten(table_->gather_key(number, pairs.build.span()));
  const auto texts_equal = [&](size_t index) { return probe.text(index) == build.flat_text(index); };
  const auto numbers_equal = [&](size_t index) { return probe.integers()[index] == build.integers()[index]; };
  pairs.keep((probe.physical_layout() == layout::texts ? equal_positions(probe, build, texts_equal)
                                                       : equal_positions(probe, build, numbers_equal))
                 .span());
}

join_prober::row_pairs join_prober::add_unmatched_probe_rows(const row_pairs& pairs, uint32_t first_row) {
  for (const uint32_t row : pairs.probe)
    if (++matched_[row] > 1 && plan_.kind == schema::JoinKind::SINGLE)
      throw query_error{error_category::invalid_input,
                        "A subquery that is used as a value gave more than one row."}
          .hint("Aggregate its rows, or add LIMIT 1.");

  // The row at `next_row_` may have candidates left, so it is not yet unmatched.
  const size_t most = pairs.size() + next_row_ - first_row;
  row_pairs all{buffer<uint32_t>{most}, buffer<uint32_t>{most}};
  size_t count = 0;
  size_t taken = 0;
  for (uint32_t row = first_row; row < next_row_ || taken < pairs.size(); ++row) {
    if (matched_[row] == 0) {
      all.probe[count] = row;
      all.build[count++] = no_row;
    }
    for (; taken < pairs.size() && pairs.probe[taken] == row; ++taken) {
      all.probe[count] = row;
      all.build[count++] = pairs.build[taken];
    }
  }
  all.probe.resize(count);
  all.build.resize(count);
  return all;
}

std::optional<batch> join_prober::test_existence() {
  if (!undecided_.empty())
    test_some_candidates();
  if (!undecided_.empty())
    return batch{};
  next_row_ = rows_.rows;
  return output_of_existence_test();
}

/// One match is enough, so each row offers only a few candidates at a time.
void join_prober::test_some_candidates() {
  const size_t share = std::max<size_t>(batch_rows / undecided_.size(), 1);
  row_pairs pairs;
  pairs.probe.reserve(share * undecided_.size());
  pairs.build.reserve(share * undecided_.size());
  for (const uint32_t row : undecided_) {
    for (size_t offered = 0; offered < share && links_[row] != 0; ++offered) {
      pairs.probe.push_back(row);
      pairs.build.push_back(table_->index().take_row(links_[row]));
    }
  }
  drop_false_pairs(pairs);
  for (const uint32_t row : pairs.probe)
    matched_[row] = 1;
  const auto decided = std::ranges::remove_if(
      undecided_, [&](uint32_t row) { return matched_[row] != 0 || links_[row] == 0; });
  undecided_.resize(undecided_.size() - decided.size());
}

batch join_prober::output_of_existence_test() const {
  batch output = pick_columns(rows_, plan_.probe.output);
  if (plan_.kind == schema::JoinKind::MARK) {
    buffer<int64_t> marks{rows_.rows};
    std::ranges::transform(matched_, marks.begin(), [](uint32_t matched) { return matched != 0 ? 1 : 0; });
    output.columns.push_back(column::of_integers(marks.share()));
    return output;
  }
  if (plan_.kind == schema::JoinKind::SEMI)
    return select_rows(output, nonzero_positions(matched_.span()).span(), false);
  buffer<uint32_t> unmatched{rows_.rows};
  std::ranges::transform(matched_, unmatched.begin(), [](uint32_t matched) { return matched == 0 ? 1 : 0; });
  return select_rows(output, nonzero_positions(unmatched.span()).span(), false);
}

std::optional<batch> join_prober::pull_unmatched_build_rows() {
  if (next_build_row_ == build_row_matched_.size())
    return std::nullopt;
  const size_t count = std::min(batch_rows, build_row_matched_.size() - next_build_row_);
  buffer<uint32_t> rows = rows_where(build_row_matched_.span().subspan(next_build_row_, count), false);
  for (uint32_t& row : rows)
    row += next_build_row_;
  next_build_row_ += count;

  batch output{.rows = rows.size()};
  for (const uint32_t position : plan_.probe.output)
    output.columns.push_back(repeat_value(plan_.probe.types[position], {}, rows.size()));
  for (const uint32_t position : plan_.build.output)
    output.columns.push_back(table_->gather_column(position, rows.span(), false));
  return output;
}

} // namespace volley
