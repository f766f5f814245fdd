import type { JSX } from "preact";
import { useCallback, useRef } from "preact/hooks";
import { readReport, type QueryReport, type Stage } from "../api/monitor";
import { bytes, counted, duration, shortCount } from "../text/amounts";
import { Empty, Failure, StateBadge } from "../widgets/controls";
import { useFetched, useSize } from "../widgets/hooks";

const box = { width: 236, height: 168, gapAcross: 64, gapDown: 24 };
const smallestZoom = 0.72;

interface Placed {
  stage: Stage;
  left: number;
  top: number;
}

/** Data flows to the right. A stage stands just before its first reader, and level with its readers if it can. */
function place(stages: Stage[]): Placed[] {
  const stepsToEnd = stages.map(() => 0);
  const wantedTops = stages.map((): number | undefined => undefined);
  const freeTops: number[] = [];
  const tops: number[] = [];
  for (const [number, stage] of [...stages.entries()].reverse()) {
    const steps = stepsToEnd[number] ?? 0;
    const top = Math.max(wantedTops[number] ?? 0, freeTops[steps] ?? 0);
    tops[number] = top;
    freeTops[steps] = top + box.height + box.gapDown;
    for (const input of stage.inputs) {
      stepsToEnd[input] = Math.max(stepsToEnd[input] ?? 0, steps + 1);
      wantedTops[input] ??= top;
    }
  }
  const longest = Math.max(...stepsToEnd);
  return stages.map((stage, number) => ({
    stage,
    left: (longest - (stepsToEnd[number] ?? 0)) * (box.width + box.gapAcross),
    top: tops[number] ?? 0,
  }));
}

const blockedPartitions = (stage: Stage): number =>
  stage.state === "running" ? stage.partitions.filter((partition) => partition.state === "awaiting credit").length : 0;

function Edge({ from, to }: { from: Placed; to: Placed }): JSX.Element {
  const [x1, y1] = [from.left + box.width, from.top + box.height / 2];
  const [x2, y2] = [to.left, to.top + box.height / 2];
  const bend = box.gapAcross / 2;
  // An edge that passes other stages runs in the gap below them.
  const lane = from.top + box.height + box.gapDown / 2;
  const passesOthers = x2 - x1 > box.gapAcross;
  const detour = `C${x1 + bend} ${y1} ${x1 + bend / 2} ${lane} ${x1 + 2 * bend} ${lane}H${x2 - 2 * bend}`;
  const arrival = `C${x2 - bend} ${passesOthers ? lane : y1} ${x2 - bend} ${y2} ${x2 - 6} ${y2}`;
  const flow = blockedPartitions(from.stage) > 0 ? "blocked" : from.stage.state;
  return (
    <g class={`edge ${flow}`}>
      <path d={`M${x1} ${y1}${passesOthers ? detour : ""}${arrival}`} />
      <polygon points={`${x2 - 7},${y2 - 4} ${x2},${y2} ${x2 - 7},${y2 + 4}`} />
      <text x={x1 + 5} y={y1 - 8}>
        {bytes(from.stage.bytesWritten)}
      </text>
    </g>
  );
}

function StageBox({ placed: { stage, left, top }, number }: { placed: Placed; number: number }): JSX.Element {
  const blocked = blockedPartitions(stage);
  const figures = [
    { label: "Rows in", text: shortCount(stage.rowsRead) },
    { label: "Rows out", text: shortCount(stage.rowsWritten) },
    { label: "Time", text: duration(stage.millis) },
    { label: "Spill", text: bytes(stage.bytesSpilled), isNotable: stage.bytesSpilled > 0 },
  ];
  return (
    <article class={`stage ${stage.state}`} style={{ left, top, width: box.width, height: box.height }}>
      <header>
        <strong>Stage {number}</strong>
        <StateBadge state={stage.state} />
      </header>
      <p title={stage.description}>{stage.description}</p>
      <dl>
        {figures.map(({ label, text, isNotable }) => (
          <div key={label} class={isNotable ? "notable" : ""}>
            <dt>{label}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
      <div class="partitions">
        {stage.partitions.map((partition, index) => (
          <span
            key={index}
            data-state={stage.state === "running" ? partition.state : "finished"}
            title={`${partition.worker}: ${partition.state}; ${bytes(partition.creditBytes)} in flight, ${bytes(partition.heldBytes)} held`}
          />
        ))}
      </div>
      <small class={blocked > 0 ? "notable" : ""}>
        {blocked > 0
          ? `Backpressure on ${blocked} of ${counted(stage.partitions.length, "partition")}`
          : `${counted(stage.partitions.length, "partition")} on ${counted(stage.workers, "worker")}`}
      </small>
    </article>
  );
}

/** Shrinks to the width at hand while it stays legible, and scrolls beyond that. */
function Diagram({ stages }: { stages: Stage[] }): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const placed = place(stages);
  const width = Math.max(...placed.map(({ left }) => left)) + box.width;
  const height = Math.max(...placed.map(({ top }) => top)) + box.height + box.gapDown;
  const zoom = Math.min(Math.max((useSize(frame).width - 1) / width, smallestZoom), 1);
  return (
    <div ref={frame} class="stages-scroll">
      <div class="stages-canvas" style={{ width, height, zoom: String(zoom) }}>
        <svg width={width} height={height} aria-hidden="true">
          {placed.flatMap((to, number) =>
            to.stage.inputs.map(
              (input) => placed[input] && <Edge key={`${input}-${number}`} from={placed[input]} to={to} />,
            ),
          )}
        </svg>
        {placed.map((each, number) => (
          <StageBox key={number} placed={each} number={number} />
        ))}
      </div>
    </div>
  );
}

export function StageGraph({ report }: { report: QueryReport | null | undefined }): JSX.Element {
  if (!report || report.stages.length === 0) {
    const reason = report ? "No stage ran, as when the answer is in the cache." : "No stages are on record.";
    return <Empty icon="graph">{report !== undefined && report?.isOver !== false && <p>{reason}</p>}</Empty>;
  }
  return (
    <div class="stages">
      <Diagram stages={report.stages} />
      <p class="caption partitions-key">
        Partitions: <span data-state="working" /> working <span data-state="awaiting input" /> awaiting input
        <span data-state="awaiting credit" /> held back by their reader <span data-state="finished" /> finished
      </p>
    </div>
  );
}

const whileItRuns = (report: QueryReport | null): number | undefined => (report?.isOver === false ? 250 : undefined);

/** Follows a query that has begun, to its end. */
export function LiveStageGraph({ sqlQueryId }: { sqlQueryId: string }): JSX.Element {
  const read = useCallback(() => readReport(sqlQueryId), [sqlQueryId]);
  const { value, error } = useFetched(read, whileItRuns);
  return error ? <Failure error={error} /> : <StageGraph report={value} />;
}
