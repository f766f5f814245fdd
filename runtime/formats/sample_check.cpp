#include "runtime/formats/sample_check.hpp"

#include "runtime/formats/inference_cache.hpp"
#include "runtime/formats/parallel_pass.hpp"

#include <atomic>

namespace volley {
namespace {

[[noreturn]] void refuse_sample() {
  throw query_error{error_category::runtime_failure,
                    "The files do not fit the columns that their first rows have."}
      .fault(sample_misfit_fault);
}

bool scan_fits_sample(const external_input& input, const std::vector<field>& columns, uint64_t total_bytes) {
  // Bad rows are for the query itself to report.
  const auto scan = open_scan(input, columns, {.max_parse_exceptions = -1});
  std::atomic<bool> fits = true;
  run_on_threads(total_bytes, [&] {
    try {
      for (const auto reader = scan->make_reader(); fits && reader->next();) {
      }
    } catch (const query_error&) {
      fits = false;
    }
    return 0;
  });
  return fits;
}

} // namespace

bool sample_holds(const external_input& input, const std::vector<field>& columns) {
  static inference_cache<bool> cache;
  std::string fingerprint = fingerprint_of(input, columns);
  if (const std::optional<bool> known = cache.find(fingerprint))
    return *known;
  const bool holds = scan_fits_sample(input, columns, listed_source::parse(input.input_source).total_bytes());
  cache.add(std::move(fingerprint), holds);
  return holds;
}

sample_check::sample_check(const input_format& format, std::span<const field> columns) : format_{format} {
  for (const field& read : columns) {
    checked_column& checked = columns_.emplace_back();
    if (const auto sampled = format.sampled_kinds.find(read.name); sampled != format.sampled_kinds.end()) {
      checked.evidence.add(sampled->second);
      checked.sampled_type = checked.evidence.type(format.spelling);
      checked.is_open = checked.sampled_type != type_kind::json;
    }
  }
}

void sample_check::check_name(std::string_view name) const {
  if (!format_.sampled_kinds.empty() && !format_.sampled_kinds.contains(name))
    refuse_sample();
}

void sample_check::check_types() const {
  for (const auto& [evidence, sampled_type, is_open] : columns_)
    if (is_open && (evidence.depends_on_notation() || evidence.type(format_.spelling) != sampled_type))
      refuse_sample();
}

} // namespace volley
