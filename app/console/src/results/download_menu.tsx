import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Result } from "../api/sql";
import { counted } from "../text/amounts";
import { Button } from "../widgets/controls";
import { Dialog } from "../widgets/dialog";
import { downloads, saveFile } from "./downloads";

export function DownloadMenu({ result, isCut }: { result: Result; isCut: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button icon="download" onClick={() => setOpen(true)}>
        Download
      </Button>
      {isOpen && (
        <Dialog
          title={`Download ${isCut ? "the first " : ""}${counted(result.rows.length, "row")}`}
          onClose={() => setOpen(false)}
        >
          {isCut && (
            <p class="notice warn">
              The query has more rows. Raise the row limit, or get them all with <code>volley sql --format csv</code>.
            </p>
          )}
          {downloads.map(({ title, detail, file, lines }) => (
            <button
              key={title}
              type="button"
              class="option"
              onClick={() => {
                saveFile(file, lines(result));
                setOpen(false);
              }}
            >
              <strong>{title}</strong>
              <small>{detail}</small>
            </button>
          ))}
        </Dialog>
      )}
    </>
  );
}
