import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { duration } from "../text/amounts";
import { Button, SearchField } from "../widgets/controls";
import type { Outcome } from "./run";

export interface PastRun {
  sql: string;
  state: Outcome["state"];
  summary: string;
  millis: number;
}

const longestHistory = 100;

export function withRun(history: PastRun[], run: PastRun): PastRun[] {
  return [run, ...history.filter(({ sql }) => sql !== run.sql)].slice(0, longestHistory);
}

interface HistoryProps {
  history: PastRun[];
  onPick: (sql: string) => void;
  onClear: () => void;
}

export function History({ history, onPick, onClear }: HistoryProps): JSX.Element {
  const [search, setSearch] = useState("");
  return (
    <>
      <SearchField label="Find a statement" value={search} onChange={setSearch} />
      <div class="history">
        {history
          .filter(({ sql }) => sql.toLowerCase().includes(search.toLowerCase()))
          .map(({ sql, state, summary, millis }) => (
            <button key={sql} type="button" class="option" onClick={() => onPick(sql)}>
              <code>{sql}</code>
              <small class={state}>
                {summary} · {duration(millis)}
              </small>
            </button>
          ))}
        {history.length === 0 ? (
          <p class="caption">What you run is kept here, in this browser.</p>
        ) : (
          <Button look="quiet" onClick={onClear}>
            Clear the history
          </Button>
        )}
      </div>
    </>
  );
}
