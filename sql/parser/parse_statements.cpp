#include "sql/parser/grammar.hpp"

namespace volley {
namespace syntax {

namespace {

bool names_drill(const value& dialect_name) {
  const std::string name = dialect_name.is_text() ? in_capitals(dialect_name.text()) : "";
  if (name != "DRILL" && name != "DRUID" && !dialect_name.is_null())
    throw query_error{error_category::invalid_input, "Context parameter [{}] cannot be {}.", dialect_key,
                      dialect_name.to_string()}
        .hint("It takes [druid] or [drill].");
  return name == "DRILL";
}

} // namespace

void parser::nesting::deepen(uint32_t levels) {
  owner_.depth_ += levels;
  if (owner_.depth_ > deepest_nesting)
    throw query_error{error_category::invalid_input, "The statement is nested too deeply."}
        .at(owner_.peek().span)
        .hint("The limit is {} levels of expressions or joins, or {} of queries.", deepest_nesting,
              deepest_nesting / query_nesting_cost);
}

statement parser::parse_whole_statement(const value& dialect_name) {
  statement parsed;
  is_drill_ = names_drill(dialect_name);
  while (accept("SET")) {
    parsed.settings.push_back(parse_setting());
    if (parsed.settings.back().name == dialect_key)
      is_drill_ = names_drill(parsed.settings.back().content);
    if (!accept(";") && (!is_drill_ || peek().kind != token_kind::end))
      fail("[;], and then a statement for the setting to apply to");
  }
  if (accept("EXPLAIN", "ANALYZE")) {
    parsed.settings.push_back({"explainAnalyze", int64_t{1}});
  } else if (accept("EXPLAIN")) {
    parsed.explain = true;
    if (accept("PLAN")) {
      parsed.explains_logical_plan = is_drill_ && accept("WITHOUT", "IMPLEMENTATION");
      if (is_drill_ && !parsed.explains_logical_plan)
        accept("WITH", "IMPLEMENTATION");
      expect("FOR");
    }
  }
  if (!is_drill_ || !parse_drill_command(parsed))
    parse_command(parsed);
  parsed.language = is_drill_ ? dialect::drill : dialect::druid;
  parsed.column_names = std::move(column_names_);
  const bool ended = at(";");
  while (at(";"))
    take();
  if (peek().kind != token_kind::end)
    fail(ended ? "nothing more, as a request holds only one statement besides SET"
               : "the end of the statement");
  return parsed;
}

data_type parser::parse_whole_type() {
  data_type type = parse_type();
  if (peek().kind != token_kind::end)
    fail("the end of the type");
  return type;
}

setting parser::parse_setting() {
  std::string name = take_name_or_keyword("the name of a setting");
  while (accept("."))
    name += "." + take_name_or_keyword("the name of a setting");
  expect("=");
  const expression content = parse_expression();
  if (content.kind != form::literal && content.kind != form::time_text)
    throw query_error{error_category::invalid_input, "The value of setting [{}] is not a literal.", name}
        .at(content.span)
        .hint("Write a number, TRUE, FALSE, NULL, or text in single quotes.");
  return {std::move(name), content.constant};
}

void parser::parse_command(statement& parsed) {
  if (at_any({"INSERT", "REPLACE"})) {
    parse_ingestion(parsed);
  } else if (accept("SHOW")) {
    expect("TABLES");
    parsed.kind = statement_form::show_tables;
  } else if (accept("DESCRIBE") || accept("DESC")) {
    parsed.kind = statement_form::describe;
    parsed.body = parse_described();
  } else if (accept("DROP")) {
    expect("TABLE");
    parsed.kind = statement_form::drop_table;
    parsed.if_exists = accept("IF", "EXISTS");
    parse_target_table(parsed.target);
  } else if (at_any({"CREATE", "ALTER", "UPDATE", "DELETE", "MERGE", "TRUNCATE"})) {
    throw query_error{error_category::invalid_input, "There is no [{}] statement.", peek().text}
        .at(peek().span)
        .hint("INSERT creates a table or adds to it, and REPLACE rewrites all or part of one.");
  } else if (at_query() || at_any({"(", "TABLE"})) {
    parsed.body = parse_query();
  } else {
    fail("a statement, such as SELECT, INSERT or REPLACE");
  }
}

std::shared_ptr<const query> parser::parse_described() {
  if (at_query())
    return parse_query();
  if (at("TABLE") && !at("(", 1))
    take();
  return parse_whole_table();
}

void parser::parse_target_table(ingestion& target) {
  const source_span start = peek().span;
  target.table = take_name("a table name");
  if (accept(".")) {
    if (target.table != "druid")
      throw query_error{error_category::invalid_input, "Tables of schema [{}] cannot be changed.",
                        target.table}
          .at(start)
          .hint("Only schema [druid] can. Put a table name that holds a dot in double quotes.");
    target.table = take_name_or_keyword("a table name");
  }
  target.span = span_from(start);
}

void parser::parse_export_target(ingestion& target) {
  const source_span start = take().span;
  if (target.replaces)
    throw query_error{error_category::invalid_input, "An export cannot replace files."}.at(start).hint(
        "Use INSERT, with a new or empty folder.");
  expect("(");
  if (!accept("LOCAL", "(") || !accept("EXPORTPATH", "=>"))
    fail("the destination, as in local(exportPath => 'orders')");
  target.table = take_string("the path of a folder");
  expect(")");
  expect(")");
  target.span = span_from(start);
  if (!accept("AS") || !at_any({"CSV", "PARQUET"}))
    fail("[AS CSV] or [AS PARQUET]");
  target.export_format = take().text;
}

void parser::parse_ingestion(statement& parsed) {
  parsed.kind = statement_form::ingestion;
  ingestion& target = parsed.target;
  target.replaces = take().text == "REPLACE";
  expect("INTO");
  if (at("EXTERN") && at("(", 1)) {
    parse_export_target(target);
    parsed.body = parse_query();
    return;
  }
  parse_target_table(target);
  if (at("(") && !at_parenthesized_query())
    throw query_error{error_category::invalid_input, "An ingestion takes no list of columns."}
        .at(peek().span)
        .hint("Columns are matched by name: give each expression of the SELECT an alias.");
  if (target.replaces) {
    if (accept("OVERWRITE", "WHERE"))
      target.overwrite_where = parse_expression();
    else if (!accept("OVERWRITE", "ALL"))
      fail("[OVERWRITE ALL] or [OVERWRITE WHERE]");
  }
  parsed.body = parse_query();
  if (!accept("PARTITIONED", "BY"))
    fail("[PARTITIONED BY] and the length of a time chunk, such as DAY or ALL");
  const source_span period_start = peek().span;
  target.chunk_period = parse_chunk_period();
  target.period_span = span_from(period_start);
  if (accept("CLUSTERED", "BY")) {
    do {
      target.clustered_by.push_back(parse_expression());
      accept("ASC");
    } while (accept(","));
    if (at("DESC"))
      fail("the end of the statement, as CLUSTERED BY sorts only upwards");
  }
}

std::string parser::parse_chunk_period() {
  if (accept("ALL", "TIME") || accept("ALL"))
    return "";
  if (peek().kind == token_kind::string) {
    const std::string text = in_capitals(peek().text);
    if (!text.starts_with('P') && !text.starts_with("ALL"))
      return parse_unit_as_period();
    take();
    return text == "ALL" || text == "ALL TIME" ? "" : text;
  }
  if (!at("(", 1))
    return parse_unit_as_period();
  const expression floor = parse_expression();
  if (floor.kind != form::call || floor.text != "TIME_FLOOR" || floor.operands.size() != 2 ||
      floor.operands[0].kind != form::name || floor.operands[0].text != "__time" ||
      floor.operands[1].kind != form::literal || !floor.operands[1].constant.is_text() ||
      floor.operands[1].constant.text().empty())
    throw query_error{error_category::invalid_input, "PARTITIONED BY cannot take this expression."}
        .at(floor.span)
        .hint("Write a unit such as DAY, ALL, FLOOR(__time TO unit) or TIME_FLOOR(__time, 'period').");
  return in_capitals(floor.operands[1].constant.text());
}

} // namespace syntax

syntax::statement parse_statement(std::string_view sql, const value& dialect_name) {
  return syntax::parser{sql}.parse_whole_statement(dialect_name);
}

data_type parse_sql_type(std::string_view name) {
  return syntax::parser{name}.parse_whole_type();
}

} // namespace volley
