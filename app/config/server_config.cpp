#include "app/config/server_config.hpp"

#include "app/config/properties.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/suggestion.hpp"
#include "runtime/catalog/s3_client.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/period.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace volley {
namespace {

constexpr std::string_view dart_prefix = "druid.msq.dart.";
constexpr std::string_view dart_context_prefix = "druid.msq.dart.query.context.";
constexpr std::string_view general_context_prefix = "druid.query.default.context.";
constexpr std::string_view own_prefix = "volley.";
constexpr std::string_view lane_prefix = "druid.query.scheduler.laning.lanes.";
constexpr uint32_t max_count = 1'000'000;
constexpr std::chrono::milliseconds least_peer_timeout{100};

[[noreturn]] void refuse(const property& entry, std::string_view expected) {
  throw query_error{error_category::invalid_input, "[{}] must be {}, not [{}].", entry.key, expected,
                    entry.value};
}

bool boolean_of(const property& entry) {
  const std::string word = lower_case(entry.value);
  if (word != "true" && word != "false")
    refuse(entry, "true or false");
  return word == "true";
}

int64_t integer_of(const property& entry, int64_t least, int64_t most = max_count) {
  const std::optional<int64_t> number = parse_integer(entry.value);
  if (!number || *number < least || *number > most)
    refuse(entry, fmt::format("a whole number from {} to {}", least, most));
  return *number;
}

double fraction_of(const property& entry) {
  const double number = parse_real(entry.value).value_or(0);
  if (!(number > 0 && number <= 1))
    refuse(entry, "a number above 0 and at most 1");
  return number;
}

std::chrono::milliseconds duration_of(const property& entry) {
  const std::optional<period> length = period::parse(entry.value);
  const int64_t millis = length ? length->fixed_millis({}).value_or(-1) : -1;
  if (millis < 0)
    refuse(entry, "an ISO 8601 period of weeks or less, such as PT10M");
  return std::chrono::milliseconds{millis};
}

struct known_property {
  std::string_view key;
  void (*apply)(const property& entry, server_config& config);
};

constexpr auto known_properties = std::to_array<known_property>({
    {"druid.msq.dart.enabled",
     [](const property& entry, server_config& config) { config.engine.dart.enabled = boolean_of(entry); }},
    {"druid.msq.dart.controller.concurrentQueries",
     [](const property& entry, server_config& config) {
       config.engine.dart.controller_concurrent_queries = integer_of(entry, 1);
     }},
    {"druid.msq.dart.controller.maxRetainedReportCount",
     [](const property& entry, server_config& config) {
       config.engine.dart.max_retained_reports = integer_of(entry, 0);
     }},
    {"druid.msq.dart.controller.maxRetainedReportDuration",
     [](const property& entry, server_config& config) {
       config.engine.dart.max_retained_report_age = duration_of(entry);
     }},
    {"druid.msq.dart.controller.heapFraction", // Controllers hold no rows, so they need no share.
     [](const property& entry, server_config& config) {
       fraction_of(entry);
       config.ignored_keys.push_back(entry.key);
     }},
    {"druid.msq.dart.controller.maxQueryReportSize",
     [](const property& entry, server_config& config) {
       config.engine.dart.max_report_bytes = integer_of(entry, 1, INT64_MAX);
     }},
    {"druid.msq.dart.worker.concurrentQueries",
     [](const property& entry, server_config& config) {
       config.engine.dart.worker_concurrent_queries.reset();
       if (entry.value != "-1")
         config.engine.dart.worker_concurrent_queries = integer_of(entry, 1);
     }},
    {"druid.msq.dart.worker.heapFraction",
     [](const property& entry, server_config& config) {
       config.engine.dart.worker_heap_fraction = fraction_of(entry);
     }},
    {"druid.processing.numThreads",
     [](const property& entry, server_config& config) {
       config.engine.threads = integer_of(entry, 1, max_threads);
     }},
    {"druid.plaintextPort",
     [](const property& entry, server_config& config) {
       config.listen.port = integer_of(entry, 0, UINT16_MAX);
     }},
    {"druid.export.storage.baseDir",
     [](const property& entry, server_config& config) { config.engine.files.export_root = entry.value; }},
    {"druid.server.http.maxIdleTime",
     [](const property& entry, server_config& config) {
       config.listen.limits.idle_time = duration_of(entry);
       if (config.listen.limits.idle_time.count() == 0)
         refuse(entry, "longer than zero");
     }},
    {"volley.maxConnections",
     [](const property& entry, server_config& config) { config.listen.limits.connections = integer_of(entry, 1); }},
    {"volley.maxRequestSize",
     [](const property& entry, server_config& config) { config.listen.limits.body_bytes = parse_byte_size(entry.value); }},
    {"volley.maxUploadSize",
     [](const property& entry, server_config& config) { config.listen.limits.upload_bytes = parse_byte_size(entry.value); }},
    {"volley.maxQueuedQueries",
     [](const property& entry, server_config& config) {
       config.engine.max_queued_queries = integer_of(entry, 0);
     }},
    {"volley.concurrentIngestions",
     [](const property& entry, server_config& config) {
       config.engine.concurrent_ingestions = integer_of(entry, 1);
     }},
    {"volley.stallLimit",
     [](const property& entry, server_config& config) { config.engine.stall_limit = duration_of(entry); }},
    {"volley.drainLimit",
     [](const property& entry, server_config& config) { config.drain_limit = duration_of(entry); }},
    {"volley.peerTimeout",
     [](const property& entry, server_config& config) {
       config.engine.cluster.peer_timeout = duration_of(entry);
       if (config.engine.cluster.peer_timeout < least_peer_timeout)
         refuse(entry, "at least PT0.1S");
     }},
    {"volley.spillLimit",
     [](const property& entry, server_config& config) {
       config.engine.spill_limit_bytes = parse_byte_size(entry.value);
     }},
    {"volley.resultCacheSize",
     [](const property& entry, server_config& config) {
       config.engine.result_cache_bytes = entry.value == "0" ? 0 : parse_byte_size(entry.value);
     }},
    {"volley.segmentCacheSize",
     [](const property& entry, server_config& config) {
       config.engine.storage.cache_bytes = parse_byte_size(entry.value);
     }},
    {"volley.leaseDuration",
     [](const property& entry, server_config& config) {
       config.engine.storage.lease_millis = duration_of(entry).count();
       if (duration_of(entry) < std::chrono::seconds{1})
         refuse(entry, "at least PT1S");
     }},
    {"volley.erasureGrace",
     [](const property& entry,
        server_config& config) { config.engine.storage.erasure_grace_millis = duration_of(entry).count(); }},
});

void set_default(const property& entry, std::string_view prefix, query_context& context) {
  const std::string name = entry.key.substr(prefix.size());
  if (name.empty())
    throw query_error{error_category::invalid_input, "[{}] lacks the name of a context key.", entry.key};
  read_settings({{name, entry.value}});
  context[name] = entry.value;
}

[[noreturn]] void refuse_unknown(const property& entry, std::string_view prefix) {
  std::vector<std::string> names;
  for (const known_property& known : known_properties)
    if (known.key.starts_with(prefix))
      names.emplace_back(known.key.substr(prefix.size()));
  query_error error{error_category::invalid_input, "There is no property [{}].", entry.key};
  if (const auto meant = closest_name(entry.key.substr(prefix.size()), names))
    throw error.hint("Did you mean [{}{}]?", prefix, *meant);
  throw error.hint("A default for a context key is written [{}KEY].", dart_context_prefix);
}

void apply(const property& entry, server_config& config, query_context& general_context) {
  const auto known =
      std::find_if(known_properties.begin(), known_properties.end(),
                   [&](const known_property& candidate) { return candidate.key == entry.key; });
  if (known != known_properties.end())
    known->apply(entry, config);
  else if (entry.key.starts_with(dart_context_prefix))
    set_default(entry, dart_context_prefix, config.engine.dart.default_context);
  else if (entry.key.starts_with(general_context_prefix))
    set_default(entry, general_context_prefix, general_context);
  else if (entry.key.starts_with(dart_prefix))
    refuse_unknown(entry, dart_prefix);
  else if (entry.key.starts_with(own_prefix))
    refuse_unknown(entry, own_prefix);
  else if (entry.key.starts_with(lane_prefix))
    config.engine.lane_percent[entry.key.substr(lane_prefix.size())] = integer_of(entry, 1, 100);
  else
    config.ignored_keys.push_back(entry.key);
}

} // namespace

