import { type ColumnDefinitionBuilder, sql } from "kysely";
import type { Migration, Schema } from "./migrate.ts";
import type { Tables } from "./tables.ts";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const ofTree = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder =>
  column.notNull().references("trees.key").onDelete("cascade");

const MIGRATIONS: Migration<Tables>[] = [
  async (db, engine) => {
    const { schema } = db;
    const serial = engine === "postgres" ? "bigserial" : "integer";
    // Ids are searched by range, which a language's collation would order otherwise.
    const bytewise = engine === "postgres" ? sql`text collate "C"` : "text";
    // SQLite gets this function with each connection.
    if (engine === "postgres") {
      await sql`create function now_ms() returns bigint language sql
        as 'select (extract(epoch from clock_timestamp()) * 1000)::bigint'`.execute(db);
    }
    await schema
      .createTable("trees")
      .addColumn("key", serial, (column) => column.primaryKey())
      .addColumn("id", "text", (column) => column.notNull().unique())
      .addColumn("cwd", "text")
      .addColumn("title", "text", required)
      .addColumn("status", "text", required)
      .addColumn("seq", "bigint", required)
      .addColumn("usage", "text", required)
      .addColumn("created_at", "text", required)
      .addColumn("updated_at", "text", required)
      .addColumn("owner", "text")
      .addColumn("epoch", "integer", required)
      .addColumn("expires_at", "bigint", required)
      .addColumn("definitions", "text")
      .execute();
    await schema.createIndex("trees_by_cwd").on("trees").column("cwd").execute();
    await schema.createIndex("trees_by_status").on("trees").column("status").execute();
    await schema.createIndex("trees_by_owner").on("trees").column("owner").execute();
    await schema
      .createTable("events")
      .addColumn("tree", "bigint", ofTree)
      .addColumn("seq", "bigint", required)
      .addColumn("format", "integer", required)
      .addColumn("type", "text", required)
      .addColumn("session", "text")
      .addColumn("at", "text", required)
      .addColumn("body", "text", required)
      .addPrimaryKeyConstraint("events_key", ["tree", "seq"])
      .execute();
    await schema
      .createTable("views")
      .addColumn("key", serial, (column) => column.primaryKey())
      .addColumn("tree", "bigint", ofTree)
      .addColumn("kind", "text", required)
      .addColumn("id", bytewise, required)
      .addColumn("data", "text", required)
      .addUniqueConstraint("views_unique", ["tree", "kind", "id"])
      .execute();
    await schema.createIndex("views_by_id").on("views").columns(["kind", "id"]).execute();
    await schema
      .createTable("commands")
      .addColumn("key", serial, (column) => column.primaryKey())
      .addColumn("id", "text", (column) => column.notNull().unique())
      .addColumn("tree", "bigint", ofTree)
      .addColumn("body", "text", required)
      .addColumn("result", "text")
      .execute();
    await schema
      .createTable("processes")
      .addColumn("tree", "bigint", ofTree)
      .addColumn("identity", "text", required)
      .execute();
    await schema
      .createTable("definitions")
      .addColumn("hash", "text", (column) => column.primaryKey())
      .addColumn("body", "text", required)
      .execute();
  },
];

export const JOURNAL_SCHEMA: Schema<Tables> = { name: "journal", migrations: MIGRATIONS };
