import { outlastOutage, StoreError } from "./store-error.ts";
import type { Database } from "./tables.ts";

/** Some statements that are stored whole or not at all. With `again`, an earlier try may have been stored already. */
type Write<Result> = (tx: Database, again: boolean) => Promise<Result>;

interface Waiting {
  write: Write<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Group commit: writes that arrive while one transaction is under way share the next. Being a process's only
 * writer of trees, it also keeps that process's transactions from deadlocking each other.
 */
export class Writer {
  readonly #db: Database;
  readonly #patienceMs: number;
  readonly #queue: Waiting[] = [];
  #writing: Promise<void> | undefined;

  constructor(db: Database, patienceMs: number) {
    this.#db = db;
    this.#patienceMs = patienceMs;
  }

  /** Resolves once the write is synced. */
  write<Result>(write: Write<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ write, resolve, reject });
      this.#writing ??= this.#writeQueue();
    });
  }

  async settled(): Promise<void> {
    await this.#writing;
  }

  async #writeQueue(): Promise<void> {
    await new Promise(setImmediate);
    while (this.#queue.length) await this.#commit(this.#queue.splice(0));
    this.#writing = undefined;
  }

  async #commit(group: Waiting[]): Promise<void> {
    try {
      const results = await outlastOutage(this.#patienceMs, (again) =>
        this.#db.transaction().execute(async (tx) => {
          const results: unknown[] = [];
          for (const { write } of group) results.push(await write(tx, again));
          return results;
        }),
      );
      for (const [index, { resolve }] of group.entries()) resolve(results[index]);
    } catch (error) {
      const waitedInVain = error instanceof StoreError && (error.fault === "away" || error.fault === "locked");
      if (waitedInVain || group.length === 1) for (const { reject } of group) reject(error);
      // One write may be to blame, and the others must not fail with it.
      else for (const waiting of group) await this.#commit([waiting]);
    }
  }
}

/** Few distinct statements stay prepared, and none nears a database's limit on parameters. */
const ROWS_PER_STATEMENT = 32;

export function* chunks<Item>(items: Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT)
    yield items.slice(start, start + ROWS_PER_STATEMENT);
}
