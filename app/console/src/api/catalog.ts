import { lookUp, type Column } from "./sql";

export interface Table {
  schema: string;
  name: string;
  columns: Column[];
}

export interface Catalog {
  tables: Table[];
  functions: string[];
}

export async function readTables(): Promise<Table[]> {
  const columns = await lookUp<Column & { schema: string; table: string }>(
    `SELECT TABLE_SCHEMA AS "schema", TABLE_NAME AS "table", COLUMN_NAME AS "name", DATA_TYPE AS "type"
     FROM INFORMATION_SCHEMA.COLUMNS ORDER BY 1, 2, ORDINAL_POSITION`,
  );
  const tables: Table[] = [];
  for (const { schema, table, name, type } of columns) {
    const last = tables.at(-1);
    if (last?.schema === schema && last.name === table) last.columns.push({ name, type });
    else tables.push({ schema, name: table, columns: [{ name, type }] });
  }
  return tables;
}

export async function readCatalog(): Promise<Catalog> {
  const [tables, routines] = await Promise.all([
    readTables(),
    lookUp<{ name: string }>(`SELECT DISTINCT ROUTINE_NAME AS "name" FROM INFORMATION_SCHEMA.ROUTINES`),
  ]);
  return { tables, functions: routines.map((routine) => routine.name) };
}
