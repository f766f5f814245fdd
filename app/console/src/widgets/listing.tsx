import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { count } from "../text/amounts";
import { Button, Failure, SearchField } from "./controls";
import { nextOrder, sorted, sortLabel, type Order } from "./sorting";

export interface ListColumn<Row> {
  title: string;
  /** What is sorted and searched. */
  key: (row: Row) => string | number;
  show?: (row: Row) => ComponentChildren;
  look?: "number" | "long";
}

export function numberColumn<Row>(
  title: string,
  key: (row: Row) => number,
  spell: (amount: number) => string = count,
): ListColumn<Row> {
  return { title, key, show: (row) => spell(key(row)), look: "number" };
}

interface ListingProps<Row> {
  title: string;
  rows: Row[] | undefined;
  error?: Error;
  columns: ListColumn<Row>[];
  identify: (row: Row) => string;
  actions?: (row: Row) => ComponentChildren;
  tools?: ComponentChildren;
  whenEmpty: ComponentChildren;
}

const rowsPerPage = 50;

/** A titled table that can be searched, sorted and paged. */
export function Listing<Row>(props: ListingProps<Row>): JSX.Element {
  const { title, rows, columns, actions } = props;
  const [search, setSearch] = useState("");
  const [order, setOrder] = useState<Order>();
  const [wantedPage, setPage] = useState(0);

  const matches = (row: Row): boolean =>
    columns.some((column) => String(column.key(row)).toLowerCase().includes(search.toLowerCase()));
  const found = sorted((rows ?? []).filter(matches), order, (row, column) => columns[column]?.key(row) ?? null);
  const pages = Math.ceil(found.length / rowsPerPage);
  const page = Math.max(Math.min(wantedPage, pages - 1), 0);

  return (
    <section class="listing" aria-label={title}>
      <header>
        <h1>{title}</h1>
        {rows && <span class="badge">{count(found.length)}</span>}
        <span class="spring" />
        <SearchField label={`Search ${title.toLowerCase()}`} value={search} onChange={setSearch} />
        {props.tools}
      </header>
      <Failure error={props.error} />
      <div class="card">
        {rows?.length === 0 ? (
          props.whenEmpty
        ) : (
          <table>
            <thead>
              <tr>
                {columns.map((column, index) => (
                  <th key={column.title} class={column.look} aria-sort={sortLabel(order, index)}>
                    <button type="button" onClick={() => setOrder(nextOrder(order, index))}>
                      {column.title}
                    </button>
                  </th>
                ))}
                {actions && <th aria-label="Actions" />}
              </tr>
            </thead>
            <tbody>
              {found.slice(page * rowsPerPage, (page + 1) * rowsPerPage).map((row) => (
                <tr key={props.identify(row)}>
                  {columns.map(({ title: heading, key, show = key, look }) => (
                    <td key={heading} class={look} title={look === "long" ? String(key(row)) : undefined}>
                      {show(row)}
                    </td>
                  ))}
                  {actions && <td class="actions">{actions(row)}</td>}
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </div>
      {pages > 1 && (
        <footer>
          <Button disabled={page === 0} onClick={() => setPage(page - 1)}>
            Previous
          </Button>
          Page {page + 1} of {pages}
          <Button disabled={page === pages - 1} onClick={() => setPage(page + 1)}>
            Next
          </Button>
        </footer>
      )}
    </section>
  );
}
