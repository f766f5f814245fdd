import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { asError, get, ServerError } from "../api/http";
import { planLoad, type LoadOptions, type LoadPlan } from "../api/loading";
import { lookUpMark, runQuery, type Result } from "../api/sql";
import { startTask } from "../api/tasks";
import { openQuery } from "../navigation";
import { Grid } from "../results/grid";
import { bytes, shortCount } from "../text/amounts";
import { Button, Failure, Meter } from "../widgets/controls";
import { useAction, useFetched } from "../widgets/hooks";
import { inFormTerms, SettingsForm } from "./settings_form";
import type { Source } from "./source_step";

const previewRows = 200;
const typingPauseMillis = 200;

interface Preview {
  /** Those that it was made for. */
  options: LoadOptions;
  plan?: LoadPlan;
  rows?: Result;
  error?: Error;
}

async function makePreview(source: Source, options: LoadOptions, signal: AbortSignal): Promise<Preview> {
  const preview: Preview = { options };
  try {
    const plan = (preview.plan = await planLoad(source.paths, options, signal));
    const { columns, rows } = await runQuery(lookUpMark + plan.query, { sqlOuterLimit: previewRows }, signal);
    const labelled = columns.map(({ name, type }, index) => ({
      name,
      type: plan.columns[index]?.multiValue ? "MULTI-VALUE" : type,
    }));
    return { ...preview, rows: { columns: labelled, rows } };
  } catch (thrown) {
    const error =
      thrown instanceof ServerError ? new ServerError(thrown.message, inFormTerms(thrown.hint)) : asError(thrown);
    return { ...preview, error };
  }
}

function usePreview(source: Source, options: LoadOptions): Preview | undefined {
  const [preview, setPreview] = useState<Preview>();
  useEffect(() => {
    const controller = new AbortController();
    const update = async (): Promise<void> => {
      const made = await makePreview(source, options, controller.signal);
      if (!controller.signal.aborted) setPreview((last) => ({ plan: last?.plan, ...made }));
    };
    const timer = setTimeout(() => void update(), typingPauseMillis);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [source, options]);
  return preview;
}

const listTables = (): Promise<string[]> => get("druid/v2/datasources");

interface PreviewStepProps {
  source: Source;
  options: LoadOptions;
  onOptions: (options: LoadOptions) => void;
  onStarted: (taskId: string) => void;
  onBack: () => void;
}

export function PreviewStep({ source, options, onOptions, onStarted, onBack }: PreviewStepProps): JSX.Element {
  const preview = usePreview(source, options);
  const tables = useFetched(listTables).value;
  const [isStarting, setStarting] = useState(false);
  const [refusal, act] = useAction();
  const plan = preview?.plan;
  const isCurrent = preview?.options === options;
  const statement = isCurrent && preview.rows && options.table !== "" ? plan?.statement : undefined;
  const load = (): void => {
    setStarting(true);
    act(() =>
      startTask(statement ?? "")
        .then(onStarted)
        .finally(() => setStarting(false)),
    );
  };

  return (
    <div class="preview-step">
      <section class="card preview" aria-label="Preview">
        <header class="bar">
          <strong class="source-title">{source.title}</strong>
          {plan && (
            <span class="status">
              {bytes(plan.bytes)} · about {shortCount(plan.estimatedRows)} rows
            </span>
          )}
          <span class="spring" />
          {!isCurrent && <Meter />}
          <Button onClick={onBack}>Other data</Button>
        </header>
        <Failure error={preview?.error} />
        {plan?.notes.map((note) => (
          <p key={note} class="notice warn">
            {inFormTerms(note)}
          </p>
        ))}
        {preview?.rows && <Grid result={preview.rows} />}
      </section>
      <aside class="card">
        <SettingsForm
          options={options}
          plan={plan}
          tableExists={tables?.includes(options.table) ?? false}
          onChange={(changes) => onOptions({ ...options, ...changes })}
        />
        <Failure error={refusal} />
        <footer class="bar">
          <Button disabled={!statement} onClick={() => openQuery(statement ?? "", "edit")}>
            Edit as SQL
          </Button>
          <span class="spring" />
          <Button look="primary" icon="upload" disabled={!statement || isStarting} onClick={load}>
            Load
          </Button>
        </footer>
      </aside>
    </div>
  );
}
