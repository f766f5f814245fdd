import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** The colours are those of style/base.css, which reach into the editor's shadow root. */
export const editorTheme = [
  EditorView.theme({
    "&": { height: "100%", fontSize: "13px" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--code-font)", lineHeight: "1.6" },
    ".cm-content": { padding: "10px 0", caretColor: "var(--text)" },
    ".cm-line": { padding: "0 12px", borderLeft: "2px solid transparent" },
    ".cm-line.current-statement": { borderLeftColor: "var(--accent)" },
    ".cm-gutters": { background: "none", border: "none", color: "var(--faint)", padding: "0 6px 0 8px" },
    ".cm-placeholder": { color: "var(--faint)" },
    ".cm-tooltip": {
      background: "var(--surface)",
      border: "1px solid var(--line)",
      borderRadius: "6px",
      boxShadow: "var(--shadow)",
      overflow: "hidden",
    },
    ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--code-font)", maxHeight: "15em" },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li": {
      padding: "3px 10px",
      display: "flex",
      gap: "24px",
      justifyContent: "space-between",
    },
    ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
      background: "var(--accent-wash)",
      color: "inherit",
    },
    ".cm-completionMatchedText": { textDecoration: "none", color: "var(--accent)", fontWeight: "600" },
    ".cm-completionDetail": { color: "var(--faint)", fontStyle: "normal", fontSize: "11px" },
    ".cm-lintRange-error": {
      backgroundImage: "none",
      backgroundColor: "var(--bad-wash)",
      textDecoration: "underline wavy var(--bad)",
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.keyword, color: "var(--accent)", fontWeight: "600" },
      { tag: [tags.typeName, tags.null, tags.bool], color: "var(--busy)" },
      { tag: tags.string, color: "var(--good)" },
      { tag: tags.special(tags.string), color: "var(--text)" },
      { tag: tags.number, color: "var(--warn)" },
      { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
    ]),
  ),
];
