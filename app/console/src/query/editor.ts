import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { RangeSet, type EditorState } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  keymap,
  lineNumbers,
  placeholder,
  tooltips,
  type DecorationSet,
} from "@codemirror/view";
import type { Catalog } from "../api/catalog";
import type { ServerError } from "../api/http";
import { complete } from "./completion";
import { editorTheme } from "./editor_theme";
import { currentStatement, dialect, spanOf, statementsOf, submissionOf, type Submission } from "./statements";

export interface EditorOwner {
  catalog: () => Catalog;
  onRun: () => void;
  onChange: (text: string) => void;
}

/** Where there are several statements, a bar marks the one that Run would send. */
function markCurrentStatement(state: EditorState): DecorationSet {
  const current = statementsOf(state).length > 1 ? currentStatement(state) : undefined;
  if (!current) return Decoration.none;
  const mark = Decoration.line({ class: "current-statement" });
  const marks = [];
  for (let line = state.doc.lineAt(current.from).number; line <= state.doc.lineAt(current.to).number; ++line) {
    marks.push(mark.range(state.doc.line(line).from));
  }
  return RangeSet.of(marks);
}

export class Editor {
  private readonly view: EditorView;

  constructor(host: HTMLElement, text: string, owner: EditorOwner) {
    // In a shadow root CodeMirror adopts its style sheet. Elsewhere it would write one inline, which the policy forbids.
    const root = host.attachShadow({ mode: "open" });
    const run = (): boolean => {
      owner.onRun();
      return true;
    };
    this.view = new EditorView({
      root,
      parent: root,
      doc: text,
      selection: { anchor: text.length },
      extensions: [
        dialect.language,
        editorTheme,
        lineNumbers(),
        history(),
        bracketMatching(),
        closeBrackets(),
        indentOnInput(),
        tooltips({ position: "fixed" }),
        placeholder("SELECT …"),
        autocompletion({
          icons: false,
          filterStrict: true,
          override: [(context) => complete(context, owner.catalog())],
        }),
        keymap.of([
          { key: "Mod-Enter", run },
          { key: "Tab", run: acceptCompletion },
        ]),
        keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorView.decorations.compute(["doc", "selection"], markCurrentStatement),
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of((update) => {
          if (update.docChanged) owner.onChange(update.state.doc.toString());
        }),
      ],
    });
  }

  /** What to run, and how to mark its failure in the text, unless that has changed since. */
  submit(): (Submission & { markError: (error: ServerError) => void }) | undefined {
    const { view } = this;
    const { doc } = view.state;
    closeCompletion(view);
    view.dispatch(setDiagnostics(view.state, []));
    const submission = submissionOf(view.state);
    if (!submission) return undefined;
    const markError = ({ place, message, hint }: ServerError): void => {
      if (!place || view.state.doc !== doc) return;
      const span = spanOf(submission, place);
      view.dispatch(setDiagnostics(view.state, [{ ...span, severity: "error", message: `${message} ${hint}` }]), {
        effects: EditorView.scrollIntoView(span.from),
      });
    };
    return { ...submission, markError };
  }

  /** Types at the cursor. */
  insert(text: string): void {
    const { state } = this.view;
    const { from } = state.selection.main;
    const space = /[\w"')*]/.test(state.sliceDoc(Math.max(from - 1, 0), from)) ? " " : "";
    this.view.dispatch(state.replaceSelection(space + text), { scrollIntoView: true });
    this.view.focus();
  }

  /** Puts the cursor in this statement, which is added at the end unless it is there. Nothing typed is lost. */
  show(sql: string): void {
    const { state } = this.view;
    const ended = sql.trimEnd().endsWith(";") ? sql.trimEnd() : `${sql.trimEnd()};`;
    const statements = statementsOf(state);
    const same = statements.find(({ from, to }) => state.sliceDoc(from, to) === ended);
    if (same) {
      this.view.dispatch({ selection: { anchor: same.to }, scrollIntoView: true });
    } else {
      const last = statements.at(-1);
      const textEnd = state.doc.toString().trimEnd().length;
      const changes = state.changes([
        last && state.sliceDoc(last.to - 1, last.to) !== ";" ? { from: last.to, insert: ";" } : [],
        { from: textEnd, to: state.doc.length, insert: textEnd === 0 ? ended : `\n\n${ended}` },
      ]);
      this.view.dispatch({ changes, selection: { anchor: changes.newLength }, scrollIntoView: true });
    }
    this.focus();
  }

  /** Waits for a frame, in which a hidden page has come into view. */
  focus(): void {
    requestAnimationFrame(() => {
      this.view.focus();
      this.view.dispatch({ scrollIntoView: true });
    });
  }
}
