import type { Compilable, CompiledQuery } from "kysely";
import type { Database } from "./tables.ts";

/** Stands for a value while its statement is built. */
class Slot {
  readonly row: number;
  readonly column: string;

  constructor(row: number, column: string) {
    this.row = row;
    this.column = column;
  }
}

export type Prebuilt<Row, Result = unknown> = (tx: Database, rows: Row[]) => Promise<Result[]>;

/**
 * A statement that every step runs. Building one takes longer than running it, so it is built once for each number
 * of rows and set of columns. All rows of a call have the same columns, and `build` must not look at their values.
 */
export function prebuilt<Row extends Record<string, unknown>, Result>(
  build: (rows: [Row, ...Row[]]) => Compilable<Result>,
): Prebuilt<Row, Result> {
  const built = new Map<string, CompiledQuery<Result>>();
  return async (tx, rows) => {
    const columns = Object.keys(rows[0] ?? {}).filter((column) => rows[0]?.[column] !== undefined);
    const shape = `${rows.length} ${columns}`;
    const slotsOf = (_: Row, row: number): unknown =>
      Object.fromEntries(columns.map((one) => [one, new Slot(row, one)]));
    const query = built.get(shape) ?? build(rows.map(slotsOf) as [Row, ...Row[]]).compile();
    built.set(shape, query);
    const parameters = query.parameters.map((value) =>
      value instanceof Slot ? rows[value.row]?.[value.column] : value,
    );
    return (await tx.executeQuery<Result>({ ...query, parameters })).rows;
  };
}
