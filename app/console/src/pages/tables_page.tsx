import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { path, ServerError } from "../api/http";
import { lookUp } from "../api/sql";
import { awaitTask, startTask } from "../api/tasks";
import { bytes, chunkRange, count } from "../text/amounts";
import { quotedName } from "../text/quoting";
import { Button, Empty } from "../widgets/controls";
import { Confirmation, type Question } from "../widgets/dialog";
import { useFetched } from "../widgets/hooks";
import { Listing, numberColumn, type ListColumn } from "../widgets/listing";
import { TableButtons } from "./table_buttons";

interface StoredTable {
  name: string;
  rows: number;
  size: number;
  segments: number;
  start: string;
  end: string;
}

const listTables = (): Promise<StoredTable[]> =>
  lookUp(
    `SELECT datasource AS "name", SUM(num_rows) AS "rows", SUM("size") AS "size", COUNT(*) AS "segments",
       MIN("start") AS "start", MAX("end") AS "end"
     FROM sys.segments WHERE is_active = 1 GROUP BY 1 ORDER BY 1`,
  );

const columns: ListColumn<StoredTable>[] = [
  { title: "Name", key: (table) => table.name, show: (table) => <strong>{table.name}</strong>, look: "long" },
  numberColumn("Rows", (table) => table.rows),
  numberColumn("Size", (table) => table.size, bytes),
  {
    ...numberColumn("Segments", (table) => table.segments),
    show: (table) => <a href={path`#segments/${table.name}`}>{count(table.segments)}</a>,
  },
  { title: "Time chunks", key: (table) => table.start, show: (table) => chunkRange(table.start, table.end) },
];

const dropping = ({ name }: StoredTable): Question => ({
  title: `Drop ${name}?`,
  consequence: "Its segments are marked unused. They stay in storage, and can be restored, until they are killed.",
  verb: "Drop",
  action: async () => {
    const { errorMsg } = await awaitTask(await startTask(`DROP TABLE ${quotedName(name)}`));
    if (errorMsg) throw new ServerError(errorMsg);
  },
});

export function TablesPage(): JSX.Element {
  const { value, error, refresh } = useFetched(listTables, 10_000);
  const [question, setQuestion] = useState<Question>();
  const close = (): void => {
    setQuestion(undefined);
    refresh();
  };
  return (
    <div class="list-page">
      <Listing
        title="Tables"
        rows={value}
        error={error}
        columns={columns}
        identify={(table) => table.name}
        actions={(table) => (
          <>
            <TableButtons name={table.name} />
            <Button look="quiet" onClick={() => setQuestion(dropping(table))}>
              Drop
            </Button>
          </>
        )}
        whenEmpty={
          <Empty icon="table">
            <p>
              No tables yet. <a href="#load">Load data</a>
            </p>
          </Empty>
        }
      />
      {question && <Confirmation question={question} onClose={close} />}
    </div>
  );
}
