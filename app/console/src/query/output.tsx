import type { JSX } from "preact";
import { ResultChart } from "../results/chart";
import { DownloadMenu } from "../results/download_menu";
import { Grid } from "../results/grid";
import { StageGraph } from "../stages/stage_graph";
import { counted, duration } from "../text/amounts";
import { Empty, Failure, Meter, Tabs } from "../widgets/controls";
import type { Run } from "./run";

const views = [
  { name: "Results", icon: "table" },
  { name: "Chart", icon: "chart" },
  { name: "Stages", icon: "graph" },
] as const;

export type View = (typeof views)[number]["name"];

function Status({ run: { outcome, report, millis } }: { run: Run }): JSX.Element {
  const progress =
    report?.state === "accepted" ? "Waiting for a slot" : `${counted(report?.rowsRead ?? 0, "row")} read`;
  return (
    <span role="status" class={outcome?.isCut ? "status notable" : "status"}>
      {!outcome && <Meter />}
      {outcome?.summary ?? progress} · {duration(millis)}
    </span>
  );
}

function Body({ run, view }: { run: Run | undefined; view: View }): JSX.Element {
  if (!run) {
    return (
      <Empty icon="prompt">
        <p>
          <kbd>Ctrl</kbd> <kbd>Enter</kbd> runs the statement at the cursor, or the selection.
        </p>
        <p>
          New here? <a href="#load">Load a file</a>, and chart it.
        </p>
      </Empty>
    );
  }
  const { id, outcome, report } = run;
  if (view === "Stages" || !outcome) return <StageGraph report={outcome ? report : (report ?? undefined)} />;
  if (outcome.result) {
    return view === "Chart" ? (
      <ResultChart key={id} result={outcome.result} />
    ) : (
      <Grid key={id} result={outcome.result} />
    );
  }
  if (outcome.error) return <></>;
  return (
    <Empty icon={outcome.state === "success" ? "check" : "stop"}>
      <p>{outcome.summary}.</p>
    </Empty>
  );
}

interface OutputProps {
  run: Run | undefined;
  view: View;
  onView: (view: View) => void;
}

export function Output({ run, view, onView }: OutputProps): JSX.Element {
  const outcome = run?.outcome;
  return (
    <section class="output card" aria-label="Output">
      <header class="bar">
        <Tabs tabs={views} current={view} onChange={onView} />
        <span class="spring" />
        {run && <Status run={run} />}
        {outcome?.result && <DownloadMenu result={outcome.result} isCut={outcome.isCut ?? false} />}
      </header>
      <Failure error={outcome?.error} />
      <Body run={run} view={view} />
    </section>
  );
}
