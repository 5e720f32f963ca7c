import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { Kysely, SqliteDialect, type SqliteStatement } from "kysely";
import { StoreError } from "./store-error.ts";
import type { Database } from "./tables.ts";

/** Opens a database file that only its user can read, or `:memory:`. Every commit is synced. */
export async function openSqlite(path: string, patienceMs: number): Promise<{ db: Database; tidy(): void }> {
  if (path !== ":memory:") createPrivately(path);
  const file = new Sqlite(path, { timeout: patienceMs });
  await useWriteAheadLog(file, patienceMs);
  file.pragma("synchronous = full");
  file.function("now_ms", () => Date.now());

  const statements = new Map<string, SqliteStatement>();
  const prepare = (text: string): SqliteStatement => {
    // After a full disk SQLite has rolled back by itself, and a second rollback would hide that error.
    if (text === "rollback" && !file.inTransaction) return prepare("select 1");
    // A deferred transaction fails at once when it has to upgrade its lock; an immediate one waits its turn.
    const statement = statements.get(text) ?? compile(file, text === "begin" ? "begin immediate" : text);
    statements.set(text, statement);
    return statement;
  };
  return {
    db: new Kysely({ dialect: new SqliteDialect({ database: { prepare, close: () => file.close() } }) }),
    tidy() {
      if (!file.open || file.inTransaction) return;
      file.pragma("busy_timeout = 0");
      try {
        file.pragma("wal_checkpoint(truncate)");
      } catch {
        // On a full disk the log stays as it is, and holds everything.
      }
      file.pragma(`busy_timeout = ${patienceMs}`);
    },
  };
}

function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Only for a new file: closing a descriptor of an open database would drop this process's locks on it.
  try {
    appendFileSync(path, "", { flag: "ax", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

/** The switch does not wait for other processes that open a new file at the same moment. */
async function useWriteAheadLog(file: Sqlite.Database, patienceMs: number): Promise<void> {
  for (const deadline = Date.now() + patienceMs; ; await sleep(20)) {
    try {
      explaining(file, () => file.pragma("journal_mode = wal"));
      return;
    } catch (error) {
      if (error instanceof StoreError && error.fault === "locked" && Date.now() < deadline) continue;
      file.close();
      throw error;
    }
  }
}

function compile(file: Sqlite.Database, text: string): SqliteStatement {
  const statement: SqliteStatement = explaining(file, () => file.prepare(text));
  return {
    reader: statement.reader,
    all: (parameters) => explaining(file, () => statement.all(parameters)),
    run: (parameters) => explaining(file, () => statement.run(parameters)),
    iterate: (parameters) => statement.iterate(parameters),
  };
}

/** Turns the faults that a user can put right into errors that say how. */
function explaining<Result>(file: Sqlite.Database, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const code = error instanceof Sqlite.SqliteError ? error.code : "";
    const store = `The store at ${file.name}`;
    if (code.startsWith("SQLITE_BUSY"))
      throw new StoreError("locked", `${store} is locked by another program. Close that program, then try again.`);
    if (/^SQLITE_(FULL|IOERR_(WRITE|SHMSIZE|FSYNC))/.test(code))
      throw new StoreError(
        "full",
        `${store} cannot be written: its disk is full or failing. Free some space, then resume.`,
      );
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(code))
      throw new StoreError(
        "damaged",
        `${store} is damaged. Restore it from a backup, or move it away to start afresh.`,
      );
    throw error;
  }
}
