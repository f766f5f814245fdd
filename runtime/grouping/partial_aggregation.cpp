#include "runtime/columns/gather.hpp"
#include "runtime/exchange/shuffle_writer.hpp"
#include "runtime/grouping/aggregation.hpp"
#include "runtime/grouping/aggregation_plan.hpp"
#include "runtime/grouping/group_index.hpp"
#include "runtime/hashing/hash.hpp"

namespace volley {
namespace {

constexpr size_t cached_groups = size_t{16} << 10U;
/// Worth holding beyond the fastest cache if they are all that there are.
constexpr size_t few_groups = size_t{256} << 10U;
/// Below this many rows for each group, grouping early costs more than it saves.
constexpr double least_reduction = 3;
constexpr size_t rows_between_trials = size_t{2} << 20U;
constexpr uint64_t most_laned_words = 512;

buffer<uint32_t> true_rows(const column& flags) {
  buffer<uint32_t> rows{flags.size()};
  size_t count = 0;
  for (uint32_t row = 0; row < flags.size(); ++row) {
    rows[count] = row;
    count += flags.integers()[row] != 0 && !flags.is_null(row) ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

/// The part of a partial aggregation that does not depend on how groups are found.
class aggregating_sink : public row_sink {
protected:
  aggregating_sink(const aggregation_plan& plan, shuffle_writer writer)
      : plan_{plan}, accumulators_{plan.make_accumulators()}, writer_{std::move(writer)} {}

  const aggregation_plan& plan() const { return plan_; }
  shuffle_writer& writer() { return writer_; }
  const std::vector<std::unique_ptr<accumulator>>& accumulators() const { return accumulators_; }

  void restart_states(size_t groups) {
    for (const auto& states : accumulators_) {
      states->clear();
      states->grow(groups);
    }
  }

  size_t variable_bytes() const {
    size_t total = 0;
    for (const auto& states : accumulators_)
      total += states->variable_bytes().value_or(0);
    return total;
  }

  void append_states(row_span groups, batch& output) const {
    for (const auto& states : accumulators_)
      output.columns.push_back(states->states(groups));
  }

private:
  const aggregation_plan& plan_;
  std::vector<std::unique_ptr<accumulator>> accumulators_;
  shuffle_writer writer_;
};

class single_group_sink final : public aggregating_sink {
public:
  single_group_sink(const aggregation_plan& plan, shuffle_writer writer)
      : aggregating_sink{plan, std::move(writer)} {
    restart_states(1);
  }

  void add(const batch& rows) override {
    for (size_t number = 0; number < accumulators().size(); ++number) {
      const planned_aggregate& aggregate = plan().aggregates[number];
      batch arguments = pick_columns(rows, aggregate.arguments);
      if (aggregate.filter_column)
        arguments = gather(arguments, true_rows(rows.columns[*aggregate.filter_column]).span());
      accumulators()[number]->add_to_only_group(arguments.columns, arguments.rows);
    }
  }

  bool finish() override {
    batch states{.rows = 1};
    append_states(consecutive_rows(0, 1).span(), states);
    writer().add(std::move(states), {}, 0);
    writer().flush();
    return true;
  }
};

class grouping_sink final : public aggregating_sink {
public:
  grouping_sink(const aggregation_plan& plan, const stage_context& stage, shuffle_writer writer)
      : aggregating_sink{plan, std::move(writer)},
        has_fixed_states_{std::ranges::none_of(
            accumulators(), [](const auto& each) { return each->variable_bytes().has_value(); })},
        most_bytes_{stage.query.always_spill() ? 0
                                               : memory::limit_bytes() / 16 / stage.placement.partitions} {
    is_dense_ = fits_in_array(stage.placement.partitions);
    if (is_dense_) {
      const uint64_t words = *plan.packing.domain();
      const bool lanes = has_fixed_states_ && !accumulators().empty() && words <= most_laned_words &&
                         plan.estimated_rows > batch_rows;
      index_ = make_dense_index(words, lanes);
    } else {
      index_ = make_hash_index(plan.packing.word_count(), plan.packing.text_count());
      const bool has_few_groups =
          plan.estimated_groups <= few_groups / 2.0 && plan.estimated_groups * 8 <= plan.estimated_rows;
      most_groups_ = has_few_groups ? few_groups : cached_groups;
    }
    restart();
  }

  void add(const batch& rows) override {
    for (size_t first = 0; first < rows.rows; first += 2 * batch_rows)
      add_batch(rows.rows <= 2 * batch_rows ? rows
                                            : rows.slice(first, std::min(2 * batch_rows, rows.rows - first)));
  }

  bool finish() override {
    if (rows_grouped_ > 0 && send_some_groups())
      return false;
    writer().flush();
    return true;
  }

private:
  bool fits_in_array(size_t partitions) const {
    if (!plan().range_shift)
      return false;
    const uint64_t words = *plan().packing.domain();
    if (words <= cached_groups)
      return true;
    // Each partition has an array of its own, and sends on every group that it has seen.
    const size_t bytes = (words / 8) + (words * sizeof(int64_t) * accumulators().size());
    const double rows = plan().estimated_rows / static_cast<double>(partitions);
    return has_fixed_states_ && bytes <= most_bytes_ && !memory::is_short(bytes * partitions) &&
           (static_cast<double>(bytes) <= rows * sizeof(int64_t) / 2);
  }

  void restart() {
    index_->reset(0, rows_grouped_ == 0 ? 0 : std::min(index_->size(), cached_groups));
    restart_states(index_->size());
    rows_grouped_ = 0;
  }

  void add_batch(const batch& rows) {
    batch keys{plan().packing.pack(pick_columns(rows, plan().key_columns).columns), rows.rows};
    if (rows_to_pass_ > 0) {
      rows_to_pass_ -= std::min(rows_to_pass_, rows.rows);
      pass_through(std::move(keys), rows);
      return;
    }
    const buffer<uint32_t> groups = index_->find_or_add(keys.columns);
    for (size_t number = 0; number < accumulators().size(); ++number)
      accumulate(number, groups.span(), index_->size(), rows);
    rows_grouped_ += rows.rows;
    if (!is_full())
      return;
    const bool paid =
        static_cast<double>(rows_grouped_) >= least_reduction * static_cast<double>(index_->size());
    if (!paid && !is_dense_ && has_fixed_states_)
      rows_to_pass_ = rows_between_trials;
    while (send_some_groups()) {
    }
    restart();
  }

  bool is_full() const {
    if (!has_fixed_states_ && variable_bytes() > most_bytes_)
      return true;
    return !is_dense_ && (index_->size() >= most_groups_ || index_->size_bytes() > most_bytes_);
  }

  void accumulate(size_t number, row_span groups, size_t group_count, const batch& rows) const {
    const planned_aggregate& aggregate = plan().aggregates[number];
    accumulator& states = *accumulators()[number];
    const batch arguments = pick_columns(rows, aggregate.arguments);
    states.grow(group_count);
    if (!aggregate.filter_column) {
      states.add(groups, arguments.columns);
      return;
    }
    buffer<uint32_t> kept = true_rows(rows.columns[*aggregate.filter_column]);
    const batch kept_arguments = gather(arguments, kept.span());
    std::ranges::for_each(kept, [groups](uint32_t& row) { row = groups[row]; });
    states.add(kept.span(), kept_arguments.columns);
  }

  /// Sends each row as a group of its own.
  void pass_through(batch output, const batch& rows) {
    for (size_t number = 0; number < accumulators().size(); ++number) {
      const planned_aggregate& aggregate = plan().aggregates[number];
      accumulator& states = *accumulators()[number];
      if (!aggregate.filter_column) {
        output.columns.push_back(
            states.states_of_rows(pick_columns(rows, aggregate.arguments).columns, rows.rows));
        continue;
      }
      const buffer<uint32_t> groups = consecutive_rows(0, rows.rows);
      accumulate(number, groups.span(), rows.rows, rows);
      output.columns.push_back(states.states(groups.span()));
      states.clear();
    }
    send(std::move(output));
  }

  bool send_some_groups() {
    std::optional<group_chunk> chunk = index_->take_groups();
    if (chunk && !chunk->groups.empty()) {
      batch output{std::move(chunk->keys), chunk->groups.size()};
      append_states(chunk->groups.span(), output);
      send(std::move(output));
    }
    return chunk.has_value();
  }

  void send(batch output) {
    if (plan().range_shift) {
      const auto words = output.columns.front().shared_bytes().as<uint64_t>();
      writer().add(std::move(output), words.span(), *plan().range_shift);
      return;
    }
    const buffer<uint64_t> hashes =
        hash_rows(std::span{output.columns}.first(plan().packing.word_count()), output.rows);
    writer().add_hashed(std::move(output), hashes.span());
  }

  bool has_fixed_states_;
  size_t most_bytes_;
  bool is_dense_ = false;
  size_t most_groups_ = 0;
  std::unique_ptr<group_index> index_;
  size_t rows_grouped_ = 0;
  size_t rows_to_pass_ = 0;
};

} // namespace

sink_factory prepare_partial_aggregation(stage_context& stage, schema::Aggregation::Reader plan) {
  const auto planned = std::make_shared<const aggregation_plan>(stage.query, plan);
  return [&stage, planned](uint32_t, frame_queue& output) -> std::unique_ptr<row_sink> {
    shuffle_writer writer{planned->bucket_count, stage.placement.reader_partitions, stage.query.frame_bytes(),
                          output};
    if (planned->key_columns.empty())
      return std::make_unique<single_group_sink>(*planned, std::move(writer));
    return std::make_unique<grouping_sink>(*planned, stage, std::move(writer));
  };
}

} // namespace volley
