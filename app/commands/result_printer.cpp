#include "app/commands/result_printer.hpp"

#include "app/terminal/console.hpp"
#include "app/terminal/display_text.hpp"
#include "app/terminal/table_layout.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"

#include <algorithm>

namespace volley {
namespace {

/// Passes a body on, less the blank line with which the API proves it whole. Here the exit code does that.
class plain_printer final : public result_printer {
public:
  explicit plain_printer(sql_call call) : call_{std::move(call)} {}

  sql_call call_for(std::string sql) const override {
    sql_call call = call_;
    call.request.text = std::move(sql);
    return call;
  }

  void print(std::string_view text) override {
    const size_t content_bytes = text.find_last_not_of('\n') + 1;
    if (content_bytes > 0) {
      write_output(std::string(std::exchange(held_newlines_, 0), '\n'));
      write_output(text.substr(0, content_bytes));
      has_content_ = true;
    }
    held_newlines_ += text.size() - content_bytes;
  }

  void finish() override { write_output(has_content_ ? "\n" : ""); }

private:
  sql_call call_;
  size_t held_newlines_ = 0;
  bool has_content_ = false;
};

/// Reals are spelled as people read them: `12500000.0`, where the API has `1.25E7`.
std::string cell_text(const json& cell) {
  if (cell.is_real()) {
    const std::string digits = fmt::format("{}", cell.real());
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }
  if (cell.is_null())
    return "NULL";
  return cell.is_text() ? cell.text() : cell.to_string();
}

bool is_number_type(std::string_view sql_type) {
  const auto names = {"BIGINT", "INTEGER", "DOUBLE", "FLOAT", "REAL", "DECIMAL"};
  return std::find(names.begin(), names.end(), sql_type) != names.end();
}

class table_printer final : public result_printer {
public:
  sql_call call_for(std::string sql) const override {
    return {.request = {.text = std::move(sql), .result_format = "arrayLines"},
            .headers = {.names = true, .sql_types = true}};
  }

  void print(std::string_view text) override {
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
      line_ += text.substr(0, end);
      if (!line_.empty())
        take(std::exchange(line_, {}));
    }
    line_ += text;
  }

  void finish() override {
    if (layout_)
      write_output(fmt::format("{}({})\n", layout_->finish(), counted(rows_, "row")));
  }

private:
  /// First come the names, then the types, then the rows.
  void take(const std::string& line) {
    const json row = json::parse(line, "A row of the result");
    std::vector<std::string> cells(row.elements().size());
    std::ranges::transform(row.elements(), cells.begin(), cell_text);
    if (layout_) {
      restore_decimals(line, cells);
      ++rows_;
      write_output(layout_->add(std::move(cells)));
    } else if (headings_.empty()) {
      for (std::string& name : cells)
        headings_.push_back({std::move(name)});
    } else {
      for (size_t index = 0; index < headings_.size(); ++index) {
        headings_[index].is_right_aligned = is_number_type(cells.at(index));
        if (cells[index] == "DECIMAL")
          decimal_columns_.push_back(index);
      }
      layout_.emplace(headings_, output_width());
    }
  }

  /// As doubles they have lost digits, and their scale.
  void restore_decimals(std::string_view line, std::vector<std::string>& cells) const {
    if (decimal_columns_.empty())
      return;
    const std::vector<std::string> spellings = compact_json_elements(line);
    for (const size_t index : decimal_columns_)
      if (spellings.at(index) != "null")
        cells[index] = spellings[index];
  }

  std::string line_;
  std::vector<table_layout::heading> headings_;
  std::vector<size_t> decimal_columns_;
  std::optional<table_layout> layout_;
  uint64_t rows_ = 0;
};

} // namespace

const std::vector<std::string>& output_formats() {
  static const std::vector<std::string> formats{"table", "csv", "json", "jsonl"};
  return formats;
}

std::unique_ptr<result_printer> make_result_printer(std::string_view output_format) {
  if (output_format == "table")
    return std::make_unique<table_printer>();
  if (output_format == "csv")
    return std::make_unique<plain_printer>(
        sql_call{.request = {.result_format = "csv"}, .headers = {.names = true}});
  return std::make_unique<plain_printer>(
      sql_call{.request = {.context = {{"sqlStringifyArrays", "false"}},
                           .result_format = output_format == "json" ? "object" : "objectLines"}});
}

} // namespace volley
