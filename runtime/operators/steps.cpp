#include "runtime/operators/steps.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/evaluator.hpp"
#include "runtime/expressions/serialization.hpp"
#include "runtime/storage/ranking.hpp"

namespace volley {
namespace {

/// A step that gives one batch for each that it takes.
class batch_step : public row_step {
public:
  void push(batch rows) final { output_ = process(std::move(rows)); }
  std::optional<batch> pull() final { return std::exchange(output_, std::nullopt); }

private:
  virtual batch process(batch rows) = 0;

  std::optional<batch> output_;
};

class filter_step final : public batch_step {
public:
  explicit filter_step(const expression& condition) : condition_{condition} {}

private:
  batch process(batch rows) override {
    const buffer<uint32_t> kept = condition_.select(rows);
    if (kept.size() == rows.rows)
      return rows;
    return kept.empty() ? batch{} : gather(rows, kept.span());
  }

  evaluator condition_;
};

class projection_step final : public batch_step {
public:
  explicit projection_step(const std::vector<expression>& outputs)
      : outputs_{outputs.begin(), outputs.end()} {}

private:
  batch process(batch rows) override {
    batch projected{.rows = rows.rows};
    projected.columns.reserve(outputs_.size());
    for (evaluator& output : outputs_)
      projected.columns.push_back(output.evaluate(rows));
    return projected;
  }

  std::vector<evaluator> outputs_;
};

class limit_step final : public batch_step {
public:
  limit_step(uint64_t offset, uint64_t count) : to_skip_{offset}, rows_left_{count} {}

  bool is_satisfied() const override { return rows_left_ == 0; }

private:
  batch process(batch rows) override {
    const size_t skipped = std::min<uint64_t>(to_skip_, rows.rows);
    const size_t kept = std::min<uint64_t>(rows_left_, rows.rows - skipped);
    to_skip_ -= skipped;
    rows_left_ -= kept;
    return rows.slice(skipped, kept);
  }

  uint64_t to_skip_;
  uint64_t rows_left_;
};

class decode_step final : public batch_step {
public:
  decode_step(uint32_t position, const ranking& ranks) : position_{position}, ranks_{ranks} {}

private:
  batch process(batch rows) override {
    rows.columns[position_] = ranks_.decode(rows.columns[position_]);
    return rows;
  }

  uint32_t position_;
  const ranking& ranks_;
};

/// Gives about a batch of elements at a time, however long the lists are.
class explode_step final : public row_step {
public:
  explicit explode_step(schema::Explode::Reader plan)
      : position_{plan.getColumn()}, kept_columns_{read_all(plan.getOutput())},
        keeps_empty_{plan.getKeepEmpty()}, refuses_several_{plan.getRefuseSeveral()},
        gives_ordinals_{plan.getWithOrdinal()}, name_{view_of(plan.getName())} {}

  void push(batch rows) override {
    const column& values = rows.columns[position_];
    lists_ = values.physical_layout() == layout::lists ? values : as_lists_of_one(values);
    if (refuses_several_ && has_several_elements(lists_))
      throw query_error{error_category::invalid_input,
                        "Column [{}] has a row with several values, where only one can be used.", name_}
          .hint("Group by MV_TO_ARRAY of it, or set [groupByEnableMultiValueUnnesting] to true.");
    kept_ = pick_columns(rows, kept_columns_);
    adds_nulls_ = keeps_empty_ && has_empty_list(lists_);
    next_row_ = 0;
  }

  std::optional<batch> pull() override {
    if (next_row_ == lists_.size())
      return std::nullopt;
    const auto offsets = lists_.offsets();
    const size_t first = next_row_;
    const auto end = std::lower_bound(offsets.begin() + 1 + static_cast<ptrdiff_t>(first), offsets.end() - 1,
                                      size_t{offsets[first]} + batch_rows);
    next_row_ = end - offsets.begin();
    const column lists = lists_.slice(first, next_row_ - first);
    const batch kept = kept_.slice(first, lists.size());
    batch rows = adds_nulls_ ? explode_with_nulls(kept, lists) : explode(kept, lists);
    if (gives_ordinals_)
      rows.columns.push_back(ordinals_of(lists));
    return rows;
  }

private:
  column ordinals_of(const column& lists) const {
    const auto offsets = lists.offsets();
    buffer<int64_t> ordinals;
    for (size_t row = 0; row < lists.size(); ++row) {
      const int64_t length = offsets[row + 1] - offsets[row];
      for (int64_t ordinal = adds_nulls_ && length == 0 ? 0 : 1; ordinal <= length; ++ordinal)
        ordinals.push_back(ordinal);
    }
    if (!adds_nulls_)
      return column::of_integers(ordinals.share());
    buffer<uint8_t> is_null{ordinals.size()};
    std::ranges::transform(ordinals, is_null.begin(), std::logical_not{});
    return column::of_integers(ordinals.share(), is_null.share());
  }

  static batch explode(const batch& kept, const column& lists) {
    batch rows = kept.columns.empty() ? batch{} : gather(kept, owners_of_elements(lists).span());
    rows.columns.push_back(used_elements(lists));
    rows.rows = rows.columns.back().size();
    return rows;
  }

  static batch explode_with_nulls(const batch& kept, const column& lists) {
    const auto offsets = lists.offsets();
    buffer<uint32_t> owners;
    buffer<uint32_t> elements;
    for (uint32_t row = 0; row < lists.size(); ++row) {
      if (offsets[row] == offsets[row + 1])
        elements.push_back(no_row);
      for (uint32_t element = offsets[row]; element < offsets[row + 1]; ++element)
        elements.push_back(element);
      owners.resize(elements.size(), row);
    }
    batch rows = gather(kept, owners.span());
    rows.columns.push_back(gather_or_null(lists.elements(), elements.span()));
    return rows;
  }

  uint32_t position_;
  std::vector<uint32_t> kept_columns_;
  bool keeps_empty_;
  bool refuses_several_;
  bool gives_ordinals_;
  std::string_view name_;
  column lists_;
  batch kept_;
  bool adds_nulls_ = false;
  size_t next_row_ = 0;
};

} // namespace

step_factory prepare_filter(schema::Expression::Reader condition) {
  return [tree = read_expression(condition)] { return std::make_unique<filter_step>(tree); };
}

step_factory prepare_projection(capnp::List<schema::Expression>::Reader outputs) {
  return [trees = read_expressions(outputs)] { return std::make_unique<projection_step>(trees); };
}

step_factory prepare_explode(schema::Explode::Reader plan) {
  return [plan] { return std::make_unique<explode_step>(plan); };
}

step_factory prepare_limit(schema::Step::Limit::Reader plan) {
  const uint64_t count = plan.getCount() < 0 ? UINT64_MAX : plan.getCount();
  return [count, offset = plan.getOffset()] { return std::make_unique<limit_step>(offset, count); };
}

step_factory prepare_decode(stage_context& stage, schema::Step::Decode::Reader plan) {
  return [position = plan.getColumn(), &ranks = stage.query.find_ranking(plan.getRanking())] {
    return std::make_unique<decode_step>(position, ranks);
  };
}

} // namespace volley
