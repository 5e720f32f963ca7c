import { UsageError } from "../core/usage-error.ts";
import { Catalogue } from "./catalogue.ts";
import { CommandTable } from "./command-table.ts";
import { Journal } from "./journal.ts";
import { Leases } from "./leases.ts";
import { type Engine, migrate } from "./migrate.ts";
import { JOURNAL_SCHEMA } from "./migrations.ts";
import { openSqlite } from "./sqlite.ts";
import type { Database } from "./tables.ts";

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

/** Opens the store at a file path, or `:memory:`, and brings it up to date. */
export async function openStore(location: string): Promise<Store> {
  const { db, tidy } = await openSqlite(location).catch((error) => cannotOpen(location, error));
  try {
    await migrate(db, "sqlite", JOURNAL_SCHEMA);
  } catch (error) {
    await db.destroy();
    cannotOpen(location, error);
  }
  return {
    db,
    engine: "sqlite",
    journal: new Journal(db),
    leases: new Leases(db),
    commands: new CommandTable(db),
    catalogue: new Catalogue(db),
    tidy,
    close: () => db.destroy(),
  };
}

function cannotOpen(location: string, cause: unknown): never {
  if (cause instanceof UsageError) throw cause;
  const advice = "Nothing in it was changed. Repair it or move it away, or set TEAMLOOM_HOME to another folder.";
  throw new UsageError(`Cannot open the store at ${location}: ${(cause as Error).message}. ${advice}`, { cause });
}
