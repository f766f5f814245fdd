import type { JSX } from "preact";
import type { LoadOptions, LoadPlan } from "../api/loading";
import { Select, TextField, type Choices } from "../widgets/controls";

const formats: Choices = [
  [",", "CSV"],
  [";", "CSV with semicolons"],
  ["|", "CSV with bars"],
  ["\t", "TSV"],
];
const headers: Choices = [
  ["true", "Names the columns"],
  ["false", "Is data"],
];
const units: Choices = [
  ["HOUR", "Hour"],
  ["DAY", "Day"],
  ["MONTH", "Month"],
  ["YEAR", "Year"],
  ["ALL", "Not at all"],
];
const decimalMarks: Choices = [
  [".", "Point: 1.5"],
  [",", "Comma: 1,5"],
];
const dateOrders: Choices = [
  ["dmy", "Day first"],
  ["mdy", "Month first"],
];
const modes: Choices = [
  ["false", "Add the rows"],
  ["true", "Replace all its rows"],
];

const fieldOfOption: Record<string, string> = {
  "--delimiter": "Format",
  "--header": "First row",
  "--no-header": "First row",
  "--list-delimiter": "List delimiter",
  "--skip-lines": "Lines to skip",
  "--encoding": "Encoding",
  "--decimal-mark": "Decimal mark",
  "--date-order": "Date order",
  "--time": "Time column",
  "--no-time": "Time column: None",
  "--time-format": "Time format",
  "--dry-run": "The preview",
};

/** The server words its advice for `volley load`, whose options are this form's fields. */
export function inFormTerms(advice: string): string {
  return advice.replace(/--[a-z-]+/g, (option) =>
    option in fieldOfOption ? `“${fieldOfOption[option] ?? ""}”` : option,
  );
}

/** The choices, after one that leaves it to the server and tells what that found. */
function withAutomatic(choices: Choices, isAutomatic: boolean, found?: string): Choices {
  const label = choices.find(([value]) => value === found)?.[1] ?? found;
  return [["", isAutomatic && label ? `${label} (detected)` : "Detect"], ...choices];
}

function formatOf({ inputFormat: { type, delimiter } }: LoadPlan): string {
  const others: Record<string, string> = { csv: ",", tsv: "\t", json: "JSON", parquet: "Parquet" };
  return delimiter ?? others[type] ?? type;
}

interface FormProps {
  options: LoadOptions;
  /** The latest that the server could make. */
  plan: LoadPlan | undefined;
  tableExists: boolean;
  onChange: (changes: Partial<LoadOptions>) => void;
}

function FormatFields({ options, plan, onChange }: FormProps): JSX.Element {
  const isDelimited = !plan || plan.inputFormat.type === "csv" || plan.inputFormat.type === "tsv";
  const text = (label: string, key: "listDelimiter" | "encoding", hint: string): JSX.Element => (
    <TextField label={label} hint={hint} value={options[key] ?? ""} onChange={(value) => onChange({ [key]: value })} />
  );
  const select = (
    label: string,
    key: "delimiter" | "decimalMark" | "dateOrder",
    choices: Choices,
    found?: string,
  ): JSX.Element => (
    <Select
      label={label}
      value={options[key] ?? ""}
      choices={withAutomatic(choices, !options[key], found)}
      onChange={(value) => onChange({ [key]: value })}
    />
  );
  return (
    <>
      {select("Format", "delimiter", isDelimited ? formats : [], plan && formatOf(plan))}
      {isDelimited && (
        <div class="pair">
          <Select
            label="First row"
            value={String(options.header ?? "")}
            choices={withAutomatic(headers, false)}
            onChange={(header) => onChange({ header: header === "" ? undefined : header === "true" })}
          />
          {text("List delimiter", "listDelimiter", "None, or such as |")}
        </div>
      )}
      <details>
        <summary>More</summary>
        <div class="pair">
          {text("Encoding", "encoding", "UTF-8")}
          <TextField
            label="Lines to skip"
            hint="Detect"
            value={String(options.skipLines ?? "")}
            onChange={(lines) => onChange({ skipLines: /^\d+$/.test(lines) ? Number(lines) : undefined })}
          />
          {select("Decimal mark", "decimalMark", decimalMarks)}
          {select("Date order", "dateOrder", dateOrders)}
        </div>
      </details>
    </>
  );
}

function TimeFields({ options, plan, onChange }: FormProps): JSX.Element {
  // A column's choice starts with "=", so that no name can pass for another choice.
  const columns: Choices = [["none", "None"], ...(plan?.columns ?? []).map(({ name }) => [`=${name}`, name] as const)];
  const named = options.timeColumn ? `=${options.timeColumn}` : "";
  const chosen = options.noTime ? "none" : named;
  const found = plan && (plan.timeColumn === null ? "none" : `=${plan.timeColumn}`);
  const choose = (choice: string): void =>
    onChange({
      noTime: choice === "none",
      timeColumn: choice.startsWith("=") ? choice.slice(1) : "",
      timeFormat: "",
      partitionBy: choice.startsWith("=") ? options.partitionBy : "",
    });
  return (
    <>
      <Select
        label="Time column"
        value={chosen}
        choices={withAutomatic(columns, chosen === "", found)}
        onChange={choose}
      />
      {(named !== "" || (!options.noTime && found !== "none")) && (
        <div class="pair">
          <TextField
            label="Time format"
            hint={plan?.timeFormat || "dd/MM/yyyy"}
            value={options.timeFormat ?? ""}
            onChange={(timeFormat) => onChange({ timeFormat })}
          />
          <Select
            label="Partition by"
            value={options.partitionBy ?? ""}
            choices={[
              [
                "",
                `Auto: ${units.find(([unit]) => !options.partitionBy && unit === plan?.partitionBy)?.[1].toLowerCase() ?? "by size"}`,
              ],
              ...units,
            ]}
            onChange={(partitionBy) => onChange({ partitionBy })}
          />
        </div>
      )}
    </>
  );
}

export function SettingsForm(props: FormProps): JSX.Element {
  const { options, tableExists, onChange } = props;
  return (
    <div class="settings">
      <h3>Read</h3>
      <FormatFields {...props} />
      <h3>Time</h3>
      <TimeFields {...props} />
      <h3>Store</h3>
      <TextField label="Table" value={options.table} onChange={(table) => onChange({ table, replace: false })} />
      {tableExists && (
        <Select
          label="This table exists"
          value={String(options.replace ?? false)}
          choices={modes}
          onChange={(mode) => onChange({ replace: mode === "true" })}
        />
      )}
    </div>
  );
}
