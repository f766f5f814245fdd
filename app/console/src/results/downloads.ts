import { isNumeric, type Cell, type Result } from "../api/sql";

const quoted = (text: string): string => `"${text.replaceAll('"', '""')}"`;

/** NULL is an empty field, and the empty text a quoted one. */
function csvField(cell: Cell): string {
  const text = cell === null ? "" : String(cell);
  return cell === "" || /[",\r\n]/.test(text) ? quoted(text) : text;
}

/** A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. */
function spreadsheetField(cell: Cell, isNumber: boolean): string {
  if (typeof cell !== "string" || isNumber) return csvField(cell);
  return quoted(/^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(cell) ? `'${cell}` : cell);
}

/** Readers skip an empty line, so a lone NULL is written as the server writes it. */
const csvRow = (fields: string[]): string => fields.join(",") || '""';

function csvLines({ columns, rows }: Result): string[] {
  return [columns.map((column) => column.name), ...rows].map((row) => csvRow(row.map(csvField)) + "\n");
}

/** The byte order mark tells a spreadsheet that the file is UTF-8. */
function spreadsheetLines({ columns, rows }: Result): string[] {
  const areNumbers = columns.map(isNumeric);
  return [
    "\uFEFF" + columns.map((column) => spreadsheetField(column.name, false)).join(",") + "\r\n",
    ...rows.map((row) => csvRow(row.map((cell, index) => spreadsheetField(cell, areNumbers[index] ?? false))) + "\r\n"),
  ];
}

function jsonLines({ columns, rows }: Result): string[] {
  const member = (cell: Cell, index: number): string =>
    `${JSON.stringify(columns[index]?.name)}:${typeof cell === "string" ? JSON.stringify(cell) : String(cell)}`;
  return rows.map((row) => `{${row.map(member).join(",")}}\n`);
}

export const downloads = [
  { title: "CSV", detail: "Every value as it is", file: "result.csv", lines: csvLines },
  {
    title: "CSV for spreadsheets",
    detail: "No text becomes a formula",
    file: "result-sheet.csv",
    lines: spreadsheetLines,
  },
  { title: "JSON lines", detail: "An object for each row", file: "result.jsonl", lines: jsonLines },
];

export function saveFile(name: string, parts: string[]): void {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  link.click();
  const longestStartMillis = 60_000;
  setTimeout(() => URL.revokeObjectURL(link.href), longestStartMillis);
}
