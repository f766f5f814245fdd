#include "runtime/formats/sample_check.hpp"

#include "runtime/formats/external_input.hpp"

namespace volley {
namespace {

[[noreturn]] void refuse_sample() {
  throw query_error{error_category::runtime_failure,
                    "The files do not fit the columns that their first rows have."}
      .fault(sample_misfit_fault);
}

} // namespace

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
