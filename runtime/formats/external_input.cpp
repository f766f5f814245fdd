#include "runtime/formats/external_input.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/calls.hpp"
#include "runtime/formats/field_conversion.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/formats/format_detection.hpp"
#include "runtime/formats/parquet/scan.hpp"
#include "runtime/formats/parquet/table_schema.hpp"
#include "runtime/formats/path_columns.hpp"
#include "runtime/formats/text_scan.hpp"

#include <unordered_set>

namespace volley {
namespace {

void check_readable(const data_type& type) {
  if (!is_readable_from_text(type))
    throw query_error{error_category::invalid_input, "Type [{}] cannot be read from a file.", type.sql_name()}
        .hint("Read the column as VARCHAR, and convert it in the query.");
}

bool holds(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// Sets the columns that come from a file's path beside those that its format reads.
class file_scan final : public external_scan {
public:
  file_scan(listed_source source, input_format format, std::vector<field> columns, read_options options)
      : columns_{std::move(columns)} {
    std::vector<field> stored;
    for (const field& each : columns_) {
      stored_positions_.push_back(holds(source.path_columns, each.name) ? from_path : stored.size());
      if (stored_positions_.back() != from_path)
        stored.push_back(each);
      else if (each.type.kind() != type_kind::text)
        throw query_error{error_category::invalid_input, "Column [{}] must be a VARCHAR.", each.name};
    }
    const std::vector<expression> filters = std::exchange(options.filters, {});
    for (const expression& filter : filters) {
      const std::vector<column_id> ids = filter.column_ids();
      const auto is_from_path = [&](column_id id) { return stored_positions_[id] == from_path; };
      if (std::ranges::none_of(ids, is_from_path))
        options.filters.push_back(on_stored_columns(filter));
      else if (std::ranges::all_of(ids, is_from_path))
        std::erase_if(source.files, [&](const input_file& file) { return rejects(filter, file); });
    }
    stored_ =
        format.kind == format_kind::parquet
            ? parquet::open_scan(std::move(source.files), std::move(stored), std::move(format.facts), options)
            : open_text_scan(std::move(source.files), std::move(format), std::move(stored), options);
  }

  std::unique_ptr<external_reader> make_reader() override { return std::make_unique<reader>(*this); }

private:
  static constexpr size_t from_path = SIZE_MAX;

  class reader final : public external_reader {
  public:
    explicit reader(const file_scan& scan) : scan_{scan}, stored_{scan.stored_->make_reader()} {}

    std::optional<batch> next() override {
      std::optional<file_rows> found = stored_->next();
      return found ? std::optional{scan_.with_all_columns(*found)} : std::nullopt;
    }

  private:
    const file_scan& scan_;
    std::unique_ptr<format_reader> stored_;
  };

  static value path_value(const field& wanted, const input_file& file) {
    value part = path_column_value(wanted.name, file);
    return wanted.type.is_multi_value() && !part.is_null() ? value{value::list{part}} : part;
  }

  batch with_all_columns(file_rows& found) const {
    batch all{.rows = found.rows.rows};
    all.columns.reserve(columns_.size());
    for (size_t index = 0; index < columns_.size(); ++index) {
      const field& wanted = columns_[index];
      if (found.file == nullptr)
        all.columns.push_back(make_column(wanted.type, {}));
      else if (stored_positions_[index] == from_path)
        all.columns.push_back(repeat_value(wanted.type, path_value(wanted, *found.file), all.rows));
      else
        all.columns.push_back(std::move(found.rows.columns[stored_positions_[index]]));
    }
    return all;
  }

  expression on_stored_columns(const expression& filter) const {
    return filter.replace_columns([&](const expression& read) {
      return expression::column(static_cast<column_id>(stored_positions_[read.id()]), read.type());
    });
  }

  bool rejects(const expression& filter, const input_file& file) const {
    const expression verdict = fold_constants(filter.replace_columns([&](const expression& read) {
      return expression::literal(path_value(columns_[read.id()], file), read.type());
    }));
    return verdict.is_literal() && verdict.constant() != value{1};
  }

  std::vector<field> columns_;
  std::vector<size_t> stored_positions_;
  std::unique_ptr<format_scan> stored_;
};

} // namespace

external_input resolve_input(std::string_view input_source, std::string_view input_format,
                             const file_access& access) {
  auto format = input_format::parse(input_format);
  const listed_source source = list_source(input_source, access);
  external_input input{.input_source = source.to_json(), .total_bytes = source.total_bytes()};
  if (format.kind == format_kind::parquet) {
    parquet::table_schema schema = parquet::read_table_schema(source.files);
    input.estimated_rows = static_cast<double>(schema.rows);
    format.list_columns = std::move(schema.list_columns);
    format.facts = std::move(schema.facts);
  } else {
    input.estimated_rows = estimate_rows(source, format);
  }
  input.input_format = format.to_json();
  return input;
}

bool is_sampled(std::string_view input_format) {
  return !input_format::parse(input_format).sampled_kinds.empty();
}

data_type type_as_read(const external_input& input, const data_type& declared, std::string_view name) {
  const auto format = input_format::parse(input.input_format);
  check_readable(declared);
  const bool may_be_list = format.kind == format_kind::json || !format.list_delimiter.empty() ||
                           (name.empty() ? !format.list_columns.empty() : holds(format.list_columns, name));
  return declared == type_kind::text && may_be_list ? data_type::multi_value() : declared;
}

std::unique_ptr<external_scan> open_scan(const external_input& input, std::vector<field> columns,
                                         const read_options& options) {
  std::unordered_set<std::string_view> names;
  for (const field& each : columns) {
    check_readable(each.type);
    if (!names.insert(each.name).second)
      throw query_error{error_category::invalid_input, "Input column [{}] is named twice.", each.name};
  }
  return std::make_unique<file_scan>(listed_source::parse(input.input_source),
                                     input_format::parse(input.input_format), std::move(columns), options);
}

} // namespace volley
