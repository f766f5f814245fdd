#pragma once

#include <optional>
#include <string>
#include <vector>

namespace volley {

/// Lays rows out in aligned columns, a page at a time, so that a result of any size needs little memory.
/// The first page sets the widths, and later ones only widen them.
class table_layout {
public:
  struct heading {
    std::string name;
    bool is_right_aligned = false;
  };

  /// With a `line_width`, long cells are cut to fit it. A lone row that does not fit is laid out downwards
  /// instead, whole.
  explicit table_layout(const std::vector<heading>& headings, std::optional<size_t> line_width = {});

  /// Returns the text of a page if this row fills one.
  std::string add(std::vector<std::string> cells);
  /// The rest of the text.
  std::string finish();

private:
  struct column {
    std::string name;
    bool is_right_aligned = false;
    size_t full_width = 0;
    size_t width = 0;
  };

  std::string take_page();
  void choose_widths();
  size_t total_width(size_t widest_cell) const;
  std::string line_of(const std::vector<std::string>& cells) const;
  std::string heading_lines() const;
  std::string lone_row_downwards() const;

  std::vector<column> columns_;
  std::optional<size_t> line_width_;
  std::vector<std::vector<std::string>> page_;
  size_t page_bytes_ = 0;
  bool has_started_ = false;
};

} // namespace volley
