import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { eraseUploads, upload, type Upload } from "../api/loading";
import { Button, Failure, Meter, Tabs } from "../widgets/controls";
import { useAction } from "../widgets/hooks";
import { Icon } from "../widgets/icon";
import { FileBrowser, lastPart } from "./file_browser";

export interface Source {
  title: string;
  /** As the server reads them. */
  paths: string[];
  uploads: Upload[];
}

const ways = [
  { name: "Upload", icon: "upload" },
  { name: "Paste", icon: "paste" },
  { name: "Pick on the server", icon: "folder" },
] as const;

async function uploadAll(files: File[], onProgress: (share: number) => void): Promise<Source> {
  const totalBytes = files.reduce((sum, file) => sum + file.size, 0);
  const uploads: Upload[] = [];
  let earlierBytes = 0;
  try {
    for (const file of files) {
      uploads.push(await upload(file, (sentBytes) => onProgress((earlierBytes + sentBytes) / totalBytes)));
      earlierBytes += file.size;
    }
  } catch (thrown) {
    eraseUploads(uploads);
    throw thrown;
  }
  return { title: files.map((file) => file.name).join(", "), paths: uploads.map((each) => each.path), uploads };
}

function DropZone({ onFiles }: { onFiles: (files: File[]) => void }): JSX.Element {
  const [isHovered, setHovered] = useState(false);
  return (
    <label
      class={isHovered ? "drop-zone hovered" : "drop-zone"}
      onDragOver={(event) => {
        event.preventDefault();
        setHovered(true);
      }}
      onDragLeave={() => setHovered(false)}
      onDrop={(event) => {
        event.preventDefault();
        setHovered(false);
        onFiles([...(event.dataTransfer?.files ?? [])]);
      }}
    >
      <Icon name="upload" />
      <strong>Drop files here, or choose them</strong>
      <small>CSV, TSV, JSON or Parquet. Text may be compressed.</small>
      <input
        type="file"
        multiple
        aria-label="Files"
        onChange={(event) => onFiles([...(event.currentTarget.files ?? [])])}
      />
    </label>
  );
}

export function SourceStep({ onChosen }: { onChosen: (source: Source) => void }): JSX.Element {
  const [way, setWay] = useState<(typeof ways)[number]["name"]>("Upload");
  const [pasted, setPasted] = useState("");
  const [sentShare, setSentShare] = useState<number>();
  const [error, act] = useAction();
  const sendFiles = (files: File[]): void => {
    if (files.length === 0) return;
    setSentShare(0);
    act(() =>
      uploadAll(files, setSentShare)
        .then(onChosen)
        .finally(() => setSentShare(undefined)),
    );
  };

  return (
    <section class="card source">
      <header class="bar">
        <Tabs tabs={ways} current={way} onChange={setWay} />
      </header>
      <div class="source-body">
        <Failure error={error} />
        {sentShare !== undefined && (
          <p class="status" role="status">
            Sending <Meter share={sentShare} />
          </p>
        )}
        {way === "Upload" && sentShare === undefined && <DropZone onFiles={sendFiles} />}
        {way === "Paste" && (
          <>
            <textarea
              aria-label="Data"
              rows={14}
              wrap="off"
              spellcheck={false}
              placeholder={"timestamp,movie,tags\n2024-05-01 20:00:00,Metropolis,silent|sci-fi"}
              value={pasted}
              onInput={(event) => setPasted(event.currentTarget.value)}
            />
            <footer>
              <Button
                look="primary"
                disabled={pasted.trim() === "" || sentShare !== undefined}
                onClick={() => sendFiles([new File([pasted], "pasted")])}
              >
                Preview
              </Button>
            </footer>
          </>
        )}
        {way === "Pick on the server" && (
          <FileBrowser onPick={(path) => onChosen({ title: lastPart(path), paths: [path], uploads: [] })} />
        )}
      </div>
    </section>
  );
}
