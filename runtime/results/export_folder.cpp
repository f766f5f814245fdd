#include "runtime/results/export_folder.hpp"

#include "runtime/base/error.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/formats/parquet/writer.hpp"
#include "runtime/results/result_envelope.hpp"

#include <filesystem>

namespace volley {
namespace {

namespace fs = std::filesystem;

class csv_writer final : public file_writer {
public:
  csv_writer(file output, const export_options& options) : output_{std::move(output)} {
    const result_options as_csv{.format = "csv",
                                .columns = options.columns,
                                .time_zone = options.time_zone,
                                .quotes_empty_text = true,
                                .escapes_formulas = options.escapes_formulas};
    text_.append(result_envelope{as_csv, {.names = true}}.opening());
    rows_ = make_result_writer(as_csv);
  }

  void append(const batch& rows) override {
    constexpr size_t least_write_bytes = size_t{256} << 10U;
    rows_->append(rows, text_);
    if (text_.size() >= least_write_bytes)
      flush();
  }

  void finish() override {
    flush();
    output_.sync();
  }

private:
  void flush() {
    output_.append(text_.span());
    text_.clear();
  }

  file output_;
  std::unique_ptr<result_writer> rows_;
  buffer<char> text_;
};

[[noreturn]] void refuse_filled(const std::string& path) {
  throw query_error{error_category::invalid_input, "[{}] already exists, and is not an empty folder.", path}
      .hint("Export to another folder.");
}

void create_folders(const std::string& path) {
  std::error_code failure;
  fs::create_directories(path, failure);
  if (failure)
    throw query_error{error_category::runtime_failure, "Cannot create [{}]: {}.", path, failure.message()};
}

fs::path allowed_folder(const std::string& path, const file_access& access) {
  if (access.export_root.empty() && !access.unrestricted)
    throw query_error{error_category::forbidden, "This server has no folder to export to."}.hint(
        "Start it with --export-root and a folder.");
  const fs::path root = access.export_root.empty() ? "/" : with_links_resolved(access.export_root);
  const fs::path named = access.export_root.empty() ? fs::path{path} : root / path;
  const fs::path resolved = (fs::path{with_links_resolved(named)} / "").parent_path();
  const fs::path below_root = resolved.lexically_relative(root);
  if (below_root.empty() || below_root == "." || *below_root.begin() == "..")
    throw query_error{error_category::forbidden, "Path [{}] does not lie below the export folder.", path}
        .hint("Give the name of a new folder, such as [orders].");
  return resolved;
}

} // namespace

export_destination resolve_export(const std::string& path, export_format format, const file_access& access,
                                  const std::string& attempt) {
  const fs::path folder = allowed_folder(path, access);
  std::error_code failure;
  if (fs::exists(folder, failure) && !(fs::is_directory(folder, failure) && fs::is_empty(folder, failure)))
    refuse_filled(path);
  return {.folder = folder, .staging = folder.parent_path() / (".export-" + attempt), .format = format};
}

void publish_export(const export_destination& destination, const std::vector<field>& columns) {
  std::error_code failure;
  if (!fs::exists(destination.staging, failure)) {
    export_writer only_columns{
        {.staging = destination.staging, .format = destination.format, .columns = columns}, 0};
    only_columns.open_file();
    only_columns.finish();
  }
  file::open_for_reading(destination.staging).sync();
  if (::rename(destination.staging.c_str(), destination.folder.c_str()) != 0) {
    if (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR)
      refuse_filled(destination.folder);
    throw_system_error("create", destination.folder);
  }
  discard_export(destination);
  file::open_for_reading(fs::path{destination.folder}.parent_path()).sync();
}

void discard_export(const export_destination& destination) {
  std::error_code ignored; // What stays is hidden, and harms no reader.
  fs::remove_all(fs::path{destination.staging}.parent_path(), ignored);
}

export_writer::export_writer(export_options options, uint32_t partition)
    : options_{std::move(options)}, partition_{partition} {}

export_writer::~export_writer() = default;

void export_writer::append(const batch& rows) {
  for (size_t first = 0; first < rows.rows;) {
    open_file();
    const size_t count =
        std::min<uint64_t>({rows.rows - first, options_.rows_per_file - rows_in_file_, batch_rows});
    file_->append(rows.slice(first, count));
    first += count;
    rows_in_file_ += count;
    if (rows_in_file_ == options_.rows_per_file)
      finish();
  }
}

void export_writer::finish() {
  if (file_)
    std::exchange(file_, nullptr)->finish();
  rows_in_file_ = 0;
}

void export_writer::open_file() {
  if (file_)
    return;
  create_folders(options_.staging);
  const bool is_csv = options_.format == export_format::csv;
  file output = file::create(fmt::format("{}/part-{:04}-{:06}.{}", options_.staging, partition_,
                                         files_started_++, is_csv ? "csv" : "parquet"));
  file_ = is_csv ? std::make_unique<csv_writer>(std::move(output), options_)
                 : parquet::make_writer(std::move(output), options_.columns,
                                        time_zone::named(options_.time_zone));
}

} // namespace volley
