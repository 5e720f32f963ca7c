import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import { LEASE_MS } from "./leases.ts";
import { outlastOutage, StoreError } from "./store-error.ts";
import type { Database, Tables } from "./tables.ts";

/** Broken connections, a server that is stopping, starting or out of connections, and transactions that it ended. */
const PASSING = /^(08|57P0[1235]|53300|25P03|25006|40001|40P01)/;
const DISK_FULL = "53100";
/** How long a transaction may wait for its client, and so how long a frozen process can hold a lock. */
const STALL_MS = LEASE_MS / 2;

/** The server's own timeout misses a client that stopped halfway through sending a statement. */
const END_STALLED_BLOCKERS = `
  select pg_terminate_backend(pid) from pg_stat_activity
  where pid = any(pg_blocking_pids($1)) and application_name = current_setting('application_name')
    and wait_event = 'ClientRead' and state_change < now() - interval '${STALL_MS} ms'`;

/** How to connect so that no connection hangs for good, and none holds a lock for a process that is frozen. */
export function connectionTo(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: "teamloom",
    connectionTimeoutMillis: 10_000,
    query_timeout: 60_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    idle_in_transaction_session_timeout: STALL_MS,
  };
}

/** A pool whose connections may die. A query that was using one fails, and nothing else needs to know. */
export function createPool(config: pg.PoolConfig): pg.Pool {
  const ignore = (): void => {};
  return new pg.Pool(config).on("error", ignore).on("connect", (client) => client.on("error", ignore));
}

/** Connects at once, so that a wrong address fails at once. Later, a server that is away is waited for. */
export async function openPostgres(url: string, patienceMs: number): Promise<Database> {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = createPool({ ...connectionTo(url), types, allowExitOnIdle: true });
  let patience = 0;
  // Kysely's type also has a `query` for cursors, which nothing here uses.
  const connect = async (): Promise<PostgresPoolClient> =>
    new Connection(pool, patience) as unknown as PostgresPoolClient;
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: { connect, end: () => pool.end() } }) });
  try {
    const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
    if (rows[0]?.server_encoding !== "UTF8") throw new Error("its encoding is not UTF8");
  } catch (error) {
    await db.destroy();
    throw error;
  }
  patience = patienceMs;
  return db;
}

/** One statement's or one transaction's use of the pool. What cannot have changed anything is tried again. */
class Connection {
  readonly #pool: pg.Pool;
  readonly #patienceMs: number;
  #client: pg.PoolClient | undefined;
  #used = false;

  constructor(pool: pg.Pool, patienceMs: number) {
    this.#pool = pool;
    this.#patienceMs = patienceMs;
  }

  async query(text: string, parameters: unknown[]): Promise<unknown> {
    // PostgreSQL's text cannot hold NUL. Payloads keep theirs, since JSON escapes it.
    const values = parameters.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value));
    if (this.#used) {
      // A transaction ends with its connection, and a failing rollback would hide why.
      return text === "rollback" && !this.#client ? { command: "ROLLBACK" } : this.#send(text, values);
    }
    this.#used = true;
    if (!/^(select|begin)\b/.test(text)) {
      await outlastOutage(this.#patienceMs, () => this.#connect());
      return this.#send(text, values);
    }
    return outlastOutage(this.#patienceMs, () => this.#connect().then(() => this.#send(text, values)));
  }

  release(discard?: boolean): void {
    this.#client?.release(discard);
    this.#client = undefined;
  }

  async #connect(): Promise<void> {
    if (this.#pool.ending) throw new Error("The store is closed.");
    this.#client = await this.#pool.connect().catch((error) => this.#fail(error));
  }

  async #send(text: string, values: unknown[]): Promise<unknown> {
    if (!this.#client) throw new StoreError("away", "PostgreSQL cannot be reached: the connection was lost.");
    const { processID } = this.#client as pg.PoolClient & { processID: number };
    const unblocking = setInterval(() => this.#pool.query(END_STALLED_BLOCKERS, [processID]).catch(() => {}), 500);
    return this.#client
      .query(text, values)
      .catch((error) => this.#fail(error))
      .finally(() => clearInterval(unblocking));
  }

  #fail(error: Error & { code?: string }): never {
    const { code = "", message } = error;
    if (code === DISK_FULL) throw new StoreError("full", "PostgreSQL's disk is full. Free some space, then resume.");
    if (error instanceof pg.DatabaseError && !PASSING.test(code)) throw error;
    this.release(true);
    throw new StoreError("away", `PostgreSQL cannot be reached: ${message || code}.`);
  }
}
