import type { RunStatus } from "../core/events.ts";
import { isHeld } from "../runtime/takeover.ts";
import { HOLDER_COLUMNS, holderIn } from "../store/leases.ts";
import { pageFrom, placeBefore } from "./paging.ts";
import type { Agent } from "./schemas/agents.ts";
import type { Page, PageQuery } from "./schemas/common.ts";
import type { Environment } from "./schemas/environments.ts";
import type { InputFile, Session } from "./schemas/sessions.ts";
import type { ServerDatabase } from "./tables.ts";

/** What every request about a session needs to know of its start. */
export interface LaunchSummary
  extends Pick<Session, "agent" | "environment" | "vault_ids" | "metadata" | "created_by"> {
  adminOnly: boolean;
}

/** What a session runs with, frozen at its start. Secrets are not: each run reads its vaults afresh. */
export interface Plan {
  agent: Agent;
  roster: Agent[];
  environment: Environment;
  /** Only an Admin's setup command runs where there is no sandbox. */
  setupByAdmin: boolean;
  /** Those whose models it may call. */
  providers: string[];
  vaultIds: string[];
}

export interface Idempotency {
  key?: string;
  requestHash: string;
}

type Unheld = { id: string; key: number; launch: string | null; status: string; usage: string };

/** A run that lost its owner waits for its user on the command line. The server's own go on by themselves. */
export function ownerlessStatus(launched: boolean): RunStatus {
  return launched ? "queued" : "paused";
}

/** The record that makes a tree one of the server's. Inserting it is what starts a session, or loses to a repeat. */
export class Launches {
  readonly #db: ServerDatabase;
  readonly #local: boolean;

  /** With `local`, lists also hold the trees that have no record. */
  constructor(db: ServerDatabase, local: boolean) {
    this.#db = db;
    this.#local = local;
  }

  /** Says no if the idempotency key is taken. */
  async add(
    id: string,
    launch: { summary: LaunchSummary; plan: Plan; files: InputFile[] } & Idempotency,
  ): Promise<boolean> {
    const added = await this.#db
      .insertInto("launches")
      .values({
        id,
        idempotency_key: launch.key,
        request_hash: launch.requestHash,
        summary: JSON.stringify(launch.summary),
        plan: JSON.stringify(launch.plan),
        pending_files: JSON.stringify(launch.files),
      })
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirst();
    return added !== undefined;
  }

  startedWith(key: string): Promise<{ id: string; request_hash: string } | undefined> {
    const query = this.#db.selectFrom("launches").select(["id", "request_hash"]);
    return query.where("idempotency_key", "=", key).executeTakeFirst();
  }

  summaryOf(id: string): Promise<LaunchSummary | undefined> {
    return this.#read(id, "summary");
  }

  planOf(id: string): Promise<Plan | undefined> {
    return this.#read(id, "plan");
  }

  /** Nothing once the workspace is prepared. */
  pendingFilesOf(id: string): Promise<InputFile[] | undefined> {
    return this.#read(id, "pending_files");
  }

  async markPrepared(id: string): Promise<void> {
    await this.#db.updateTable("launches").set({ pending_files: null }).where("id", "=", id).execute();
  }

  /** Newest first. */
  async list({ status, ...page }: PageQuery & { status?: RunStatus }): Promise<Page<{ id: string }>> {
    let query = this.#db.selectFrom("trees").select(["id", "key"]).where("key", "<", placeBefore(page));
    if (!this.#local) query = query.where("id", "in", this.#db.selectFrom("launches").select("id"));
    if (status) {
      const ownerless = await this.#unheld("running");
      const shownSo = ownerless.filter(({ launch }) => ownerlessStatus(launch !== null) === status);
      // No tree has the key 0, and PostgreSQL takes no empty list.
      const keysOf = (rows: Unheld[]): number[] => [0, ...rows.map(({ key }) => key)];
      query = query.where((eb) =>
        eb.or([eb("status", "=", status).and("key", "not in", keysOf(ownerless)), eb("key", "in", keysOf(shownSo))]),
      );
    }
    const rows = await query
      .orderBy("key", "desc")
      .limit(page.limit + 1)
      .execute();
    return pageFrom(rows, page.limit, ({ key }) => key);
  }

  /**
   * Oldest first. A run of the command line that died is left for its user to resume. A tree that has neither a record
   * nor a model call may be a launch that was cut short, which must not run with the operator's own rules.
   */
  async unfinished(): Promise<string[]> {
    const isLocalsTurn = ({ status, usage }: Unheld): boolean => status === "queued" && JSON.parse(usage).calls > 0;
    const rows = await this.#unheld("queued", "running");
    return rows.filter((row) => row.launch || (this.#local && isLocalsTurn(row))).map(({ id }) => id);
  }

  /** How many of the server's sessions have each of these statuses. */
  async count(...statuses: RunStatus[]): Promise<{ status: string; count: number }[]> {
    return this.#db
      .selectFrom("trees")
      .innerJoin("launches", "launches.id", "trees.id")
      .select(({ fn }) => ["status", fn.countAll<number>().as("count")])
      .where("status", "in", statuses)
      .groupBy("status")
      .execute();
  }

  async #unheld(...statuses: RunStatus[]): Promise<Unheld[]> {
    const rows = await this.#db
      .selectFrom("trees")
      .leftJoin("launches", "launches.id", "trees.id")
      .select(["trees.id", "key", "launches.id as launch", "status", "usage", ...HOLDER_COLUMNS])
      .where("status", "in", statuses)
      .orderBy("key")
      .execute();
    return rows.filter((row) => !isHeld(holderIn(row)));
  }

  async #read<Value>(id: string, column: "summary" | "plan" | "pending_files"): Promise<Value | undefined> {
    const row = await this.#db.selectFrom("launches").select(column).where("id", "=", id).executeTakeFirst();
    return row?.[column] ? JSON.parse(row[column]) : undefined;
  }
}
