import type { ComponentChildren, JSX } from "preact";
import { ServerError } from "../api/http";
import { Icon, type IconName } from "./icon";

interface ButtonProps {
  icon?: IconName;
  look?: "plain" | "primary" | "quiet" | "danger";
  title?: string;
  disabled?: boolean;
  onClick: () => void;
  children?: ComponentChildren;
}

export function Button({ icon, look = "plain", title, disabled, onClick, children }: ButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={`button ${look}`}
      title={title}
      aria-label={children === undefined ? title : undefined}
      disabled={disabled}
      onClick={onClick}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export type Choices = readonly (readonly [value: string, label: string])[];

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function Select({ label, value, choices, onChange }: FieldProps & { choices: Choices }): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function TextField({ label, value, hint, onChange }: FieldProps & { hint?: string }): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        value={value}
        placeholder={hint}
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

export function SearchField({ label, value, onChange }: FieldProps): JSX.Element {
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

interface TabsProps<Name extends string> {
  tabs: readonly { name: Name; icon?: IconName }[];
  current: Name;
  onChange: (name: Name) => void;
}

export function Tabs<Name extends string>({ tabs, current, onChange }: TabsProps<Name>): JSX.Element {
  return (
    <div class="tabs" role="tablist">
      {tabs.map(({ name, icon }) => (
        <button key={name} type="button" role="tab" aria-selected={name === current} onClick={() => onChange(name)}>
          {icon && <Icon name={icon} />}
          {name}
        </button>
      ))}
    </div>
  );
}

const tones: Record<string, string> = {
  success: "good",
  finished: "good",
  live: "good",
  published: "good",
  running: "busy",
  realtime: "busy",
  draining: "warn",
  suspended: "warn",
  canceled: "warn",
  failed: "bad",
  unhealthy: "bad",
  unreachable: "bad",
  refused: "bad",
};

export function StateBadge({ state }: { state: string }): JSX.Element {
  const word = state.toLowerCase().replace("_supervisor", "");
  return <span class={`badge ${tones[word] ?? ""}`}>{word}</span>;
}

export function Failure({ error }: { error: Error | string | null | undefined }): JSX.Element | null {
  if (!error) return null;
  return (
    <div class="notice bad" role="alert">
      <p>{typeof error === "string" ? error : error.message}</p>
      {error instanceof ServerError && error.hint && <p class="hint">{error.hint}</p>}
    </div>
  );
}

export function Empty({ icon, children }: { icon: IconName; children: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <Icon name={icon} />
      {children}
    </div>
  );
}

/** Without a share, it shows only that work goes on. */
export function Meter({ share }: { share?: number }): JSX.Element {
  return (
    <span class={share === undefined ? "meter endless" : "meter"}>
      <span style={share === undefined ? {} : { width: `${Math.min(100 * share, 100)}%` }} />
    </span>
  );
}
