import { type ColumnDefinitionBuilder, sql } from "kysely";
import { UsageError } from "../core/usage-error.ts";
import type { Database } from "./tables.ts";

export type Engine = "sqlite" | "postgres";

type Migration = (db: Database, engine: Engine) => Promise<void>;

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const ofTree = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder =>
  column.notNull().references("trees.key").onDelete("cascade");

/** A store's version is the number of these that it has had. A released one never changes. */
const MIGRATIONS: Migration[] = [
  async ({ schema }, engine) => {
    const serial = engine === "postgres" ? "serial" : "integer";
    await schema
      .createTable("trees")
      .addColumn("key", serial, (column) => column.primaryKey())
      .addColumn("id", "text", (column) => column.notNull().unique())
      .addColumn("cwd", "text")
      .addColumn("title", "text", required)
      .addColumn("status", "text", required)
      .addColumn("seq", "integer", required)
      .addColumn("usage", "text", required)
      .addColumn("created_at", "text", required)
      .addColumn("updated_at", "text", required)
      .addColumn("owner", "text")
      .addColumn("epoch", "integer", required)
      .addColumn("expires_at", "text", required)
      .execute();
    await schema.createIndex("trees_by_cwd").on("trees").column("cwd").execute();
    await schema.createIndex("trees_by_owner").on("trees").column("owner").execute();
    await schema
      .createTable("events")
      .addColumn("tree", "integer", ofTree)
      .addColumn("seq", "integer", required)
      .addColumn("format", "integer", required)
      .addColumn("type", "text", required)
      .addColumn("session", "text")
      .addColumn("at", "text", required)
      .addColumn("body", "text", required)
      .addPrimaryKeyConstraint("events_key", ["tree", "seq"])
      .execute();
    await schema
      .createTable("views")
      .addColumn("key", engine === "postgres" ? "bigserial" : "integer", (column) => column.primaryKey())
      .addColumn("tree", "integer", ofTree)
      .addColumn("kind", "text", required)
      .addColumn("id", "text", required)
      .addColumn("data", "text", required)
      .addUniqueConstraint("views_unique", ["tree", "kind", "id"])
      .execute();
    await schema.createIndex("views_by_id").on("views").columns(["kind", "id"]).execute();
    await schema
      .createTable("commands")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("tree", "integer", ofTree)
      .addColumn("created_at", "text", required)
      .addColumn("body", "text", required)
      .addColumn("result", "text")
      .execute();
    await schema
      .createTable("processes")
      .addColumn("tree", "integer", ofTree)
      .addColumn("identity", "text", required)
      .execute();
    await schema
      .createTable("definitions")
      .addColumn("hash", "text", (column) => column.primaryKey())
      .addColumn("body", "text", required)
      .execute();
  },
];

/** Brings a store up to this release. One from a newer release is refused untouched. */
export async function migrate(db: Database, engine: Engine): Promise<void> {
  // A new store has no version table. If that is not why this fails, the transaction below says what is.
  if ((await versionOf(db).catch(() => 0)) === MIGRATIONS.length) return;
  await db.transaction().execute(async (tx) => {
    if (engine === "postgres") await sql`select pg_advisory_xact_lock(hashtext('teamloom'))`.execute(tx);
    await tx.schema.createTable("schema_version").ifNotExists().addColumn("version", "integer", required).execute();
    const version = await versionOf(tx);
    if (version > MIGRATIONS.length) {
      throw new UsageError("The store was written by a newer release of Teamloom. Upgrade Teamloom to open it.");
    }
    for (const migration of MIGRATIONS.slice(version)) await migration(tx, engine);
    await tx.deleteFrom("schema_version").execute();
    await tx.insertInto("schema_version").values({ version: MIGRATIONS.length }).execute();
  });
}

async function versionOf(db: Database): Promise<number> {
  return (await db.selectFrom("schema_version").select("version").executeTakeFirst())?.version ?? 0;
}
