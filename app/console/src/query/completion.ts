import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { Catalog, Table } from "../api/catalog";
import { quotedName } from "../text/quoting";
import { currentStatement, dialect } from "./statements";

const keywords = `${dialect.spec.keywords ?? ""} ${dialect.spec.types ?? ""}`.toUpperCase().split(" ");

/** A name as a person would type it: in quotes only where it needs them. */
export function typedName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !keywords.includes(name.toUpperCase()) ? name : quotedName(name);
}

export function typedTable({ schema, name }: Table): string {
  return schema === "druid" ? typedName(name) : `${schema}.${typedName(name)}`;
}

/** The columns of the tables that the statement names, or of every stored table while it names none. */
function likelyColumns(statement: string, tables: Table[], spell: (name: string) => string): Completion[] {
  const words = new Set(statement.match(/"(?:[^"]|"")*"|[\w.]+/g));
  const named = tables.filter((table) => words.has(typedTable(table)) || words.has(quotedName(table.name)));
  return (named.length > 0 ? named : tables.filter((table) => table.schema === "druid")).flatMap((table) =>
    table.columns.map(({ name, type }) => ({
      label: name,
      apply: spell(name),
      detail: type,
      type: "property",
      boost: 2,
    })),
  );
}

export function complete(context: CompletionContext, { tables, functions }: Catalog): CompletionResult | null {
  const { state, pos } = context;
  const token = syntaxTree(state).resolveInner(pos, -1);
  if (/String|Comment|Number/.test(token.name)) return null;
  const isQuoted = token.name === "QuotedIdentifier" && state.sliceDoc(token.from, token.from + 1) === '"';
  const from = isQuoted ? token.from + 1 : (context.matchBefore(/[\p{L}\p{N}_]*/u)?.from ?? pos);
  const before = state.sliceDoc(Math.max(from - 80, 0), isQuoted ? token.from : from);
  if (from === pos && !isQuoted && !before.endsWith(".") && !context.explicit) return null;

  // Inside quotes the opening one stays, and the closing one is replaced along with the rest of the name.
  const spell = isQuoted ? (name: string): string => quotedName(name).slice(1) : typedName;
  const to = isQuoted && state.sliceDoc(pos, pos + 1) === '"' ? pos + 1 : pos;
  const tablesOf = (schema: string | undefined, boost: number): Completion[] =>
    tables
      .filter((table) => table.schema === schema)
      .map(({ name }) => ({ label: name, apply: spell(name), detail: "table", type: "class", boost }));

  const statement = currentStatement(state);
  const qualifier = /(\w*)"?\.$/.exec(before)?.[1];
  let options = tablesOf(qualifier, 0);
  if (options.length === 0) options = likelyColumns(state.sliceDoc(statement?.from, statement?.to), tables, spell);
  if (qualifier === undefined) options.push(...tablesOf("druid", /\b(from|join|into)\s+$/i.test(before) ? 9 : 1));
  if (qualifier === undefined && !isQuoted) {
    options.push(
      ...[...new Set(tables.map((table) => table.schema))].map((label) => ({ label, detail: "schema", boost: -2 })),
    );
    options.push(...keywords.map((label) => ({ label, type: "keyword" })));
    options.push(
      ...functions
        .filter((name) => !keywords.includes(name))
        .map((label) => ({ label, detail: "function", boost: -1 })),
    );
  }
  if (to === pos) return { from, options };
  // The list is filtered by the text up to `to`, which the closing quote would spoil.
  const typed = state.sliceDoc(from, pos).toLowerCase();
  return { from, to, options: options.filter(({ label }) => label.toLowerCase().startsWith(typed)), filter: false };
}
