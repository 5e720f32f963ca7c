import { UsageError } from "../core/usage-error.ts";
import { Catalogue } from "./catalogue.ts";
import { CommandTable } from "./command-table.ts";
import { Journal } from "./journal.ts";
import { Leases } from "./leases.ts";
import { type Engine, migrate } from "./migrate.ts";
import { JOURNAL_SCHEMA } from "./migrations.ts";
import { StoreError } from "./store-error.ts";
import type { Database } from "./tables.ts";
import { Writer } from "./writer.ts";

export interface Store {
  db: Database;
  engine: Engine;
  journal: Journal;
  leases: Leases;
  commands: CommandTable;
  catalogue: Catalogue;
  /** Gives back the disk space that writing took, when the store has fallen quiet. */
  tidy(): void;
  close(): Promise<void>;
}

/** How long a database that is locked or away is waited for. */
const PATIENCE_MS = 15_000;

/** Opens the store at a file path, `:memory:` or a `postgres://` URL, and brings it up to date. */
export async function openStore(location: string, patienceMs = PATIENCE_MS): Promise<Store> {
  const engine = /^postgres(ql)?:/.test(location) ? "postgres" : "sqlite";
  const { db, tidy } = await connect(engine, location, patienceMs).catch((error) => refuse(engine, location, error));
  try {
    await migrate(db, engine, JOURNAL_SCHEMA);
  } catch (error) {
    await db.destroy();
    refuse(engine, location, error);
  }
  const writer = new Writer(db, patienceMs);
  return {
    db,
    engine,
    journal: new Journal(db, writer),
    leases: new Leases(db, writer),
    commands: new CommandTable(db, writer),
    catalogue: new Catalogue(db, writer),
    tidy,
    close: () => writer.settled().then(() => db.destroy()),
  };
}

async function connect(engine: Engine, location: string, patienceMs: number): Promise<Pick<Store, "db" | "tidy">> {
  if (engine === "sqlite") return (await import("./sqlite.ts")).openSqlite(location, patienceMs);
  return { db: await (await import("./postgres.ts")).openPostgres(location, patienceMs), tidy() {} };
}

/** A URL may hold a password, so neither it nor an error that might carry it is passed on. */
function refuse(engine: Engine, location: string, cause: unknown): never {
  if (cause instanceof UsageError) throw cause;
  const { message } = cause as Error;
  if (cause instanceof StoreError) throw new UsageError(message);
  if (engine === "postgres") throw new UsageError(`Cannot open the PostgreSQL database: ${message}.`);
  if (/bindings file|NODE_MODULE_VERSION/.test(message)) {
    throw new UsageError("SQLite is not built for this version of Node. Run `npm rebuild better-sqlite3`.", { cause });
  }
  const advice = "Nothing in it was changed. Repair it or move it away, or set TEAMLOOM_HOME to another folder.";
  throw new UsageError(`Cannot open the store at ${location}: ${message}. ${advice}`, { cause });
}
