import { SQLDialect } from "@codemirror/lang-sql";
import { ensureSyntaxTree, syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import type { Place } from "../api/http";

export const dialect = SQLDialect.define({
  identifierQuotes: '"`',
  keywords:
    "all and as asc between by case cast clustered cross cube current day desc describe distinct drop else end escape " +
    "except exists explain extend extern filter first following for from full group grouping having hour in inner " +
    "insert intersect interval into is join last left like limit minute month not nulls offset on or order outer over " +
    "overwrite partition partitioned pivot plan preceding range replace right rollup rows second select set sets show " +
    "table tables then to unbounded union unnest unpivot using values week when where window with year",
  types: "array bigint boolean date decimal double float integer timestamp varchar",
});

export interface Span {
  from: number;
  to: number;
}

export interface Statement extends Span {
  /** Its first word, in lower case. */
  verb: string;
}

export function statementsOf(state: EditorState): Statement[] {
  const longestWaitMillis = 1000;
  const tree = ensureSyntaxTree(state, state.doc.length, longestWaitMillis) ?? syntaxTree(state);
  return tree.topNode
    .getChildren("Statement")
    .filter(({ from, to }) => state.sliceDoc(from, Math.min(from + 1, to)) !== ";")
    .map(({ from, to }) => ({ from, to, verb: /^\w*/.exec(state.sliceDoc(from, from + 16))?.[0].toLowerCase() ?? "" }));
}

/** The statement at the cursor or else the one before it. A SET belongs to the statement that follows it. */
export function currentStatement(state: EditorState): Statement | undefined {
  const statements = statementsOf(state);
  const cursor = state.selection.main.head;
  const nearest = Math.max(
    statements.findLastIndex(({ from }) => from <= cursor),
    0,
  );
  return statements.slice(nearest).find(({ verb }) => verb !== "set") ?? statements[nearest];
}

/** What is sent for one press of Run: some spans of the editor, each starting a line. */
export interface Submission {
  sql: string;
  verb: string;
  spans: Span[];
}

export const changesTables = ({ verb }: Submission): boolean => ["insert", "replace", "drop"].includes(verb);

/** The selection, or else the current statement, after every SET above it. */
export function submissionOf(state: EditorState): Submission | undefined {
  const { main } = state.selection;
  const statements = statementsOf(state);
  const selected = statements.find(({ from, to, verb }) => to > main.from && from < main.to && verb !== "set");
  const verb = selected && selected.from >= main.from ? selected.verb : "";
  const chosen = main.empty ? currentStatement(state) : { from: main.from, to: main.to, verb };
  if (!chosen) return undefined;
  const spans = [...statements.filter((each) => each.verb === "set" && each.to <= chosen.from), chosen];
  return { sql: spans.map(({ from, to }) => state.sliceDoc(from, to)).join("\n"), verb: chosen.verb, spans };
}

function offsetOf(sql: string, line: number, charactersBefore: number): number {
  const lines = sql.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  return (
    start +
    Array.from(lines[line - 1] ?? "")
      .slice(0, charactersBefore)
      .join("").length
  );
}

/** Where a place that the server names lies in the editor. */
export function spanOf({ sql, spans }: Submission, place: Place): Span {
  const inEditor = (offset: number): number => {
    let rest = offset;
    for (const { from, to } of spans) {
      if (rest <= to - from) return from + rest;
      rest -= to - from + 1;
    }
    return spans.at(-1)?.to ?? 0;
  };
  const from = inEditor(offsetOf(sql, place.line, place.column - 1));
  return { from, to: Math.max(inEditor(offsetOf(sql, place.endLine, place.endColumn)), from) };
}
