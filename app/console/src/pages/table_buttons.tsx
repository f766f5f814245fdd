import type { JSX } from "preact";
import { readTables } from "../api/catalog";
import { ServerError } from "../api/http";
import { openQuery } from "../navigation";
import { chartQuery, sampleQuery } from "../query/starters";
import { Button, Failure } from "../widgets/controls";
import { useAction } from "../widgets/hooks";

/** The two ways to have a first look at a stored table. */
export function TableButtons({ name, isProminent }: { name: string; isProminent?: boolean }): JSX.Element {
  const [error, act] = useAction();
  const open = async (view: "grid" | "chart"): Promise<void> => {
    const table = (await readTables()).find((each) => each.schema === "druid" && each.name === name);
    if (!table) throw new ServerError(`There is no table [${name}].`);
    openQuery(view === "chart" ? await chartQuery(table) : sampleQuery(table), view);
  };
  return (
    <>
      <Failure error={error} />
      <Button look={isProminent ? "plain" : "quiet"} icon="prompt" onClick={() => act(() => open("grid"))}>
        Query
      </Button>
      <Button look={isProminent ? "primary" : "quiet"} icon="chart" onClick={() => act(() => open("chart"))}>
        Chart
      </Button>
    </>
  );
}
