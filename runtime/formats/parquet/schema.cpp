#include "runtime/formats/parquet/schema.hpp"

#include "runtime/formats/parquet/metadata.hpp"
#include "runtime/json/json_text.hpp"

namespace volley::parquet {
namespace {

using element = thrift::SchemaElement;

constexpr size_t max_depth = 100;
constexpr int32_t max_decimal_digits = 76;
constexpr uint32_t uuid_bytes = 16;
constexpr uint32_t int96_bytes = 12;
constexpr int64_t micros_per_milli = 1000;
constexpr int64_t nanos_per_milli = 1'000'000;

converted_type converted_type_of(const element& node) {
  return node.__isset.converted_type ? converted_type{node.converted_type} : converted_type::none;
}

bool is_repeated(const element& node) {
  return repetition{node.repetition} == repetition::repeated;
}

/// The meaning that an annotation gives to whole numbers.
void annotate_integers(leaf& values, const element& node) {
  const thrift::LogicalType& logical = node.logical_type;
  const converted_type converted = converted_type_of(node);
  if (logical.__isset.time || logical.__isset.timestamp) {
    const auto& unit = (logical.__isset.time ? logical.time : logical.timestamp).unit.__isset;
    values.means = logical.__isset.time ? meaning::time : meaning::timestamp;
    values.units_per_milli = unit.nanos ? nanos_per_milli : (unit.micros ? micros_per_milli : 1);
  } else if (converted >= converted_type::time_millis && converted <= converted_type::timestamp_micros) {
    const bool is_micros =
        converted == converted_type::time_micros || converted == converted_type::timestamp_micros;
    values.means = converted <= converted_type::time_micros ? meaning::time : meaning::timestamp;
    values.units_per_milli = is_micros ? micros_per_milli : 1;
  } else if ((logical.__isset.date || converted == converted_type::date) &&
             values.physical == physical_type::int32) {
    values.means = meaning::date;
  } else if ((logical.__isset.integer && !logical.integer.is_signed) ||
             (converted >= converted_type::uint8 && converted <= converted_type::uint64)) {
    values.means = meaning::unsigned_integer;
  }
}

meaning meaning_of_bytes(const element& node, uint32_t fixed_bytes) {
  const auto& logical = node.logical_type.__isset;
  const converted_type converted = converted_type_of(node);
  if (logical.json || converted == converted_type::json)
    return meaning::json;
  if (logical.text || logical.enumeration || converted == converted_type::text ||
      converted == converted_type::enumeration)
    return meaning::text;
  if (logical.uuid && fixed_bytes == uuid_bytes)
    return meaning::uuid;
  return logical.float16 && fixed_bytes == 2 ? meaning::real : meaning::bytes;
}

void annotate_decimals(leaf& values, const element& node) {
  const thrift::LogicalType& logical = node.logical_type;
  if (!logical.__isset.decimal && converted_type_of(node) != converted_type::decimal)
    return;
  values.means = meaning::decimal;
  values.scale = logical.__isset.decimal ? logical.decimal.scale : node.scale;
  values.precision = logical.__isset.decimal ? logical.decimal.precision : node.precision;
  if (values.scale < 0 || values.scale > max_decimal_digits)
    throw damage{"Column [{}] has a scale of {}.", node.name, values.scale};
}

leaf leaf_of(const element& node, levels depth) {
  leaf values{.physical = physical_type{node.physical_type}, .depth = depth};
  switch (values.physical) {
  case physical_type::boolean:
    values.means = meaning::boolean;
    break;
  case physical_type::int32:
  case physical_type::int64:
    values.means = node.logical_type.__isset.always_null ? meaning::always_null : meaning::integer;
    annotate_integers(values, node);
    annotate_decimals(values, node);
    break;
  case physical_type::int96:
    values.means = meaning::timestamp;
    values.fixed_bytes = int96_bytes;
    values.units_per_milli = micros_per_milli;
    break;
  case physical_type::float32:
  case physical_type::float64:
    values.means = meaning::real;
    break;
  case physical_type::fixed_bytes:
    if (node.fixed_bytes <= 0)
      throw damage{"Column [{}] has values of {} bytes.", node.name, node.fixed_bytes};
    values.fixed_bytes = node.fixed_bytes;
    [[fallthrough]];
  case physical_type::bytes:
    values.means = meaning_of_bytes(node, values.fixed_bytes);
    annotate_decimals(values, node);
    break;
  default:
    throw damage{"Column [{}] has the unknown type {}.", node.name, node.physical_type};
  }
  return values;
}

class schema_reader {
public:
  explicit schema_reader(std::span<const element> elements) : rest_{elements} {}

