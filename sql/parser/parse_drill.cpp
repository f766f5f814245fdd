#include "sql/parser/grammar.hpp"

namespace volley::syntax {

/// False if the statement is one that Druid has too.
bool parser::parse_drill_command(statement& parsed) {
  if (accept("SHOW", "SCHEMAS") || accept("SHOW", "DATABASES")) {
    parsed.kind = statement_form::show_schemas;
  } else if (accept("SHOW", "FILES")) {
    parsed.kind = statement_form::show_files;
    if (accept("FROM") || accept("IN"))
      parse_drill_table_name(parsed.subject);
  } else if (accept("SHOW", "TABLES")) {
    parsed.kind = statement_form::show_tables;
    if (accept("FROM") || accept("IN"))
      parse_drill_table_name(parsed.subject);
  } else if (accept("USE")) {
    parsed.kind = statement_form::use_schema;
    parse_drill_table_name(parsed.subject);
  } else if (accept("ALTER", "SESSION")) {
    expect("SET");
    parsed.settings.push_back(parse_setting());
    parsed.kind = statement_form::set_option;
  } else if (peek().kind == token_kind::end && !parsed.settings.empty()) {
    parsed.kind = statement_form::set_option;
  } else {
    return false;
  }
  return true;
}

/// All parts but the last are the schema: `dfs.tmp`.
void parser::parse_drill_table_name(source& parsed) {
  parsed.name = take_name("a table, such as cp.`file.json`");
  while (accept(".")) {
    parsed.schema += (parsed.schema.empty() ? "" : ".") + parsed.name;
    parsed.name = take_name_or_keyword("a name, or a path in backticks");
  }
}

/// `column` or `table.column`. Further parts are members, which `parse_prefixed` takes.
expression parser::parse_drill_name() {
  expression made{
      .kind = form::name, .ignores_case = true, .span = peek().span, .text = take_name("a column name")};
  if (accept("."))
    made.qualifier = std::exchange(made.text, take_name_or_keyword("a column name"));
  made.span = span_from(made.span);
  column_names_.push_back(in_capitals(made.text));
  return made;
}

/// Drill's CONCAT skips NULLs.
void parser::skip_nulls(std::vector<expression>& arguments) const {
  for (expression& argument : arguments) {
    const source_span span = argument.span;
    expression text = apply("", std::move(argument));
    text.kind = form::cast;
    text.type = type_kind::text;
    argument = apply("COALESCE", std::move(text), literal("", type_kind::text, span));
  }
}

std::vector<field> parser::parse_whole_inline_schema() {
  is_drill_ = true;
  for (const char* expected : {"INLINE", "=", "("})
    expect(expected);
  std::vector<field> columns = parse_declared_columns();
  if (peek().kind != token_kind::end)
    fail("the end of the schema");
  return columns;
}

} // namespace volley::syntax

std::vector<volley::field> volley::parse_inline_schema(std::string_view text) {
  return syntax::parser{text}.parse_whole_inline_schema();
}
