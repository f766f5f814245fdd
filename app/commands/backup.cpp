#include "runtime/upkeep/backup.hpp"
#include "app/commands/commands.hpp"
#include "app/terminal/console.hpp"

#include <filesystem>

namespace volley {
namespace {

std::shared_ptr<catalog> open_existing(const std::string& folder, const storage_options& storage) {
  if (storage.catalog.empty() &&
      !(std::filesystem::exists(folder) && catalog_location{data_folder{folder}}.exists()))
    throw query_error{error_category::not_found, "There is no catalog in [{}].", folder};
  return open_catalog(storage, data_folder{folder});
}

exit_code report(const copy_totals& copied) {
  write_message(fmt::format("Copied {} tables: {} segments, {} bytes.\n", copied.tables, copied.segments,
                            copied.bytes));
  return exit_code::success;
}

} // namespace

exit_code run_backup(const engine_options& source, const std::string& backup_folder) {
  const auto tables = open_existing(source.data_folder, source.storage);
  return report(copy_catalog(*tables, *open_catalog({}, data_folder{backup_folder})));
}

exit_code run_restore(const std::string& backup_folder, const engine_options& target) {
  const auto backup = open_existing(backup_folder, {});
  return report(copy_catalog(*backup, *open_catalog(target.storage, data_folder{target.data_folder})));
}

} // namespace volley
