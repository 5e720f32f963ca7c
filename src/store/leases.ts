import { type Expression, type RawBuilder, sql } from "kysely";
import { type Database, keyOf } from "./tables.ts";
import { chunks, type Writer } from "./writer.ts";

/** How long an owner that renews nothing keeps its trees. */
export const LEASE_MS = 7000;

/** The right to append to one tree. Each new owner gets the next epoch. */
export interface Lease {
  tree: string;
  owner: string;
  epoch: number;
}

export interface Holder {
  owner: string | null;
  epoch: number;
  /** By the database's clock, which is the only one that all machines share. */
  expiresAt: number;
  expired: boolean;
}

export class LeaseLost extends Error {
  override readonly name = "LeaseLost";

  constructor(message = "Another process has taken this session over.") {
    super(message);
  }
}

const NOW: RawBuilder<number> = sql`now_ms()`;

export const EXPIRY: Expression<number> = sql`now_ms() + ${sql.lit(LEASE_MS)}`;

/** What to select from `trees` for `holderIn`. */
export const HOLDER_COLUMNS = ["owner", "epoch", "expires_at", NOW.as("now")] as const;

export function holderIn(row: { owner: string | null; epoch: number; expires_at: number; now: number }): Holder {
  return { owner: row.owner, epoch: row.epoch, expiresAt: row.expires_at, expired: row.expires_at < row.now };
}

/** Who owns each tree, and which processes they have started. */
export class Leases {
  readonly #db: Database;
  readonly #writer: Writer;

  constructor(db: Database, writer: Writer) {
    this.#db = db;
    this.#writer = writer;
  }

  async holderOf(tree: string): Promise<Holder | undefined> {
    const row = await this.#db.selectFrom("trees").select(HOLDER_COLUMNS).where("id", "=", tree).executeTakeFirst();
    return row && holderIn(row);
  }

  /** Takes a tree from the holder that was seen, unless that one has renewed since, or someone else was quicker. */
  async take(tree: string, owner: string, seen: Holder): Promise<Lease | undefined> {
    const epoch = seen.epoch + 1;
    const taken = await this.#writer.write((tx, again) =>
      tx
        .updateTable("trees")
        .set({ owner, epoch, expires_at: EXPIRY })
        .where("id", "=", tree)
        .where((eb) => {
          const unchanged = eb.and({ epoch: seen.epoch, expires_at: seen.expiresAt });
          return again ? eb.or([unchanged, eb.and({ epoch, owner })]) : unchanged;
        })
        .returning("key")
        .executeTakeFirst(),
    );
    return taken && { tree, owner, epoch };
  }

  /** Extends some leases of one owner, and gives those that still held. */
  renew(leases: Lease[]): Promise<Set<Lease>> {
    return this.#writer.write(async (tx) => {
      const kept = new Set<Lease>();
      for (const some of chunks(leases)) {
        const rows = await tx
          .updateTable("trees")
          .set({ expires_at: EXPIRY })
          .where((eb) => eb.or(some.map(({ tree, owner, epoch }) => eb.and({ id: tree, owner, epoch }))))
          .returning(["id", "epoch"])
          .execute();
        for (const lease of some)
          if (rows.some(({ id, epoch }) => id === lease.tree && epoch === lease.epoch)) kept.add(lease);
      }
      return kept;
    });
  }

  async release({ tree, epoch }: Lease): Promise<void> {
    await this.#writer.write((tx) =>
      tx.updateTable("trees").set({ owner: null }).where("id", "=", tree).where("epoch", "=", epoch).execute(),
    );
  }

  async recordProcess(tree: string, identity: string): Promise<void> {
    await this.#writer.write((tx) =>
      tx
        .insertInto("processes")
        .values({ tree: keyOf(tx, tree), identity })
        .execute(),
    );
  }

  async forgetProcess(identity: string): Promise<void> {
    await this.#writer.write((tx) => tx.deleteFrom("processes").where("identity", "=", identity).execute());
  }

  async processesOf(tree: string): Promise<string[]> {
    const query = this.#db.selectFrom("processes").select("identity").where("tree", "=", keyOf(this.#db, tree));
    return (await query.execute()).map(({ identity }) => identity);
  }
}
