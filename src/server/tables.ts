import { randomUUID } from "node:crypto";
import type { ColumnDefinitionBuilder, Generated, Kysely } from "kysely";
import type { Schema } from "../store/migrate.ts";
import type { Tables } from "../store/tables.ts";
import type { KeyRole } from "./schemas/access.ts";

/** The server's tables beside the journal's. Payloads are JSON in text columns, and times are ISO strings. */
export interface ServerTables extends Pick<Tables, "trees"> {
  api_keys: {
    key: Generated<number>;
    id: string;
    hash: string;
    /** A `link` is exchanged once for a `console` key. */
    kind: "api" | "link" | "console";
    name: string;
    role: KeyRole;
    prefix: string;
    created_at: string;
    expires_at: string | null;
    revoked_at: string | null;
  };
  resources: { key: Generated<number>; id: string; kind: "agent" | "environment"; version: number; created_at: string };
  resource_versions: { id: string; version: number; body: string; saved_by: KeyRole; updated_at: string };
  vaults: { key: Generated<number>; id: string; name: string; key_ids: string; created_at: string; updated_at: string };
  vault_secrets: { vault: string; name: string; sealed: string };
  launches: {
    id: string;
    idempotency_key: string | null;
    request_hash: string;
    summary: string;
    plan: string;
    /** The input files, until the workspace is prepared. */
    pending_files: string | null;
  };
}

export type ServerDatabase = Kysely<ServerTables>;

type Column = ColumnDefinitionBuilder;

const required = (column: Column): Column => column.notNull();
const unique = (column: Column): Column => column.notNull().unique();
const partOf = (owner: string) => (column: Column) => column.notNull().references(`${owner}.id`).onDelete("cascade");

export const SERVER_SCHEMA: Schema<ServerTables> = {
  name: "server",
  migrations: [
    async (db, engine) => {
      const listed = (table: string) =>
        db.schema
          .createTable(table)
          .addColumn("key", engine === "postgres" ? "serial" : "integer", (column) => column.primaryKey())
          .addColumn("id", "text", unique)
          .addColumn("created_at", "text", required);
      await listed("api_keys")
        .addColumn("hash", "text", unique)
        .addColumn("kind", "text", required)
        .addColumn("name", "text", required)
        .addColumn("role", "text", required)
        .addColumn("prefix", "text", required)
        .addColumn("expires_at", "text")
        .addColumn("revoked_at", "text")
        .execute();
      await listed("resources").addColumn("kind", "text", required).addColumn("version", "integer", required).execute();
      await db.schema
        .createTable("resource_versions")
        .addColumn("id", "text", partOf("resources"))
        .addColumn("version", "integer", required)
        .addColumn("saved_by", "text", required)
        .addColumn("updated_at", "text", required)
        .addColumn("body", "text", required)
        .addPrimaryKeyConstraint("resource_versions_key", ["id", "version"])
        .execute();
      await listed("vaults")
        .addColumn("name", "text", required)
        .addColumn("key_ids", "text", required)
        .addColumn("updated_at", "text", required)
        .execute();
      await db.schema
        .createTable("vault_secrets")
        .addColumn("vault", "text", partOf("vaults"))
        .addColumn("name", "text", required)
        .addColumn("sealed", "text", required)
        .addPrimaryKeyConstraint("vault_secrets_key", ["vault", "name"])
        .execute();
      await db.schema
        .createTable("launches")
        .addColumn("id", "text", (column) => partOf("trees")(column).primaryKey())
        .addColumn("idempotency_key", "text", (column) => column.unique())
        .addColumn("request_hash", "text", required)
        .addColumn("summary", "text", required)
        .addColumn("plan", "text", required)
        .addColumn("pending_files", "text")
        .execute();

      // Here they are made exactly once, however many servers start together, and stay deleted if someone deletes them.
      for (const kind of ["agent", "environment"] as const) {
        const [first, now] = [{ id: randomUUID(), version: 1 }, new Date().toISOString()];
        const body = JSON.stringify({ name: "Default" });
        await db
          .insertInto("resources")
          .values({ ...first, kind, created_at: now })
          .execute();
        await db
          .insertInto("resource_versions")
          .values({ ...first, body, saved_by: "admin", updated_at: now })
          .execute();
      }
    },
  ],
};
