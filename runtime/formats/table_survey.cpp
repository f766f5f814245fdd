#include "runtime/formats/table_survey.hpp"

#include "runtime/formats/delimited_text.hpp"
#include "runtime/text/text_limits.hpp"

#include <set>

namespace volley {
namespace {

constexpr size_t max_inferred_columns = 2000;

} // namespace

type_evidence& table_survey::column(const std::string& name, const text_block& block, size_t position) {
  return column_at(name, {block.file, block.offset, position});
}

type_evidence& table_survey::column_at(const std::string& name, const place& seen) {
  entry& found = entries_.try_emplace(name, entry{.first_seen = seen}).first->second;
  if (entries_.size() > max_inferred_columns)
    throw unreadable_input(std::get<0>(seen)->path, "",
                           fmt::format("It has more than {} columns.", max_inferred_columns))
        .hint("Name the ones that you need with EXTERN and EXTEND.");
  found.first_seen = std::min(found.first_seen, seen);
  return found.evidence;
}

void table_survey::merge(const table_survey& other) {
  for (const auto& [name, found] : other.entries_)
    column_at(name, found.first_seen).merge(found.evidence);
  headers_.insert(other.headers_.begin(), other.headers_.end());
  rows_ += other.rows_;
}

void table_survey::check_headers() const {
  std::set<std::string_view> known;
  for (const auto& [source, header] : headers_) {
    const std::vector<std::string>& names = header->column_names;
    if (names ==
        distinct_names(std::vector<std::string>(names.size()))) // Its header is blank, or it has none.
      continue;
    if (!known.empty() &&
        std::ranges::none_of(names, [&](std::string_view name) { return known.contains(name); }))
      throw unreadable_input(
          source->path, "the header",
          fmt::format("It starts with [{}], and shares no column with the files before it.",
                      quotable_part(names.front())))
          .hint("The files of a table need the same delimiter, and each its header.");
    known.insert(names.begin(), names.end());
  }
}

surveyed_columns table_survey::columns() const {
  std::multimap<place, std::pair<std::string, type_evidence>> by_place;
  for (const auto& [name, found] : entries_)
    by_place.emplace(found.first_seen, std::pair{name, found.evidence});
  surveyed_columns ordered;
  for (auto& [seen, named] : by_place)
    ordered.push_back(std::move(named));
  return ordered;
}

} // namespace volley
