#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/expressions/expression.hpp"

#include <memory>
#include <optional>
#include <string>

/// Reads files and inline data, described by Druid's `inputSource` and `inputFormat` JSON.
namespace volley {

/// Which files a query may read.
struct file_access {
  bool unrestricted = false; ///< For embedded commands, which read whatever their user can.
  std::vector<std::string> read_roots;
  /// The server's own, which a read root above it does not open. Only an upload in it can be read, by its
  /// path.
  std::string data_folder;
  std::string export_root; ///< The folder under which results may be written; empty if there is none.
  /// If given, the columns of large text files may be inferred from their first rows, which sets it to true.
  /// See `is_sampled`.
  bool* took_sample = nullptr;
};

/// A checked description of some input, complete enough for any worker to read it.
struct external_input {
  std::string input_source;
  std::string input_format;
  uint64_t total_bytes = 0;
  double estimated_rows = 0;
};

/// Checks both descriptions, lists the files, and refuses any that `access` does not allow.
external_input resolve_input(std::string_view input_source, std::string_view input_format,
                             const file_access& access);

struct inferred_table {
  external_input input;
  std::vector<field> columns;
  /// `dir0`, `dir1`...: the folders between the one that was named and each file. `*` includes them.
  std::vector<field> folder_columns;
  /// `filename`, `suffix`, `filepath` and `fqn`, which a query gets only by naming them.
  std::vector<field> file_columns;
  /// For the user: why columns that look like numbers or times are text.
  std::vector<std::string> notes;
};

/// What a user says of some text files. Whatever is left unset is detected.
struct format_hints {
  std::string encoding;
  std::string delimiter;
  std::optional<bool> has_header;
  std::optional<size_t> skipped_lines;
  std::string decimal_mark; ///< `.` or `,`.
  std::string date_order;   ///< `dmy` or `mdy`.
};

/// Finds the format, the header and the types of files that are named without them. If `list_delimiter` is
/// not empty, delimited fields that hold it make multi-value columns.
inferred_table infer_table(std::span<const std::string> paths, const file_access& access,
                           std::string_view list_delimiter = {}, const format_hints& hints = {});

/// The same, where `format_for` gives the `inputFormat` for the path of the first file.
inferred_table infer_table_as(std::span<const std::string> paths, const file_access& access,
                              const std::function<std::string(std::string_view path)>& format_for);

/// Finds the columns and types of an input whose format is known.
inferred_table infer_columns(const external_input& input);

/// Whether the columns of an input come from a sample. A scan of it fails with the `sample_misfit_fault` at
/// the first row that would have changed them; then infer them again from every row, and start over.
bool is_sampled(std::string_view input_format);
inline constexpr const char* sample_misfit_fault = "SampleMisfit";

/// The type in which a column declared as `declared` is read: VARCHAR is multi-value where the format can
/// hold lists. With the column's `name`, a format that has a schema can rule that out.
data_type type_as_read(const external_input& input, const data_type& declared, std::string_view name = {});

struct read_options {
  bool remove_null_bytes = false;
  int64_t max_parse_exceptions = 0; ///< Bad rows to skip before failing; -1 for any number.
  uint32_t worker_index = 0;        ///< Each worker reads its own share.
  uint32_t worker_count = 1;
  size_t block_bytes = size_t{512} << 10U; ///< How much text a reader takes at once; alike on all workers.
  /// Conditions on the columns, by position. Files and row groups where one cannot be true are not read; the
  /// caller still filters the rest.
  std::vector<expression> filters;
};

class external_reader {
public:
  virtual ~external_reader() = default;

  /// About `batch_rows` rows, possibly none, or nothing at the end. A bad row is an error that names its
  /// file, line and column.
  virtual std::optional<batch> next() = 0;
};

/// One pass over an input. Its readers may run on different threads, and together give each row once.
class external_scan {
public:
  virtual ~external_scan() = default;

  /// Thread-safe. The scan must outlive the reader.
  virtual std::unique_ptr<external_reader> make_reader() = 0;
};

/// Fields are picked by name and converted to the given types. Cheap: readers open the files.
std::unique_ptr<external_scan> open_scan(const external_input& input, std::vector<field> columns,
                                         const read_options& options);

} // namespace volley
