import { type Kysely, sql } from "kysely";
import { UsageError } from "../core/usage-error.ts";

export type Engine = "sqlite" | "postgres";

export type Migration<Tables> = (db: Kysely<Tables>, engine: Engine) => Promise<void>;

/** A set of tables. Its version is the number of its migrations that a store has had. A released one never changes. */
export interface Schema<Tables> {
  name: string;
  migrations: Migration<Tables>[];
}

type Versions = Kysely<{ schema_versions: { name: string; version: number } }>;

/** Brings a schema up to this release, in one transaction. One from a newer release is refused untouched. */
export async function migrate<Tables>(
  db: Kysely<Tables>,
  engine: Engine,
  { name, migrations }: Schema<Tables>,
): Promise<void> {
  const isCurrent = (version: number): boolean => {
    if (version <= migrations.length) return version === migrations.length;
    throw new UsageError("The store was written by a newer release of Teamloom. Upgrade Teamloom to open it.");
  };
  // A new store has no version table. If that is not why this fails, the transaction below says what is.
  if (isCurrent(await versionOf(db as unknown as Versions, name).catch(() => 0))) return;

  await db.transaction().execute(async (tx) => {
    const versions = tx as unknown as Versions;
    if (engine === "postgres") await sql`select pg_advisory_xact_lock(hashtext('teamloom'))`.execute(tx);
    await tx.schema
      .createTable("schema_versions")
      .ifNotExists()
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("version", "integer", (column) => column.notNull())
      .execute();
    const found = await versionOf(versions, name);
    if (isCurrent(found)) return;
    for (const migration of migrations.slice(found)) await migration(tx, engine);
    await versions.deleteFrom("schema_versions").where("name", "=", name).execute();
    await versions.insertInto("schema_versions").values({ name, version: migrations.length }).execute();
  });
}

async function versionOf(db: Versions, name: string): Promise<number> {
  const row = await db.selectFrom("schema_versions").select("version").where("name", "=", name).executeTakeFirst();
  return row?.version ?? 0;
}
