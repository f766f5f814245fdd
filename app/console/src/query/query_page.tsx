import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { readCatalog } from "../api/catalog";
import { get, ServerError } from "../api/http";
import { onQueryOffer } from "../navigation";
import { count } from "../text/amounts";
import { Button, Failure, Select, Tabs, type Choices } from "../widgets/controls";
import { useFetched, useLatest, useStored } from "../widgets/hooks";
import { Editor } from "./editor";
import { History, withRun, type PastRun } from "./history";
import { Output, type View } from "./output";
import { useRunner, type RunSettings } from "./run";
import { changesTables } from "./statements";
import { TableTree } from "./table_tree";

const sideTabs = [
  { name: "Tables", icon: "table" },
  { name: "History", icon: "clock" },
] as const;

/** Browsers cannot scroll through much more than the last. */
const rowLimits: Choices = [1000, 100_000, 500_000].map((limit) => [String(limit), count(limit)]);

async function readEngines(): Promise<Choices> {
  const { engines } = await get<{ engines: { name: string }[] }>("druid/v2/sql/engines");
  return engines.map(({ name }) => [name, name]);
}

function Splitter({ onDrag }: { onDrag: (pixels: number) => void }): JSX.Element {
  const steps: Record<string, number> = { ArrowUp: -24, ArrowDown: 24 };
  return (
    <div
      class="splitter"
      role="separator"
      aria-label="Height of the editor"
      tabIndex={0}
      onKeyDown={(event) => onDrag(steps[event.key] ?? 0)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientY }) => {
        if (currentTarget.hasPointerCapture(pointerId)) onDrag(clientY - currentTarget.getBoundingClientRect().top - 6);
      }}
    />
  );
}

export function QueryPage({ isShown }: { isShown: boolean }): JSX.Element {
  const { value: catalog, error: catalogError, refresh: refreshCatalog } = useFetched(readCatalog);
  const engines = useFetched(readEngines).value ?? [["native", "native"]];
  const [text, setText] = useStored("text", "");
  const [history, setHistory] = useStored<PastRun[]>("history", []);
  const [settings, setSettings] = useStored<RunSettings>("settings", { engine: "native", rowLimit: 100_000 });
  const [editorHeight, setEditorHeight] = useStored("editor height", 210);
  const [sideTab, setSideTab] = useState<(typeof sideTabs)[number]["name"]>("Tables");
  const [view, setView] = useState<View>("Results");
  const { run, start, cancel } = useRunner();
  const engine = engines.some(([name]) => name === settings.engine) ? settings.engine : "native";
  const isRunning = run !== undefined && run.outcome === undefined;

  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>();
  const runCurrent = async (): Promise<void> => {
    const submission = editor.current?.submit();
    const ended = submission && (await start(submission, { ...settings, engine }));
    if (!submission || !ended) return;
    const { state, summary, error } = ended.outcome;
    if (error instanceof ServerError) submission.markError(error);
    setHistory((last) => withRun(last, { sql: submission.sql, state, summary, millis: ended.millis }));
    if (changesTables(submission)) refreshCatalog();
  };

  const latest = useLatest({ text, catalog, runCurrent });
  useLayoutEffect(() => {
    if (!host.current) return;
    editor.current = new Editor(host.current, latest.current.text, {
      catalog: () => latest.current.catalog ?? { tables: [], functions: [] },
      onRun: () => void latest.current.runCurrent(),
      onChange: (typed) => setText(() => typed),
    });
    onQueryOffer(({ sql, then }) => {
      editor.current?.show(sql);
      if (then === "edit") return;
      setView(then === "chart" ? "Chart" : "Results");
      void latest.current.runCurrent();
    });
  }, [latest, setText]);

  useEffect(() => {
    if (!isShown) return;
    refreshCatalog();
    editor.current?.focus();
  }, [isShown, refreshCatalog]);

  return (
    <div class="query-page" hidden={!isShown}>
      <aside class="card">
        <header class="bar">
          <Tabs tabs={sideTabs} current={sideTab} onChange={setSideTab} />
        </header>
        <Failure error={catalogError} />
        {sideTab === "History" ? (
          <History history={history} onPick={(sql) => editor.current?.show(sql)} onClear={() => setHistory(() => [])} />
        ) : (
          catalog && <TableTree tables={catalog.tables} onPick={(name) => editor.current?.insert(name)} />
        )}
      </aside>
      <div class="workbench">
        <section class="card">
          <div ref={host} class="editor" style={{ height: editorHeight }} />
          <footer class="bar">
            <Button
              look="primary"
              icon="play"
              title="Ctrl+Enter"
              disabled={isRunning}
              onClick={() => void runCurrent()}
            >
              Run
            </Button>
            {isRunning && (
              <Button icon="stop" onClick={cancel}>
                Cancel
              </Button>
            )}
            <span class="spring" />
            <Select
              label="Engine"
              value={engine}
              choices={engines}
              onChange={(name) => setSettings((last) => ({ ...last, engine: name }))}
            />
            <Select
              label="Row limit"
              value={String(settings.rowLimit)}
              choices={rowLimits}
              onChange={(limit) => setSettings((last) => ({ ...last, rowLimit: Number(limit) }))}
            />
          </footer>
        </section>
        <Splitter
          onDrag={(pixels) => setEditorHeight((last) => Math.min(Math.max(last + pixels, 60), innerHeight - 240))}
        />
        <Output run={run} view={view} onView={setView} />
      </div>
    </div>
  );
}
