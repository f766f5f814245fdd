#pragma once

#include "runtime/formats/external_input.hpp"

/// An export fills a hidden folder beside its destination, which then takes the destination's name. So
/// readers find all of its files or none, and of two exports to one place only the first succeeds.
namespace volley {

enum class export_format : uint8_t { csv, parquet };

struct export_destination {
  std::string folder;  ///< Absolute, with its links resolved.
  std::string staging; ///< Where the files are written.
  export_format format = export_format::csv;
};

/// Refuses a path that `access` does not allow, or that holds anything. `attempt` is a relative path of two
/// steps: the first is the task's own, and the second that of one attempt at it.
export_destination resolve_export(const std::string& path, export_format format, const file_access& access,
                                  const std::string& attempt);

/// An export without rows gets one file, which holds only the `columns`.
void publish_export(const export_destination& destination, const std::vector<field>& columns);

/// Erases what any attempt left behind.
void discard_export(const export_destination& destination);

struct export_options {
  std::string staging;
  export_format format = export_format::csv;
  std::vector<field> columns;
  std::string time_zone = "UTC";
  uint64_t rows_per_file = UINT64_MAX;
  bool escapes_formulas = false;
};

class file_writer;

/// Writes one partition's rows. The names of its files sort in the order of the rows.
class export_writer {
public:
  export_writer(export_options options, uint32_t partition);
  ~export_writer();

  void append(const batch& rows);
  void finish();

  /// Starts a file, unless one is open.
  void open_file();

private:
  export_options options_;
  uint32_t partition_;
  std::unique_ptr<file_writer> file_;
  uint64_t rows_in_file_ = 0;
  uint64_t files_started_ = 0;
};

} // namespace volley
