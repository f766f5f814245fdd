import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { eraseUploads, type LoadOptions } from "../api/loading";
import type { Task } from "../api/tasks";
import { TableButtons } from "../pages/table_buttons";
import { TaskView } from "../pages/task_view";
import { Button } from "../widgets/controls";
import { PreviewStep } from "./preview_step";
import { SourceStep, type Source } from "./source_step";

const steps = ["Choose data", "Preview", "Load"];

function tableNameFor({ title }: Source): string {
  const words = title.split(".")[0]?.match(/[\p{L}\p{N}]+/gu) ?? ["data"];
  return words.join("_").toLowerCase();
}

export function LoadPage({ isShown }: { isShown: boolean }): JSX.Element {
  const [source, setSource] = useState<Source>();
  const [options, setOptions] = useState<LoadOptions>({ table: "" });
  const [taskId, setTaskId] = useState<string>();
  const step = Number(source !== undefined) + Number(taskId !== undefined);

  const choose = (chosen: Source): void => {
    setOptions({ table: tableNameFor(chosen) });
    setSource(chosen);
  };
  const startAfresh = (): void => {
    eraseUploads(source?.uploads ?? []);
    setSource(undefined);
    setTaskId(undefined);
  };
  const nextSteps = (task: Task): JSX.Element => (
    <>
      <Button onClick={startAfresh}>Load other data</Button>
      {task.statusCode === "SUCCESS" ? (
        <TableButtons name={task.dataSource} isProminent />
      ) : (
        <Button look="primary" onClick={() => setTaskId(undefined)}>
          Change the settings
        </Button>
      )}
    </>
  );

  return (
    <div class="load-page" hidden={!isShown}>
      <ol class="steps">
        {steps.map((title, index) => (
          <li key={title} aria-current={index === step ? "step" : undefined} class={index < step ? "done" : ""}>
            {title}
          </li>
        ))}
      </ol>
      <div class="step" hidden={step !== 0}>
        <SourceStep onChosen={choose} />
      </div>
      {source && !taskId && (
        <PreviewStep
          source={source}
          options={options}
          onOptions={setOptions}
          onStarted={setTaskId}
          onBack={startAfresh}
        />
      )}
      {taskId && (
        <section class="card load-task">
          <TaskView id={taskId} whenOver={nextSteps} />
        </section>
      )}
    </div>
  );
}
