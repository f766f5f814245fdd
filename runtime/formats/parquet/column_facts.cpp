#include "runtime/formats/parquet/column_facts.hpp"

#include "runtime/formats/parquet/chunk_reader.hpp"
#include "runtime/formats/parquet/group_pruning.hpp"
#include "runtime/formats/parquet/leaf_values.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/kernels/integers.hpp"

#include <algorithm>
#include <set>

namespace volley::parquet {
namespace {

/// False if some row group does not tell its range.
bool widen_range(column_facts& facts, const parquet_file& file, const shape& stored) {
  if (stored.kind != shape::form::single)
    return false;
  for (const thrift::RowGroup& group : file.row_groups()) {
    const thrift::Statistics& statistics = group.chunks[stored.first_leaf].metadata.statistics;
    const bool may_be_null =
        stored.depth.definition > 0 && (!statistics.__isset.null_count || statistics.null_count != 0);
    facts.has_nulls = facts.has_nulls || may_be_null;
    if (statistics.null_count == group.row_count)
      continue;
    const std::optional<column> ends = ends_of_chunk(file, group, stored, type_kind::bigint);
    if (!ends || ends->integers()[0] > ends->integers()[1])
      return false;
    facts.least = std::min(facts.least, ends->integers()[0]);
    facts.greatest = std::max(facts.greatest, ends->integers()[1]);
  }
  return true;
}

class label_finder {
public:
  /// False once the column has turned out to have no short list of values.
  bool add(const parquet_file& file, const std::string& column_name) {
    const shape* const stored = file.find_column(column_name);
    if (stored == nullptr)
      return true;
    return stored->kind == shape::form::single &&
           std::ranges::all_of(file.row_groups(), [&](const thrift::RowGroup& group) {
             chunk_reader chunk{file, group.chunks[stored->first_leaf].metadata, stored->values};
             const std::shared_ptr<const column> entries = chunk.read_only_dictionary(max_labels);
             return entries && convert_directly(*entries, stored->values, type_kind::text) && add(*entries);
           });
  }

  std::vector<std::string> labels() const { return {labels_.begin(), labels_.end()}; }

private:
  // They travel in the plan.
  static constexpr size_t max_labels = 4096;
  static constexpr size_t max_bytes = size_t{128} << 10U;

  bool add(const column& entries) {
    for (size_t row = 0; row < entries.size(); ++row) {
      const std::string_view text = entries.text(row);
      if (labels_.contains(text))
        continue;
      bytes_ += text.size();
      // A scan may be asked to remove NUL.
      if (labels_.size() == max_labels || bytes_ > max_bytes || !is_valid_utf8(text) ||
          text.find('\0') != std::string_view::npos)
        return false;
      labels_.emplace(text);
    }
    return true;
  }

  std::set<std::string, std::less<>> labels_;
  size_t bytes_ = 0;
};

bool lies_in_range(const column& numbers, const column_facts& facts) {
  const auto is_inside = [&](int64_t number) { return number >= facts.least && number <= facts.greatest; };
  if (!facts.has_nulls && std::ranges::find(numbers.nulls(), 1) != numbers.nulls().end())
    return false;
  if (const kernels::extremes ends = kernels::find_extremes(numbers.integers());
      is_inside(ends.min) && is_inside(ends.max))
    return true;
  for (size_t row = 0; row < numbers.size(); ++row)
    if (!numbers.is_null(row) && !is_inside(numbers.integers()[row]))
      return false;
  return true;
}

} // namespace

void add_ranges(fact_map& facts, const parquet_file& file, bool is_first) {
  if (is_first)
    for (const shape& stored : file.columns())
      facts.try_emplace(stored.name);
  for (auto entry = facts.begin(); entry != facts.end();) {
    const shape* const stored = file.find_column(entry->first);
    entry = stored != nullptr && widen_range(entry->second, file, *stored) ? std::next(entry)
                                                                           : facts.erase(entry);
  }
}

std::optional<std::vector<std::string>> find_labels(const std::vector<input_file>& files,
                                                    const std::string& column_name) {
  label_finder finder;
  try {
    for (const input_file& source : files)
      if (source.is_remote() || (source.size_bytes > 0 && !finder.add(parquet_file{source}, column_name)))
        return std::nullopt;
  } catch (const damage&) {
    return std::nullopt; // The scan names the place.
  }
  return finder.labels();
}

fact_check::fact_check(const fact_map& facts, const field& read) {
  const auto found = facts.find(read.name);
  if (found != facts.end() &&
      (found->second.bounds(read.type) || (read.type == type_kind::text && !found->second.labels.empty())))
    facts_ = &found->second;
}

bool fact_check::passes(const column& values) {
  if (facts_ == nullptr || values.size() == 0)
    return true;
  if (values.physical_layout() == layout::integers)
    return lies_in_range(values, *facts_);
  if (!values.is_coded())
    return has_only_labels(values);
  if (values.dictionary() != passed_dictionary_ && !has_only_labels(*values.dictionary()))
    return has_only_labels(values);
  passed_dictionary_ = values.dictionary();
  return true;
}

bool fact_check::has_only_labels(const column& texts) const {
  for (size_t row = 0; row < texts.size(); ++row)
    if (!texts.is_null(row) &&
        !std::binary_search(facts_->labels.begin(), facts_->labels.end(), texts.text(row)))
      return false;
  return true;
}

} // namespace volley::parquet
