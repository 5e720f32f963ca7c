import { type Insertable, type SelectQueryBuilder, sql, type Updateable } from "kysely";
import type { ViewRow } from "../core/changed-views.ts";
import { EVENT_FORMAT, type RunStatus, type StoredEvent } from "../core/events.ts";
import type { Usage } from "../core/usage.ts";
import { UsageError } from "../core/usage-error.ts";
import type { CommandResult } from "./command-table.ts";
import { keepDefinitions } from "./definitions.ts";
import { EXPIRY, type Lease, LeaseLost } from "./leases.ts";
import { type Prebuilt, prebuilt } from "./prebuilt.ts";
import { type Database, keyOf, type Tables } from "./tables.ts";
import { chunks, type Writer } from "./writer.ts";

/** What one tree stores in one transaction. */
export interface Batch {
  lease: Lease;
  /** With the first batch, which creates the tree. */
  birth?: { cwd: string | null; title: string };
  events: StoredEvent[];
  views: ViewRow[];
  answers: { id: string; result: CommandResult }[];
  /** `status` is indexed, so it is given only when it has changed. */
  head: { seq: number; usage: Usage; status?: RunStatus };
  /** With a batch that configures a run. */
  definitions?: { key: string; frozen: object };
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

const PAGE = 1000;

/** Every tree's events. */
export class Journal {
  readonly #db: Database;
  readonly #writer: Writer;
  readonly #statements: Statements;

  constructor(db: Database, writer: Writer) {
    this.#db = db;
    this.#writer = writer;
    this.#statements = statementsFor(db);
  }

  /** Resolves once the batch is synced. It is refused whole, with `LeaseLost`, if the tree has another owner. */
  async append(batch: Batch): Promise<void> {
    if (!(await this.#writer.write((tx, again) => write(tx, this.#statements, batch, again)))) throw new LeaseLost();
  }

  async read(tree: string, query: EventQuery = {}): Promise<StoredEvent[]> {
    const rows = await this.#matching(tree, query).select(["seq", "format", "type", "session", "at", "body"]).execute();
    const events = rows.map(({ seq, format, type, session, at, body }): StoredEvent => {
      if (format > EVENT_FORMAT)
        throw new UsageError("A newer release of Teamloom wrote this session. Upgrade to open it.");
      return { seq, at, type, ...(session && { session }), ...JSON.parse(body) };
    });
    return query.before === undefined ? events : events.reverse();
  }

  /** The sizes of the events that `read` would give, without loading them. With `before`, the newest comes first. */
  sizes(tree: string, query: EventQuery): Promise<{ seq: number; bytes: number }[]> {
    return this.#matching(tree, query)
      .select(["seq", sql<number>`octet_length(body)`.as("bytes")])
      .execute();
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

  #matching(
    tree: string,
    { after = 0, before, limit = PAGE, session, types }: EventQuery,
  ): SelectQueryBuilder<Tables, "events", object> {
    let query = this.#db
      .selectFrom("events")
      .where("tree", "=", keyOf(this.#db, tree))
      .where("seq", ">", after)
      .orderBy("seq", before === undefined ? "asc" : "desc")
      .limit(limit);
    if (before !== undefined) query = query.where("seq", "<", before);
    if (session) query = query.where("session", "=", session);
    return types ? query.where("type", "in", types) : query;
  }
}

type Statements = Record<"addEvents" | "addEventsAgain", Prebuilt<Tables["events"]>> & {
  setViews: Prebuilt<Insertable<Tables["views"]>>;
  setHead: Prebuilt<Updateable<Tables["trees"]> & Pick<Lease, "owner" | "epoch"> & { id: string }, { key: number }>;
};

function statementsFor(db: Database): Statements {
  const [events, views] = [db.insertInto("events"), db.insertInto("views")];
  return {
    addEvents: prebuilt((rows) => events.values(rows)),
    // Within an epoch, an event that has the same place is the same event.
    addEventsAgain: prebuilt((rows) => events.values(rows).onConflict((conflict) => conflict.doNothing())),
    setViews: prebuilt((rows) =>
      views
        .values(rows)
        .onConflict((conflict) =>
          conflict.columns(["tree", "kind", "id"]).doUpdateSet((eb) => ({ data: eb.ref("excluded.data") })),
        ),
    ),
    setHead: prebuilt(([{ id, owner, epoch, ...head }]) =>
      db
        .updateTable("trees")
        .set(head)
        .where((eb) => eb.and({ id, owner, epoch }))
        .returning("key"),
    ),
  };
}

async function write(tx: Database, statements: Statements, batch: Batch, again: boolean): Promise<boolean> {
  const tree = await advanceHead(tx, statements, batch);
  if (tree === undefined) return false;

  if (batch.definitions) await keepDefinitions(tx, batch.definitions.key, batch.definitions.frozen);
  for (const events of chunks(batch.events)) {
    const rows = events.map((event) => {
      const { seq, at, type, session = null, ...body } = event as StoredEvent & { session?: string };
      return { tree, seq, format: EVENT_FORMAT, type, session, at, body: JSON.stringify(body) };
    });
    await (again ? statements.addEventsAgain : statements.addEvents)(tx, rows);
  }
  for (const views of chunks(batch.views.map((view) => ({ tree, ...view })))) await statements.setViews(tx, views);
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
async function advanceHead(
  tx: Database,
  { setHead }: Statements,
  { lease, birth, head, definitions }: Batch,
): Promise<number | undefined> {
  const now = new Date().toISOString();
  const { seq, status } = head;
  const row = { seq, status, usage: JSON.stringify(head.usage), definitions: definitions?.key, updated_at: now };
  const { tree: id, owner, epoch } = lease;
  if (birth) {
    await tx
      .insertInto("trees")
      .values({ id, ...birth, ...row, status: "queued", created_at: now, owner, epoch, expires_at: EXPIRY })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  const [advanced] = await setHead(tx, [{ id, owner, epoch, ...row }]);
  return advanced?.key;
}
