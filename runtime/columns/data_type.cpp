#include "runtime/columns/data_type.hpp"

#include "runtime/base/error.hpp"

#include <array>

namespace volley {

data_type data_type::list_of(data_type element) {
  data_type type = structure_of({field{"", std::move(element)}});
  type.kind_ = type_kind::list;
  return type;
}

data_type data_type::structure_of(std::vector<field> fields) {
  data_type type{type_kind::structure};
  type.parameters_ = std::make_shared<const std::vector<field>>(std::move(fields));
  return type;
}

data_type data_type::decimal(uint8_t scale) {
  data_type type{type_kind::decimal};
  type.scale_ = scale;
  return type;
}

data_type data_type::sketch(std::string name) {
  data_type type = structure_of({field{std::move(name), type_kind::binary}});
  type.kind_ = type_kind::sketch;
  return type;
}

data_type data_type::multi_value(type_kind element) {
  data_type type{element};
  type.multi_value_ = true;
  return type;
}

layout data_type::physical_layout() const {
  if (multi_value_)
    return layout::lists;
  switch (kind_) {
  case type_kind::float32:
  case type_kind::float64:
    return layout::reals;
  case type_kind::text:
  case type_kind::binary:
  case type_kind::json:
  case type_kind::sketch:
    return layout::texts;
  case type_kind::list:
    return layout::lists;
  case type_kind::structure:
    return layout::structs;
  default:
    return layout::integers;
  }
}

data_type data_type::element() const {
  if (multi_value_)
    return kind_;
  VOLLEY_ASSERT(kind_ == type_kind::list);
  return fields().front().type;
}

const std::vector<field>& data_type::fields() const {
  static const std::vector<field> none;
  return parameters_ ? *parameters_ : none;
}

const std::string& data_type::sketch_name() const {
  VOLLEY_ASSERT(kind_ == type_kind::sketch);
  return fields().front().name;
}

std::string data_type::sql_name() const {
  static constexpr std::array names{"NULL",    "BOOLEAN", "INTEGER",       "BIGINT", "FLOAT", "DOUBLE",
                                    "DECIMAL", "VARCHAR", "VARBINARY",     "DATE",   "TIME",  "TIMESTAMP",
                                    "ARRAY",   "ROW",     "COMPLEX<json>", "COMPLEX"};
  if (kind_ == type_kind::list)
    return element().sql_name() + " ARRAY";
  if (kind_ == type_kind::sketch)
    return fmt::format("COMPLEX<{}>", sketch_name());
  return names.at(static_cast<size_t>(kind_));
}

bool data_type::operator==(const data_type& other) const {
  return kind_ == other.kind_ && multi_value_ == other.multi_value_ && scale_ == other.scale_ &&
         fields() == other.fields();
}

} // namespace volley
