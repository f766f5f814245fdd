#include "app/log/log.hpp"

#include "app/terminal/display_text.hpp"
#include "runtime/text/secrets.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace volley {
namespace {

void log_at(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger = [] {
    spdlog::logger made{"volley", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  logger.log(level, spdlog::string_view_t{visible_text(without_secrets(message))});
}

} // namespace

void log_info(std::string_view message) {
  log_at(spdlog::level::info, message);
}

void log_warning(std::string_view message) {
  log_at(spdlog::level::warn, message);
}

} // namespace volley
