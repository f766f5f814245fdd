#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/formats/input_description.hpp"

/// What footers and dictionaries tell of a column before it is read. Plans rest on it, so scans check it.
namespace volley::parquet {

class parquet_file;

/// Widens the ranges of the files before this one, and drops those that it does not have.
void add_ranges(fact_map& facts, const parquet_file& file, bool is_first);

/// All the values of a text column in order, if they are few and every page takes them from a dictionary.
std::optional<std::vector<std::string>> find_labels(const std::vector<input_file>& files,
                                                    const std::string& column_name);

/// Checks one column. Each thread has its own.
class fact_check {
public:
  /// `facts` must outlive it.
  fact_check(const fact_map& facts, const field& read);

  bool passes(const column& values);

private:
  bool has_only_labels(const column& texts) const;

  const column_facts* facts_ = nullptr;
  std::shared_ptr<const column> passed_dictionary_;
};

} // namespace volley::parquet
