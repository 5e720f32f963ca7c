import type { Selectable } from "kysely";
import type { RunStatus } from "../core/events.ts";
import type { Usage } from "../core/usage.ts";
import type { Views } from "../core/views.ts";
import { dropUnusedDefinitions } from "./definitions.ts";
import { HOLDER_COLUMNS, type Holder, holderIn, type Lease, LeaseLost } from "./leases.ts";
import { type Database, keyOf, type Tables } from "./tables.ts";
import type { Writer } from "./writer.ts";

export interface TreeRow {
  /** Its place in the order of creation. */
  key: number;
  id: string;
  cwd: string | null;
  title: string;
  status: RunStatus;
  seq: number;
  usage: Usage;
  createdAt: string;
  updatedAt: string;
  holder: Holder;
}

export interface TreeQuery {
  cwd?: string;
  status?: RunStatus;
  /** Only trees created before the one with this key. */
  before?: number;
  limit: number;
}

const TREE_COLUMNS = [
  "key",
  "id",
  "cwd",
  "title",
  "status",
  "seq",
  "usage",
  "created_at",
  "updated_at",
  ...HOLDER_COLUMNS,
] as const;

/** What can be read about trees without folding them, and the definitions that they froze. */
export class Catalogue {
  readonly #db: Database;
  readonly #writer: Writer;

  constructor(db: Database, writer: Writer) {
    this.#db = db;
    this.#writer = writer;
  }

  /** Newest first. */
  async trees({ cwd, status, before, limit }: TreeQuery): Promise<TreeRow[]> {
    let query = this.#db.selectFrom("trees").select(TREE_COLUMNS).orderBy("key", "desc").limit(limit);
    if (cwd !== undefined) query = query.where("cwd", "=", cwd);
    if (status !== undefined) query = query.where("status", "=", status);
    if (before !== undefined) query = query.where("key", "<", before);
    return (await query.execute()).map(treeRow);
  }

  async tree(id: string): Promise<TreeRow | undefined> {
    const row = await this.#db.selectFrom("trees").select(TREE_COLUMNS).where("id", "=", id).executeTakeFirst();
    return row && treeRow(row);
  }

  /** Some of the sessions whose id starts with a prefix, each with its tree. */
  async sessionsStartingWith(prefix: string): Promise<{ session: string; tree: string }[]> {
    if (!/^[0-9a-f-]+$/.test(prefix)) return [];
    const bound = (digit: string): string =>
      prefix + "........-....-....-....-............".slice(prefix.length).replaceAll(".", digit);
    return this.#db
      .selectFrom("views")
      .innerJoin("trees", "trees.key", "views.tree")
      .select(["views.id as session", "trees.id as tree"])
      .where("kind", "=", "session")
      .where("views.id", ">=", bound("0"))
      .where("views.id", "<=", bound("f"))
      .limit(100)
      .execute();
  }

  /** A tree's views of the given kinds as of one moment, each kind in the order of creation. */
  async views<Kind extends keyof Views>(tree: string, ...kinds: Kind[]): Promise<{ [K in Kind]: Views[K][] }> {
    const rows = await this.#db
      .selectFrom("views")
      .select(["kind", "data"])
      .where("tree", "=", keyOf(this.#db, tree))
      .where("kind", "in", kinds)
      .orderBy("key")
      .execute();
    const ofKind = (kind: Kind): unknown[] =>
      rows.filter((row) => row.kind === kind).map(({ data }) => JSON.parse(data));
    return Object.fromEntries(kinds.map((kind) => [kind, ofKind(kind)])) as { [K in Kind]: Views[K][] };
  }

  /** The jobs of any tree that finished under a key with this prefix, which is made of letters, digits and dashes. */
  async finishedJobs(keyPrefix: string): Promise<Views["session"][]> {
    const rows = await this.#db
      .selectFrom("views")
      .select("data")
      .where("kind", "=", "session")
      .where("data", "like", `%"job":{"key":"${keyPrefix}%`)
      .orderBy("key")
      .execute();
    return rows.map(({ data }): Views["session"] => JSON.parse(data)).filter(({ state }) => state === "finished");
  }

  async thaw<Frozen>(hash: string): Promise<Frozen> {
    const query = this.#db.selectFrom("definitions").select("body").where("hash", "=", hash);
    return JSON.parse((await query.executeTakeFirstOrThrow()).body);
  }

  /** Deletes a tree with all its rows, and the definitions that no tree uses any more. Only its owner can. */
  async delete({ tree, epoch }: Lease): Promise<void> {
    const left = await this.#writer.write(async (tx) => {
      await tx.deleteFrom("trees").where("id", "=", tree).where("epoch", "=", epoch).execute();
      await dropUnusedDefinitions(tx);
      return tx.selectFrom("trees").select("key").where("id", "=", tree).executeTakeFirst();
    });
    if (left) throw new LeaseLost();
  }
}

function treeRow(row: Omit<Selectable<Tables["trees"]>, "definitions"> & { now: number }): TreeRow {
  const { key, id, cwd, title, seq, created_at: createdAt, updated_at: updatedAt } = row;
  const [status, usage] = [row.status as RunStatus, JSON.parse(row.usage)];
  return { key, id, cwd, title, status, seq, usage, createdAt, updatedAt, holder: holderIn(row) };
}
