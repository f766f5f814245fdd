#include "runtime/formats/inference_cache.hpp"

#include "runtime/json/json.hpp"

#include <sys/stat.h>

#include <ctime>

namespace volley {

std::string fingerprint_of(const listed_source& source, const input_format& format) {
  constexpr std::time_t settling_seconds = 2;
  if (source.files.front().inline_data)
    return {};
  std::string fingerprint = source.to_json() + format.to_json();
  for (const input_file& file : source.files) {
    struct stat status = {};
    if (file.is_remote() || ::stat(file.path.c_str(), &status) != 0 ||
        status.st_ctim.tv_sec + settling_seconds > std::time(nullptr))
      return {};
    fingerprint += fmt::format("\n{} {} {}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return fingerprint;
}

std::string fingerprint_of(const external_input& input, const std::vector<field>& columns) {
  std::string fingerprint =
      fingerprint_of(listed_source::parse(input.input_source), input_format::parse(input.input_format));
  for (const field& each : columns)
    fingerprint += fingerprint.empty() ? "" : json_quoted(each.name);
  return fingerprint;
}

} // namespace volley
