import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Table } from "../api/catalog";
import { openQuery } from "../navigation";
import { Button, SearchField } from "../widgets/controls";
import { Icon } from "../widgets/icon";
import { typedName } from "./completion";
import { sampleQuery } from "./starters";

interface BranchProps {
  table: Table;
  search: string;
  startsOpen: boolean;
  onPick: (text: string) => void;
}

const mentions = (name: string, search: string): boolean => name.toLowerCase().includes(search.toLowerCase());

function TableBranch({ table, search, startsOpen, onPick }: BranchProps): JSX.Element {
  const [isChosen, setChosen] = useState(startsOpen);
  const isFoundByColumn = !mentions(table.name, search);
  const isOpen = isChosen || isFoundByColumn;
  return (
    <li>
      <div class="branch">
        <button type="button" aria-expanded={isOpen} title={table.name} onClick={() => setChosen(!isChosen)}>
          <Icon name="chevron" />
          <span>{table.name}</span>
        </button>
        <Button
          look="quiet"
          icon="play"
          title={`Show rows of ${table.name}`}
          onClick={() => openQuery(sampleQuery(table), "grid")}
        />
      </div>
      {isOpen && (
        <ul>
          {table.columns
            .filter(({ name }) => !isFoundByColumn || mentions(name, search))
            .map(({ name, type }) => (
              <li key={name}>
                <button type="button" class="leaf" title={name} onClick={() => onPick(typedName(name))}>
                  <span>{name}</span>
                  <small>{type}</small>
                </button>
              </li>
            ))}
        </ul>
      )}
    </li>
  );
}

export function TableTree({ tables, onPick }: { tables: Table[]; onPick: (text: string) => void }): JSX.Element {
  const [search, setSearch] = useState("");
  const storedCount = tables.filter((table) => table.schema === "druid").length;
  const found = tables.filter(
    (table) => mentions(table.name, search) || table.columns.some(({ name }) => mentions(name, search)),
  );
  const schemas = new Set(["druid", ...found.map((table) => table.schema)]);
  return (
    <>
      <SearchField label="Find a table or column" value={search} onChange={setSearch} />
      <div class="tree">
        {[...schemas].map((schema) => (
          <details key={schema} open={schema === "druid" || search !== ""}>
            <summary>{schema}</summary>
            <ul>
              {found
                .filter((table) => table.schema === schema)
                .map((table) => (
                  <TableBranch
                    key={table.name}
                    table={table}
                    search={search}
                    startsOpen={schema === "druid" && storedCount <= 3}
                    onPick={onPick}
                  />
                ))}
            </ul>
            {schema === "druid" && storedCount === 0 && (
              <p class="caption">
                No tables yet. <a href="#load">Load data</a>
              </p>
            )}
          </details>
        ))}
      </div>
    </>
  );
}
