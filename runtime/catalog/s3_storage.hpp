#pragma once

#include "runtime/catalog/deep_storage.hpp"

namespace volley {

inline constexpr std::string_view s3_scheme = "s3://";

/// Each process takes a folder of its own under `cache_root`, and finds there what an earlier one left.
std::shared_ptr<deep_storage> open_s3_storage(const storage_options& options, const std::string& cache_root);

} // namespace volley
