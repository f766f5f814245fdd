#pragma once

#include "runtime/catalog/data_folder.hpp"
#include "runtime/catalog/database.hpp"

namespace volley {

/// A data folder's SQLite file, or a PostgreSQL database.
class catalog_location {
public:
  /// `address` is empty for SQLite.
  explicit catalog_location(data_folder folder, std::string address = {});

  const data_folder& folder() const { return folder_; }
  bool is_remote() const { return !address_.empty(); }

  /// The file is made only when something is first written, so that queries over files leave none behind.
  bool exists() const;
  /// Creates the catalog's tables if there are none. Refuses a newer format.
  std::unique_ptr<database> connect() const;

private:
  data_folder folder_;
  std::string address_;
};

} // namespace volley
