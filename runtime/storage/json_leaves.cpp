#include "runtime/storage/json_leaves.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/functions/json_view.hpp"
#include "runtime/json/json.hpp"
#include "runtime/text/numbers.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include <cmath>
#include <deque>

namespace volley::json_leaves {
namespace {

/// Ends each hidden name: U+FDD0, which Unicode sets aside for a program's own use.
constexpr std::string_view hidden_mark = "\xEF\xB7\x90";

constexpr size_t most_leaves = 256;
/// A leaf takes room even in the rows that lack it, so small documents get fewer.
constexpr size_t document_bytes_for_each_leaf = 2;
/// These bound the work on documents whose keys are data, on long arrays and on deep nests.
constexpr size_t most_followed_paths = 4096;
constexpr size_t most_followed_elements = 16;
constexpr size_t most_followed_depth = 16;

/// A segment's summary lists this name if the column has no scalar outside its leaves.
std::string name_of_completeness(std::string_view column_name) {
  return json_quoted(column_name).append(hidden_mark);
}

/// The scalars of one kind at one path.
struct sparse_leaf {
  buffer<uint32_t> rows;
  std::optional<column_builder> values;

  column spread_over(size_t row_count) {
    if (rows.size() == row_count)
      return values->finish();
    buffer<uint32_t> positions{row_count, no_row};
    for (uint32_t position = 0; position < rows.size(); ++position)
      positions[rows[position]] = position;
    return gather_or_null(values->finish(), positions.span());
  }
};

struct path_node {
  std::string path;
  uint32_t last_row = no_row;
  size_t scalars = 0;
  std::array<sparse_leaf, kinds.size()> leaves;
  boost::unordered_flat_map<std::string_view, path_node*> members; ///< The keys point into the documents.
  std::vector<path_node*> elements;

  column_builder& leaf_for(type_kind kind, uint32_t row) {
    sparse_leaf& leaf = leaves[std::ranges::find(kinds, kind) - kinds.begin()];
    ++scalars;
    leaf.rows.push_back(row);
    return leaf.values ? *leaf.values : leaf.values.emplace(kind);
  }

  size_t leaf_count() const {
    return std::ranges::count_if(leaves, [](const sparse_leaf& leaf) { return !leaf.rows.empty(); });
  }
};

/// Sorts the scalars of some documents by path.
class path_tree {
public:
  explicit path_tree(const column& documents) : nodes_(1) {
    for (row_ = 0; row_ < documents.size(); ++row_) {
      if (!documents.is_null(row_)) {
        document_bytes_ += documents.text(row_).size();
        visit(&nodes_.front(), {documents.text(row_)}, 0);
      }
    }
  }

  size_t document_bytes() const { return document_bytes_; }
  bool has_every_path() const { return has_every_path_; }

  std::vector<path_node*> commonest_first() {
    std::vector<path_node*> found;
    for (path_node& node : nodes_)
      if (node.scalars > 0)
        found.push_back(&node);
    std::ranges::sort(found, [](const path_node* left, const path_node* right) {
      return std::tie(right->scalars, left->path) < std::tie(left->scalars, right->path);
    });
    return found;
  }

private:
  /// `node` is null where a path is not followed.
  void visit(path_node* node, json_view found, size_t depth) {
    if (node == nullptr || depth > most_followed_depth) {
      has_every_path_ = false;
      return;
    }
    if (std::exchange(node->last_row, row_) == row_)
      return; // Of members with one key, a path finds the first.
    if (!found.is_container() && !found.is_null())
      add_scalar(*node, found);
    size_t index = 0;
    for (json_cursor inner{found}; inner.next(); ++index)
      visit(found.is_array() ? element_of(*node, index) : member_of(*node, inner.key().text), inner.value(),
            depth + 1);
  }

  void add_scalar(path_node& node, json_view scalar) {
    if (scalar.text == "true" || scalar.text == "false")
      return node.leaf_for(type_kind::bigint, row_).add_integer(scalar.text == "true" ? 1 : 0);
    if (!scalar.is_string() && scalar.text != "-0") {
      if (const auto integer = parse_integer(scalar.text))
        return node.leaf_for(type_kind::bigint, row_).add_integer(*integer);
      if (const auto real = parse_real(scalar.text); real && std::abs(*real) < 0x1p63)
        return node.leaf_for(type_kind::float64, row_).add_real(*real);
    }
    node.leaf_for(type_kind::text, row_).add_text(scalar.scalar_text(scratch_));
  }

  path_node* member_of(path_node& parent, std::string_view quoted_key) {
    if (const auto found = parent.members.find(quoted_key); found != parent.members.end())
      return found->second;
    if (nodes_.size() >= most_followed_paths)
      return nullptr;
    return parent.members[quoted_key] = add_node(fmt::format("{}.{}", parent.path, quoted_key));
  }

  path_node* element_of(path_node& parent, size_t index) {
    if (index < parent.elements.size())
      return parent.elements[index];
    if (index >= most_followed_elements || nodes_.size() >= most_followed_paths)
      return nullptr;
    return parent.elements.emplace_back(add_node(fmt::format("{}[{}]", parent.path, index)));
  }

  path_node* add_node(std::string path) {
    nodes_.emplace_back().path = std::move(path);
    return &nodes_.back();
  }

  std::deque<path_node> nodes_; ///< The root first.
  uint32_t row_ = 0;
  size_t document_bytes_ = 0;
  bool has_every_path_ = true;
  std::string scratch_;
};

} // namespace

std::string name_of(std::string_view column_name, std::string_view path, type_kind kind) {
  return fmt::format("{}{} {}{}", json_quoted(column_name), path, data_type{kind}.sql_name(), hidden_mark);
}

bool is_hidden(std::string_view stored_name) {
  return stored_name.ends_with(hidden_mark);
}

bool holds_path(const segment_summary& segment, std::string_view column_name, std::string_view path) {
  const column_summary* const documents = segment.find_column(column_name);
  if (documents == nullptr || documents->null_rows == segment.rows ||
      segment.find_column(name_of_completeness(column_name)) != nullptr)
    return true;
  return std::ranges::any_of(kinds, [&](type_kind kind) {
    return segment.find_column(name_of(column_name, path, kind)) != nullptr;
  });
}

void split(const std::string& column_name, const column& documents, const leaf_storer& store,
           segment_summary& segment) {
  path_tree tree{documents};
  const size_t average_bytes = tree.document_bytes() / std::max<size_t>(documents.size(), 1);
  size_t room = std::clamp(average_bytes / document_bytes_for_each_leaf, kinds.size(), most_leaves);
  for (path_node* const node : tree.commonest_first()) {
    if (node->leaf_count() > room)
      return;
    room -= node->leaf_count();
    for (size_t place = 0; place < kinds.size(); ++place)
      if (sparse_leaf leaf = std::move(node->leaves[place]); leaf.values)
        store({name_of(column_name, node->path, kinds[place]), kinds[place]},
              leaf.spread_over(documents.size()));
  }
  if (tree.has_every_path())
    segment.columns.push_back({.name = name_of_completeness(column_name), .type = type_kind::boolean});
}

} // namespace volley::json_leaves
