#include "runtime/formats/parquet/nesting.hpp"

#include "runtime/columns/gather.hpp"

namespace volley::parquet {
namespace {

/// `slot` is the depth just inside the closest list around a node: the node has one value for each element
/// of that list. Outside all lists it is zero, and the node has one value for each row.
class assembler {
public:
  assembler(const shape& root, std::span<const leaf_entries> leaves)
      : first_leaf_{root.first_leaf}, leaves_{leaves} {}

  column build(const shape& node, levels slot) const {
    // Any leaf below a node tells all about the node.
    const leaf_entries& entries = leaves_[node.first_leaf - first_leaf_];
    if (node.kind == shape::form::single)
      return slot.repetition == 0 ? entries.values : gather(entries.values, entries_in(entries, slot).span());
    return node.kind == shape::form::structure ? build_structure(node, entries, slot)
                                               : build_list(node, entries, slot);
  }

private:
  static bool starts_value(const leaf_entries& entries, size_t entry, levels slot) {
    return (entries.repetitions.empty() || entries.repetitions[entry] <= slot.repetition) &&
           (entries.definitions.empty() || entries.definitions[entry] >= slot.definition);
  }

  static buffer<uint32_t> entries_in(const leaf_entries& entries, levels slot) {
    buffer<uint32_t> found{entries.values.size() + 1};
    size_t count = 0;
    for (size_t entry = 0; entry < entries.values.size(); ++entry) {
      found[count] = static_cast<uint32_t>(entry);
      count += starts_value(entries, entry, slot) ? 1 : 0;
    }
    found.resize(count);
    return found;
  }

  column build_structure(const shape& node, const leaf_entries& entries, levels slot) const {
    std::vector<column> fields;
    for (const shape& child : node.children) {
      fields.push_back(build(child, slot));
      if (fields.back().size() != fields.front().size())
        throw damage{"The fields of [{}] differ in their number of values.", node.name};
    }
    buffer<uint8_t> definitions;
    if (!entries.definitions.empty())
      for (const uint32_t entry : entries_in(entries, slot))
        definitions.push_back(entries.definitions[entry]);
    return column::of_structs(std::move(fields), levels_below(definitions.span(), node.depth.definition));
  }

  column build_list(const shape& node, const leaf_entries& entries, levels slot) const {
    const levels inside = node.depth.inside_list();
    buffer<uint32_t> offsets;
    buffer<uint8_t> definitions;
    uint32_t elements = 0;
    for (size_t entry = 0; entry < entries.values.size(); ++entry) {
      if (starts_value(entries, entry, slot)) {
        offsets.push_back(elements);
        definitions.push_back(entries.definitions[entry]);
      }
      if (!starts_value(entries, entry, inside))
        continue;
      if (definitions.empty() || definitions.back() < inside.definition)
        throw damage{"An element of [{}] belongs to no list.", node.name};
      ++elements;
    }
    offsets.push_back(elements);
    return column::of_lists(offsets.share(), build(node.children.front(), inside),
                            levels_below(definitions.span(), node.depth.definition));
  }

  size_t first_leaf_;
  std::span<const leaf_entries> leaves_;
};

/// The entries that reach some node, on the way down to the leaves.
struct entry_list {
  buffer<uint32_t> rows; ///< In the node's column, or `no_row` where something above is NULL or empty.
  buffer<uint8_t> definitions;
  buffer<uint8_t> repetitions;

  void add(uint32_t row, uint8_t definition, uint8_t repetition) {
    rows.push_back(row);
    definitions.push_back(definition);
    repetitions.push_back(repetition);
  }
};

/// Ends the entries whose value here is NULL, and takes the others one level deeper.
entry_list enter(const entry_list& outer, const column& values, levels depth) {
  entry_list inner{buffer{outer.rows.span()}, buffer{outer.definitions.span()},
                   buffer{outer.repetitions.span()}};
  for (size_t entry = 0; entry < inner.rows.size(); ++entry) {
    if (inner.rows[entry] == no_row || values.is_null(inner.rows[entry]))
      inner.rows[entry] = no_row;
    else
      inner.definitions[entry] = depth.definition;
  }
  return inner;
}

entry_list list_elements(const entry_list& lists, std::span<const uint32_t> offsets, levels inside) {
  entry_list elements;
  for (size_t entry = 0; entry < lists.rows.size(); ++entry) {
    const uint32_t row = lists.rows[entry];
    if (row == no_row || offsets[row] == offsets[row + 1]) {
      elements.add(no_row, lists.definitions[entry], lists.repetitions[entry]);
      continue;
    }
    for (uint32_t element = offsets[row]; element < offsets[row + 1]; ++element)
      elements.add(element, inside.definition,
                   element == offsets[row] ? lists.repetitions[entry] : inside.repetition);
  }
  return elements;
}

void add_leaves(const shape& node, const column& values, const entry_list& outer,
                std::vector<leaf_entries>& leaves) {
  entry_list own = enter(outer, values, node.depth);
  if (node.kind == shape::form::single) {
    const bool is_top_level = node.depth.definition == 1;
    leaves.push_back({is_top_level ? values : gather_or_null(values, own.rows.span()),
                      own.definitions.share(),
                      node.depth.repetition > 0 ? own.repetitions.share() : shared_array<uint8_t>{}});
  } else if (node.kind == shape::form::structure) {
    for (size_t index = 0; index < node.children.size(); ++index)
      add_leaves(node.children[index], values.fields()[index], own, leaves);
  } else {
    add_leaves(node.children.front(), values.elements(),
               list_elements(own, values.offsets(), node.depth.inside_list()), leaves);
  }
}

} // namespace

null_flags levels_below(std::span<const uint8_t> levels, uint8_t least) {
  uint8_t lowest = UINT8_MAX;
  for (const uint8_t level : levels)
    lowest = std::min(lowest, level);
  if (lowest >= least)
    return {};
  buffer<uint8_t> flags{levels.size()};
  std::ranges::transform(levels, flags.data(), [least](uint8_t level) { return level < least; });
  return flags.share();
}

column assemble(const shape& root, std::span<const leaf_entries> leaves) {
  return assembler{root, leaves}.build(root, {});
}

std::vector<leaf_entries> take_apart(const shape& root, const column& values) {
  const size_t rows = values.size();
  std::vector<leaf_entries> leaves;
  add_leaves(root, values, {consecutive_rows(0, rows), {rows, 0}, {rows, 0}}, leaves);
  return leaves;
}

} // namespace volley::parquet
