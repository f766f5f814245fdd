#include "runtime/columns/serialization.hpp"

#include "runtime/base/error.hpp"

namespace volley {

void write(const data_type& type, schema::Type::Builder output) {
  output.setKind(static_cast<uint8_t>(type.kind()));
  output.setMultiValue(type.is_multi_value());
  output.setScale(type.scale());
  if (!type.fields().empty())
    write_all(type.fields(), output.initFields(type.fields().size()));
}

void write(const field& named, schema::Field::Builder output) {
  output.setName(as_text(named.name));
  write(named.type, output.initType());
}

void write(const value& written, schema::Value::Builder output) {
  if (written.is_integer())
    output.setInteger(written.integer());
  else if (written.is_real())
    output.setReal(written.real());
  else if (written.is_text())
    output.setText(as_data(written.text()));
  else if (written.is_list())
    write_all(written.elements(), output.initList(written.elements().size()));
}

void write(const time_interval& interval, schema::Interval::Builder output) {
  output.setStart(interval.start);
  output.setEnd(interval.end);
}

data_type read(schema::Type::Reader input) {
  const auto kind = static_cast<type_kind>(input.getKind());
  if (kind > type_kind::sketch)
    throw query_error{error_category::unsupported, "Type number [{}] is unknown to this version of Volley.",
                      input.getKind()};
  if (input.getMultiValue())
    return data_type::multi_value(kind);
  std::vector<field> fields = read_all(input.getFields());
  switch (kind) {
  case type_kind::decimal:
    return data_type::decimal(input.getScale());
  case type_kind::list:
    return data_type::list_of(fields.at(0).type);
  case type_kind::structure:
    return data_type::structure_of(std::move(fields));
  case type_kind::sketch:
    return data_type::sketch(fields.at(0).name);
  default:
    return kind;
  }
}

field read(schema::Field::Reader input) {
  return {std::string{view_of(input.getName())}, read(input.getType())};
}

value read(schema::Value::Reader input) {
  switch (input.which()) {
  case schema::Value::INTEGER:
    return input.getInteger();
  case schema::Value::REAL:
    return input.getReal();
  case schema::Value::TEXT:
    return std::string{view_of(input.getText())};
  case schema::Value::LIST:
    return read_all(input.getList());
  default:
    return {};
  }
}

time_interval read(schema::Interval::Reader input) {
  return {input.getStart(), input.getEnd()};
}

} // namespace volley
