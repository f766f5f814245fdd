import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { send } from "../api/http";
import { Button, Failure } from "./controls";
import { useAction } from "./hooks";

interface DialogProps {
  title: string;
  isWide?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, isWide, onClose, children }: DialogProps): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => element.current?.showModal(), []);
  return (
    <dialog ref={element} class={isWide ? "wide" : ""} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <Button look="quiet" icon="close" title="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

export interface Question {
  title: string;
  consequence: string;
  verb: string;
  action: () => Promise<unknown>;
}

export function Confirmation({ question, onClose }: { question: Question; onClose: () => void }): JSX.Element {
  const [error, act] = useAction(onClose);
  return (
    <Dialog title={question.title} onClose={onClose}>
      <p>{question.consequence}</p>
      <Failure error={error} />
      <footer>
        <Button onClick={onClose}>Keep</Button>
        <Button look="danger" onClick={() => act(question.action)}>
          {question.verb}
        </Button>
      </footer>
    </Dialog>
  );
}

interface SpecDialogProps {
  title: string;
  path: string;
  example: object;
  onClose: () => void;
}

/** Posts JSON as it was typed, so that the server's errors point into it. */
export function SpecDialog({ title, path, example, onClose }: SpecDialogProps): JSX.Element {
  const [spec, setSpec] = useState(JSON.stringify(example, null, 2));
  const [error, act] = useAction(onClose);
  return (
    <Dialog title={title} isWide onClose={onClose}>
      <textarea
        aria-label="Spec"
        rows={22}
        spellcheck={false}
        value={spec}
        onInput={(event) => setSpec(event.currentTarget.value)}
      />
      <Failure error={error} />
      <footer>
        <Button look="primary" onClick={() => act(() => send("POST", path, spec))}>
          Submit
        </Button>
      </footer>
    </Dialog>
  );
}
