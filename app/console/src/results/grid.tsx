import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { isNumeric, type Cell, type Result } from "../api/sql";
import { count } from "../text/amounts";
import { Dialog } from "../widgets/dialog";
import { useSize } from "../widgets/hooks";
import { nextOrder, sorted, sortLabel, type Order } from "../widgets/sorting";

// The first two match results.css.
const rowHeight = 26;
const characterWidth = 7.6;
const spareRows = 12;
const spareWidth = 300;
const longestCell = 60;

interface Lane {
  index: number;
  left: number;
  width: number;
}

/** Each column is as wide as its longest value in a sample from the whole result. */
function layOut({ columns, rows }: Result, gutter: number): Lane[] {
  const stride = Math.ceil(rows.length / 300);
  const sample = rows.filter((_row, index) => index % stride === 0 || index === rows.length - 1);
  let left = gutter;
  return columns.map(({ name, type }, index) => {
    const longest = Math.max(name.length + 2, type.length, ...sample.map((row) => String(row[index]).length));
    const width = Math.ceil(Math.min(longest, longestCell) * characterWidth) + 28;
    left += width;
    return { index, left: left - width, width };
  });
}

function CellText({ cell }: { cell: Cell }): JSX.Element {
  if (cell === null || cell === "") return <span class="absent">{cell === null ? "null" : "empty"}</span>;
  return <>{String(cell).slice(0, 4 * longestCell)}</>;
}

/** Draws only the cells in view, so that its cost does not grow with the result. */
export function Grid({ result }: { result: Result }): JSX.Element {
  const viewport = useRef<HTMLDivElement>(null);
  const size = useSize(viewport);
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const [order, setOrder] = useState<Order>();
  const [opened, setOpened] = useState<{ name: string; cell: Cell }>();

  const gutter = Math.ceil(count(result.rows.length).length * characterWidth) + 24;
  const lanes = useMemo(() => layOut(result, gutter), [result, gutter]);
  const rows = useMemo(() => sorted(result.rows, order, (row, column) => row[column] ?? null), [result, order]);

  const width = lanes.reduce((sum, lane) => sum + lane.width, gutter);
  const first = Math.max(Math.floor(scroll.top / rowHeight) - spareRows, 0);
  const rowsInView = rows.slice(first, first + Math.ceil(size.height / rowHeight) + 2 * spareRows);
  const lanesInView = lanes
    .filter(
      (lane) => lane.left + lane.width > scroll.left - spareWidth && lane.left < scroll.left + size.width + spareWidth,
    )
    .map(({ index, ...place }) => {
      const column = result.columns[index] ?? { name: "", type: "" };
      return { index, place, column, look: isNumeric(column) ? "cell number" : "cell" };
    });

  return (
    <div
      ref={viewport}
      class="grid"
      role="table"
      tabIndex={0}
      aria-rowcount={rows.length + 1}
      onScroll={({ currentTarget }) => setScroll({ top: currentTarget.scrollTop, left: currentTarget.scrollLeft })}
    >
      <div class="grid-head" role="row" style={{ width }}>
        <span class="gutter" style={{ width: gutter }} />
        {lanesInView.map(({ index, place, column, look }) => (
          <div key={index} class={look} style={place} role="columnheader" aria-sort={sortLabel(order, index)}>
            <button type="button" title={column.name} onClick={() => setOrder(nextOrder(order, index))}>
              {column.name}
            </button>
            <small>{column.type}</small>
          </div>
        ))}
      </div>
      <div class="grid-body" role="rowgroup" style={{ width, height: rows.length * rowHeight }}>
        {rowsInView.map((row, offset) => (
          <div
            key={first + offset}
            role="row"
            aria-rowindex={first + offset + 2}
            style={{ top: (first + offset) * rowHeight }}
          >
            <span class="gutter" style={{ width: gutter }}>
              {count(first + offset + 1)}
            </span>
            {lanesInView.map(({ index, place, column, look }) => (
              <div
                key={index}
                class={look}
                style={place}
                role="cell"
                onDblClick={() => setOpened({ name: column.name, cell: row[index] ?? null })}
              >
                <CellText cell={row[index] ?? null} />
              </div>
            ))}
          </div>
        ))}
      </div>
      {opened && (
        <Dialog title={opened.name} isWide onClose={() => setOpened(undefined)}>
          <pre>{String(opened.cell)}</pre>
        </Dialog>
      )}
    </div>
  );
}
