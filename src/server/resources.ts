import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import type { ZodType } from "zod";
import { ApiError, missing } from "./api-error.ts";
import { fitting, mapPage, pageFrom, placeBefore } from "./paging.ts";
import type { KeyRole } from "./schemas/access.ts";
import type { Page, PageQuery, Versioned } from "./schemas/common.ts";
import type { ServerDatabase, ServerTables } from "./tables.ts";

export interface ResourceKind<Definition> {
  kind: ServerTables["resources"]["kind"];
  /** Gives a stored definition the defaults of fields that are newer than it. */
  schema: ZodType<Definition>;
  hostFieldsOf(definition: Definition): string[];
}

type Row = Omit<Versioned, "host_fields"> & { key: number; bytes: number };
type Which = { id?: string; upTo?: number; before?: number };

/** Agents or environments. Saving one adds a version, and no version ever changes. */
export class Resources<Definition extends object> {
  readonly of: ResourceKind<Definition>;
  readonly #db: ServerDatabase;

  constructor(db: ServerDatabase, of: ResourceKind<Definition>) {
    this.#db = db;
    this.of = of;
  }

  list(query: PageQuery): Promise<Page<Definition & Versioned>> {
    return this.#page({ before: placeBefore(query) }, query, "key");
  }

  async versions(id: string, query: PageQuery): Promise<Page<Definition & Versioned>> {
    await this.get(id);
    return this.#page({ id, upTo: placeBefore(query) - 1 }, query, "version");
  }

  /** The latest version, unless one is named. `field` is where a request's body names it. */
  async get(id: string, version?: number, field?: string): Promise<Definition & Versioned> {
    const [row] = await this.#rows({ id, upTo: version }, 1);
    if (row && row.version === (version ?? row.version)) return this.#read(row);
    return missing(`${version ? `version ${version} of ` : ""}${this.of.kind} ${id}`, field);
  }

  async savedBy(one: Versioned): Promise<KeyRole | undefined> {
    return (await this.#saved(one))?.saved_by;
  }

  /** Creates one, or adds the version that follows `previous`. */
  async save(definition: Definition, role: KeyRole, previous?: Versioned): Promise<Definition & Versioned> {
    const [id, version, now] = [previous?.id ?? randomUUID(), (previous?.version ?? 0) + 1, new Date().toISOString()];
    await this.#db.transaction().execute(async (tx) => {
      const head = previous
        ? tx
            .updateTable("resources")
            .set({ version })
            .where("id", "=", id)
            .where("version", "=", previous.version)
            .returning("id")
        : tx.insertInto("resources").values({ id, kind: this.of.kind, version, created_at: now }).returning("id");
      if (!(await head.executeTakeFirst()))
        throw new ApiError("conflict", `the ${this.of.kind} has changed since it was read.`, "version");
      const row = { id, version, body: JSON.stringify(definition), saved_by: role, updated_at: now };
      await tx.insertInto("resource_versions").values(row).execute();
    });
    return this.get(id, version);
  }

  async delete(id: string): Promise<void> {
    await this.#db.deleteFrom("resources").where("id", "=", id).execute();
  }

  async #page(which: Which, { limit }: PageQuery, place: "key" | "version"): Promise<Page<Definition & Versioned>> {
    const rows = await this.#rows(which, limit + 1);
    return mapPage(
      pageFrom(rows, fitting(rows, limit), (row) => row[place]),
      (row) => this.#read(row),
    );
  }

  /** Newest first: the latest version of each, or with `upTo` every version up to that one. */
  #rows({ id, upTo, before }: Which, limit: number): Promise<Row[]> {
    let query = this.#db
      .selectFrom("resources as head")
      .innerJoin("resource_versions as saved", "saved.id", "head.id")
      .select([
        "key",
        "head.id",
        "saved.version",
        "created_at",
        "updated_at",
        sql<number>`octet_length(body)`.as("bytes"),
      ])
      .where("kind", "=", this.of.kind);
    query =
      upTo === undefined
        ? query.whereRef("saved.version", "=", "head.version")
        : query.where("saved.version", "<=", upTo);
    if (id !== undefined) query = query.where("head.id", "=", id);
    if (before !== undefined) query = query.where("key", "<", before);
    return query.orderBy("key", "desc").orderBy("saved.version", "desc").limit(limit).execute();
  }

  async #read({ key: _key, bytes: _bytes, ...head }: Row): Promise<Definition & Versioned> {
    const { body } = (await this.#saved(head)) ?? missing(`${this.of.kind} ${head.id}`);
    const definition = this.of.schema.parse(JSON.parse(body));
    return { ...head, ...definition, host_fields: this.of.hostFieldsOf(definition) };
  }

  #saved({ id, version }: Pick<Versioned, "id" | "version">): Promise<{ body: string; saved_by: KeyRole } | undefined> {
    const query = this.#db.selectFrom("resource_versions").select(["body", "saved_by"]);
    return query.where("id", "=", id).where("version", "=", version).executeTakeFirst();
  }
}
