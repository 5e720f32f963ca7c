import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { Kysely, SqliteDialect, type SqliteStatement } from "kysely";
import type { Database } from "./tables.ts";

const BUSY_MS = 15_000;

/** Opens a database file that only its user can read, or `:memory:`. Every commit is synced. */
export async function openSqlite(path: string): Promise<{ db: Database; tidy(): void }> {
  if (path !== ":memory:") {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // Only for a new file: closing a descriptor of an open database would drop this process's locks on it.
    try {
      appendFileSync(path, "", { flag: "ax", mode: 0o600 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
  const file = new Sqlite(path, { timeout: BUSY_MS });
  await useWriteAheadLog(file);
  file.pragma("synchronous = full");

  const statements = new Map<string, SqliteStatement>();
  const prepare = (text: string): SqliteStatement => {
    // A deferred transaction fails at once when it has to upgrade its lock; an immediate one waits its turn.
    const statement = statements.get(text) ?? file.prepare(text === "begin" ? "begin immediate" : text);
    statements.set(text, statement);
    // After a full disk SQLite has rolled back by itself, and a second rollback would hide that error.
    return text === "rollback" && !file.inTransaction ? prepare("select 1") : statement;
  };
  return {
    db: new Kysely({ dialect: new SqliteDialect({ database: { prepare, close: () => file.close() } }) }),
    tidy() {
      if (file.inTransaction) return;
      file.pragma("busy_timeout = 0");
      file.pragma("wal_checkpoint(truncate)");
      file.pragma(`busy_timeout = ${BUSY_MS}`);
    },
  };
}

/** The switch does not wait for other processes that open a new file at the same moment. */
async function useWriteAheadLog(file: Sqlite.Database): Promise<void> {
  for (const deadline = Date.now() + BUSY_MS; ; await sleep(20)) {
    try {
      file.pragma("journal_mode = wal");
      return;
    } catch (error) {
      if (error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY") && Date.now() < deadline)
        continue;
      file.close();
      throw error;
    }
  }
}