void apply_properties(std::string_view text, std::string_view file_name, server_config& config) {
  query_context general_context;
  for (const property& entry : parse_properties(text)) {
    try {
      apply(entry, config, general_context);
    } catch (const query_error& error) {
      throw query_error{error_category::invalid_input, "{}, line {}: {}", file_name, entry.line,
                        error.message()}
          .hint("{}", error.hint_text());
    }
  }
  config.engine.dart.default_context.merge(general_context); // Dart's own defaults stay.
}

void apply_environment(storage_options& storage) {
  storage.s3 = s3_options_from_environment();
}

uint64_t parse_byte_size(std::string_view text) {
  constexpr std::string_view units = "kmgt";
  constexpr double largest = 0x1p60;
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string suffix = lower_case(text.substr(digits));
  double bytes = parse_real(text.substr(0, digits)).value_or(0);
  if (const size_t unit = suffix.empty() ? std::string_view::npos : units.find(suffix.front());
      unit != std::string_view::npos) {
    bytes *= static_cast<double>(uint64_t{1} << (10 * (unit + 1)));
    suffix.erase(0, suffix.substr(1).starts_with('i') ? 2 : 1);
  }
  if (bytes < 1 || bytes > largest || !(suffix.empty() || suffix == "b"))
    throw query_error{error_category::invalid_input, "[{}] is not a size.", text}.hint(
        "Write one as 512M or 4G.");
  return static_cast<uint64_t>(bytes);
}

} // namespace volley
