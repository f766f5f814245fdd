import type { JSX } from "preact";
import { useCallback, useState } from "preact/hooks";
import { readFolder } from "../api/loading";
import { bytes, count } from "../text/amounts";
import { Button, Empty, Failure, TextField } from "../widgets/controls";
import { useFetched } from "../widgets/hooks";
import { Icon } from "../widgets/icon";

export const lastPart = (path: string): string => path.split("/").findLast((part) => part !== "") ?? path;

export function FileBrowser({ onPick }: { onPick: (path: string) => void }): JSX.Element {
  const [trail, setTrail] = useState<string[]>([]);
  const [typed, setTyped] = useState("");
  const folder = trail.at(-1) ?? "";
  const { value, error } = useFetched(useCallback(() => readFolder(folder), [folder]));
  const goTo = (next: string[]): void => {
    setTrail(next);
    setTyped(next.at(-1) ?? "");
  };

  if (folder === "" && value?.total === 0) {
    return (
      <Empty icon="folder">
        <p>
          The server reads no folder. Start it with <code>--read-root DIR</code> to pick files there.
        </p>
      </Empty>
    );
  }
  return (
    <>
      <div class="trail">
        {["Read roots", ...trail].map((step, depth) => (
          <Button
            key={step}
            look="quiet"
            icon={depth === 0 ? "server" : "chevron"}
            onClick={() => goTo(trail.slice(0, depth))}
          >
            {lastPart(step)}
          </Button>
        ))}
      </div>
      <Failure error={error} />
      <div class="files">
        {!error &&
          value?.entries.map(({ path, isFolder, size }) => (
            <button key={path} type="button" onClick={() => (isFolder ? goTo([...trail, path]) : onPick(path))}>
              <Icon name={isFolder ? "folder" : "file"} />
              <span>{folder === "" ? path : lastPart(path)}</span>
              {!isFolder && <small>{bytes(size)}</small>}
            </button>
          ))}
        {value && value.total > value.entries.length && (
          <p class="caption">And {count(value.total - value.entries.length)} more.</p>
        )}
      </div>
      <footer>
        <TextField label="A file, a folder or a pattern" hint="logs/*.json.gz" value={typed} onChange={setTyped} />
        <Button look="primary" disabled={typed === ""} onClick={() => onPick(typed)}>
          Preview
        </Button>
      </footer>
    </>
  );
}
