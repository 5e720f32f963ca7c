import type { ViewRow } from "../core/changed-views.ts";
import { EVENT_FORMAT, type RunStatus, type StoredEvent } from "../core/events.ts";
import type { Usage } from "../core/usage.ts";
import { UsageError } from "../core/usage-error.ts";
import type { CommandResult } from "./command-table.ts";
import { expiry, type Lease, LeaseLost } from "./leases.ts";
import { type Database, keyOf } from "./tables.ts";

/** What one tree stores in one transaction. */
export interface Batch {
  lease: Lease;
  /** With the first batch, which creates the tree. */
  birth?: { cwd: string | null; title: string };
  events: StoredEvent[];
  views: ViewRow[];
  answers: { id: string; result: CommandResult }[];
  head: { seq: number; status: RunStatus; usage: Usage };
}

export interface EventQuery {
  /** Only events with a greater `seq`. */
  after?: number;
  /** Only events with a smaller `seq`, and then the last `limit` of them. */
  before?: number;
  limit?: number;
  session?: string;
  types?: string[];
}

interface Waiting extends Batch {
  resolve(): void;
  reject(error: unknown): void;
}

const PAGE = 1000;
/** Few distinct statements stay prepared, and none nears a database's limit on parameters. */
const ROWS_PER_INSERT = 32;

/** Every tree's events. Batches that arrive while one commit is under way share the next. */
export class Journal {
  readonly #db: Database;
  #queue: Waiting[] = [];
  #writing = false;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Resolves once the batch is synced. It is refused whole, with `LeaseLost`, if the tree has another owner. */
  append(batch: Batch): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ ...batch, resolve, reject });
      if (this.#writing) return;
      this.#writing = true;
      setImmediate(() => this.#writeQueue());
    });
  }

  async read(
    tree: string,
    { after = 0, before, limit = PAGE, session, types }: EventQuery = {},
  ): Promise<StoredEvent[]> {
    let query = this.#db
      .selectFrom("events")
      .select(["seq", "format", "type", "session", "at", "body"])
      .where("tree", "=", keyOf(this.#db, tree))
      .where("seq", ">", after)
      .orderBy("seq", before === undefined ? "asc" : "desc")
      .limit(limit);
    if (before !== undefined) query = query.where("seq", "<", before);
    if (session) query = query.where("session", "=", session);
    if (types) query = query.where("type", "in", types);

    const events = (await query.execute()).map(({ seq, format, type, session, at, body }): StoredEvent => {
      if (format > EVENT_FORMAT)
        throw new UsageError("A newer release of Teamloom wrote this session. Upgrade to open it.");
      return { seq, at, type, ...(session && { session }), ...JSON.parse(body) };
    });
    return before === undefined ? events : events.reverse();
  }

  /** All events from a point on, a page in memory at a time. */
  async *replay(tree: string, query: Omit<EventQuery, "limit" | "before"> = {}): AsyncGenerator<StoredEvent[]> {
    for (let { after } = query; ; ) {
      const page = await this.read(tree, { ...query, after });
      if (page.length) yield page;
      if (page.length < PAGE) return;
      after = page.at(-1)?.seq;
    }
  }

  async #writeQueue(): Promise<void> {
    while (this.#queue.length) {
      const group = this.#queue.splice(0);
      try {
        const stale = await this.#db.transaction().execute(async (tx) => {
          const refused = new Set<Waiting>();
          for (const batch of group) if (!(await write(tx, batch))) refused.add(batch);
          return refused;
        });
        for (const batch of group) stale.has(batch) ? batch.reject(new LeaseLost()) : batch.resolve();
      } catch (error) {
        for (const batch of group) batch.reject(error);
      }
    }
    this.#writing = false;
  }
}

async function write(tx: Database, batch: Batch): Promise<boolean> {
  const tree = await advanceHead(tx, batch);
  if (tree === undefined) return false;

  for (const events of chunks(batch.events)) {
    const rows = events.map((event) => {
      const { seq, at, type, session = null, ...body } = event as StoredEvent & { session?: string };
      return { tree, seq, format: EVENT_FORMAT, type, session, at, body: JSON.stringify(body) };
    });
    await tx.insertInto("events").values(rows).execute();
  }
  for (const views of chunks(batch.views)) {
    await tx
      .insertInto("views")
      .values(views.map((view) => ({ tree, ...view })))
      .onConflict((conflict) =>
        conflict.columns(["tree", "kind", "id"]).doUpdateSet((eb) => ({ data: eb.ref("excluded.data") })),
      )
      .execute();
  }
  for (const { id, result } of batch.answers) {
    await tx
      .updateTable("commands")
      .set({ result: JSON.stringify(result) })
      .where("id", "=", id)
      .execute();
  }
  return true;
}

/** Gives the tree's key, or nothing if the lease is stale. */
async function advanceHead(tx: Database, { lease, birth, head }: Batch): Promise<number | undefined> {
  const now = new Date().toISOString();
  const row = { seq: head.seq, status: head.status, usage: JSON.stringify(head.usage), updated_at: now };
  const { tree: id, owner, epoch } = lease;
  const query = birth
    ? tx
        .insertInto("trees")
        .values({ id, ...birth, ...row, created_at: now, owner, epoch, expires_at: expiry() })
        .onConflict((conflict) => conflict.doNothing())
        .returning("key")
    : tx
        .updateTable("trees")
        .set(row)
        .where("id", "=", id)
        .where("epoch", "=", epoch)
        .where("owner", "=", owner)
        .returning("key");
  return (await query.executeTakeFirst())?.key;
}

function* chunks<Item>(items: Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_INSERT) yield items.slice(start, start + ROWS_PER_INSERT);
}
