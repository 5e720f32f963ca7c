import { type Database, keyOf } from "./tables.ts";

/** How long an owner that renews nothing keeps its trees. */
export const LEASE_MS = 8000;

/** The right to append to one tree. Each new owner gets the next epoch. */
export interface Lease {
  tree: string;
  owner: string;
  epoch: number;
}

export interface Holder {
  owner: string | null;
  epoch: number;
  expired: boolean;
}

export class LeaseLost extends Error {
  override readonly name = "LeaseLost";

  constructor() {
    super("Another process has taken this session over.");
  }
}

export function expiry(): string {
  return new Date(Date.now() + LEASE_MS).toISOString();
}

export function holderIn(row: { owner: string | null; epoch: number; expires_at: string }): Holder {
  return { owner: row.owner, epoch: row.epoch, expired: Date.parse(row.expires_at) < Date.now() };
}

/** Who owns each tree, and which processes they have started. */
export class Leases {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async holderOf(tree: string): Promise<Holder | undefined> {
    const query = this.#db.selectFrom("trees").select(["owner", "epoch", "expires_at"]).where("id", "=", tree);
    const row = await query.executeTakeFirst();
    return row && holderIn(row);
  }

  /** Takes a tree from the holder that was seen, unless someone else was quicker. */
  async take(tree: string, owner: string, seen: Holder): Promise<Lease | undefined> {
    const epoch = seen.epoch + 1;
    const taken = await this.#db
      .updateTable("trees")
      .set({ owner, epoch, expires_at: expiry() })
      .where("id", "=", tree)
      .where("epoch", "=", seen.epoch)
      .returning("key")
      .executeTakeFirst();
    return taken && { tree, owner, epoch };
  }

  /** Extends all of an owner's leases, and says which trees it still has. */
  async renew(owner: string): Promise<Set<string>> {
    const query = this.#db
      .updateTable("trees")
      .set({ expires_at: expiry() })
      .where("owner", "=", owner)
      .returning("id");
    return new Set((await query.execute()).map(({ id }) => id));
  }

  async release({ tree, epoch }: Lease): Promise<void> {
    await this.#db
      .updateTable("trees")
      .set({ owner: null })
      .where("id", "=", tree)
      .where("epoch", "=", epoch)
      .execute();
  }

  async recordProcess(tree: string, identity: string): Promise<void> {
    await this.#db
      .insertInto("processes")
      .values({ tree: keyOf(this.#db, tree), identity })
      .execute();
  }

  async forgetProcess(identity: string): Promise<void> {
    await this.#db.deleteFrom("processes").where("identity", "=", identity).execute();
  }

  async processesOf(tree: string): Promise<string[]> {
    const query = this.#db.selectFrom("processes").select("identity").where("tree", "=", keyOf(this.#db, tree));
    return (await query.execute()).map(({ identity }) => identity);
  }
}
