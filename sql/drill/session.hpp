#pragma once

#include "sql/binder/listed_tables.hpp"
#include "sql/binder/query_binder.hpp"

namespace volley::drill {

/// The release of Drill whose behaviour clients should expect. Some compare it as text.
inline constexpr const char* version = "1.22.0-volley";

/// What Drill's SQL has around its queries: schemas, options, and the statements that list things.
class session {
public:
  /// Checks the options in `context`, and has `queries` find its tables here.
  session(const syntax::statement& written, const query_context& context,
          const planning_environment& environment, binding::query_binder& queries);
  session(const session&) = delete;
  session& operator=(const session&) = delete;

  /// The answer to a statement that only lists or acknowledges; nothing for any other.
  std::optional<binding::listed_table> answer();

  /// Some files, as the statement named them.
  struct file_read {
    std::string schema;
    std::string path;
    query_context options;
    external_input input;
  };
  /// Null if they were not named as a table.
  const file_read* find_read(const external_input& input) const;

private:
  std::optional<binding::relation> find_table(const syntax::source& written);
  binding::relation read_file_table(const syntax::source& written, const std::string& folder);
  binding::listed_table list_tables(const std::string& schema) const;
  binding::listed_table list_options() const;
  void check_schema(const std::string& schema) const;

  const syntax::statement& written_;
  const planning_environment& environment_;
  binding::query_binder& queries_;
  std::vector<file_read> reads_;
  std::string default_schema_;
  bool reads_all_as_text_ = false;
  bool reads_numbers_as_reals_ = false;
};

/// The answer to DESCRIBE.
binding::listed_table describe(const std::vector<field>& columns);
/// The answer to EXPLAIN, for a plan in JSON.
binding::listed_table explanation(const std::string& plan_json);

/// A type as the `metadata` of a result names it: `FLOAT8`, `MAP`. A list has the name of its elements.
std::string metadata_name(const data_type& type);

} // namespace volley::drill