  std::vector<shape> read_fields(int32_t count, levels parent) {
    std::vector<shape> fields;
    while (std::cmp_less(fields.size(), count))
      fields.push_back(read_field(parent));
    return fields;
  }

  const element& take() {
    if (rest_.empty())
      throw damage{"The schema is cut short."};
    const element& node = rest_.front();
    if (!is_valid_utf8(node.name))
      throw damage{"The name [{}] is not UTF-8.", as_valid_utf8(node.name)};
    rest_ = rest_.subspan(1);
    return node;
  }

private:
  static shape container_of(shape::form kind, const element& node, levels depth,
                            std::vector<shape> children) {
    if (children.empty())
      throw damage{"Group [{}] has no fields.", node.name};
    const size_t first_leaf = children.front().first_leaf;
    const size_t leaf_end = children.back().first_leaf + children.back().leaf_count;
    return {kind, node.name, depth, std::move(children), first_leaf, leaf_end - first_leaf};
  }

  shape read_field(levels parent) {
    const element& node = take();
    if (is_repeated(node))
      return container_of(shape::form::list, node, parent, {read_value(node, parent.inside_list())});
    parent.definition += repetition{node.repetition} == repetition::optional ? 1 : 0;
    return read_value(node, parent);
  }

  shape read_value(const element& node, levels depth) {
    if (node.child_count == 0 && node.__isset.physical_type)
      return {.name = node.name, .depth = depth, .first_leaf = leaves_++, .values = leaf_of(node, depth)};
    if (++nesting_ > max_depth)
      throw damage{"The schema is nested more than {} deep.", max_depth};
    shape group = read_group(node, depth);
    --nesting_;
    return group;
  }

  shape read_group(const element& node, levels depth) {
    const converted_type converted = converted_type_of(node);
    const bool is_map = node.logical_type.__isset.map_of || converted == converted_type::map ||
                        converted == converted_type::map_entry;
    const bool is_list = node.logical_type.__isset.list_of || converted == converted_type::list;
    if (!(is_map || is_list) || node.child_count != 1 || rest_.empty() || !is_repeated(rest_.front()))
      return container_of(shape::form::structure, node, depth, read_fields(node.child_count, depth));
    const element& repeated = take();
    const shape::form kind = is_map && repeated.child_count == 2 ? shape::form::map : shape::form::list;
    return container_of(kind, node, depth,
                        {only_wraps_element(repeated, node) ? read_field(depth.inside_list())
                                                            : read_value(repeated, depth.inside_list())});
  }

  /// In the lists of older writers, the repeated node is itself the element.
  bool only_wraps_element(const element& repeated, const element& list) const {
    return repeated.child_count == 1 && !rest_.empty() && !is_repeated(rest_.front()) &&
           repeated.name != "array" && repeated.name != list.name + "_tuple";
  }

  std::span<const element> rest_;
  size_t leaves_ = 0;
  size_t nesting_ = 0;
};

} // namespace

std::vector<shape> read_schema(std::span<const thrift::SchemaElement> elements) {
  schema_reader reader{elements};
  return reader.read_fields(reader.take().child_count, {});
}

} // namespace volley::parquet
