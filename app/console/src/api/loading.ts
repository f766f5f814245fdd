import { addressOf, errorIn, get, path, post, send, ServerError, unreachable } from "./http";

export interface Upload {
  id: string;
  path: string;
}

/** By XMLHttpRequest, since `fetch` does not tell how much it has sent. */
export function upload(file: File, onProgress: (sentBytes: number) => void): Promise<Upload> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", addressOf(path`volley/v1/uploads/${file.name}`));
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onerror = () => reject(new ServerError(`${file.name} was not sent. ${unreachable}`));
    request.onload = () => {
      if (request.status === 201) resolve(JSON.parse(request.responseText) as Upload);
      else reject(errorIn(request.status, request.responseText));
    };
    request.send(file);
  });
}

/** A failure is harmless: the server erases what is left after a day. */
export function eraseUploads(uploads: Upload[]): void {
  for (const { id } of uploads) send("DELETE", path`volley/v1/uploads/${id}`).catch(() => undefined);
}

export interface Folder {
  entries: { path: string; isFolder: boolean; size: number }[];
  total: number;
}

/** The empty path lists the read roots. */
export const readFolder = (folder: string): Promise<Folder> => get(path`volley/v1/files?path=${folder}`);

/** What is left out or empty is found from the data. */
export interface LoadOptions {
  table: string;
  replace?: boolean;
  delimiter?: string;
  header?: boolean;
  skipLines?: number;
  encoding?: string;
  decimalMark?: string;
  dateOrder?: string;
  listDelimiter?: string;
  timeColumn?: string;
  noTime?: boolean;
  timeFormat?: string;
  partitionBy?: string;
}

export interface LoadPlan {
  inputFormat: { type: string; delimiter?: string; findColumnsFromHeader?: boolean };
  bytes: number;
  estimatedRows: number;
  columns: { name: string; type: string; multiValue: boolean }[];
  timeColumn: string | null;
  timeFormat: string;
  partitionBy: string;
  notes: string[];
  query: string;
  statement: string;
}

export function planLoad(files: string[], options: LoadOptions, signal: AbortSignal): Promise<LoadPlan> {
  return post("volley/v1/load-plan", { ...options, files }, signal);
}
