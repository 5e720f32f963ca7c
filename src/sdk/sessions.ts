import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "../core/commands.ts";
import type { RunStatus, StoredEvent } from "../core/events.ts";
import { UsageError } from "../core/usage-error.ts";
import { type RunView, type UsageView, usageView, type Views } from "../core/views.ts";
import { isHeld } from "../runtime/takeover.ts";
import { treeFolder } from "../runtime/tree-folder.ts";
import type { Catalogue, TreeQuery, TreeRow } from "../store/catalogue.ts";
import type { CommandResult } from "../store/command-table.ts";
import type { EventQuery } from "../store/journal.ts";
import type { Diff } from "../workspace/history/diff.ts";
import { type Connection, connect, findSession } from "./connection.ts";
import { homesOf } from "./homes.ts";
import type { StoreOptions } from "./options.ts";
import { type BoardReport, boardReport, type UsageReport, usageReport } from "./reports.ts";

const FOLLOW_MS = 40;

export interface SessionSummary {
  session_id: string;
  title: string;
  cwd: string | null;
  status: RunStatus;
  /** Some process is running it now. */
  live: boolean;
  usage: UsageView;
  created_at: string;
  updated_at: string;
  /** Pass it as `before` to list the sessions that are older. */
  position: number;
}

/** The stored sessions, whichever process runs them: read their views and events, and send them commands. */
export class Sessions {
  readonly #connection: Connection;
  readonly #catalogue: Catalogue;
  readonly #stateHome: string;

  private constructor(connection: Connection, stateHome: string) {
    this.#connection = connection;
    this.#catalogue = connection.runtime.store.catalogue;
    this.#stateHome = stateHome;
  }

  static async open(options: StoreOptions = {}): Promise<Sessions> {
    return new Sessions(await connect(options), homesOf(options.env).stateHome);
  }

  /** Newest first. */
  async list(query: Partial<TreeQuery> = {}): Promise<SessionSummary[]> {
    return (await this.#catalogue.trees({ ...query, limit: query.limit ?? 100 })).map(summaryOf);
  }

  /** The tree that a session belongs to, by the session's id or a unique prefix. The other methods take its full id. */
  async find(reference: string): Promise<SessionSummary> {
    return summaryOf(await findSession(this.#catalogue, reference));
  }

  /** How a tree's latest run stands. */
  async read(id: string): Promise<SessionSummary & RunView> {
    const [row, { run }] = await Promise.all([findSession(this.#catalogue, id), this.views(id, "run")]);
    const [summary, view] = [summaryOf(row), run[0] as RunView];
    const died = row.status === "running" && !summary.live;
    return { ...view, ...summary, reason: died ? "its process ended before the run did" : view.reason };
  }

  views<Kind extends keyof Views>(id: string, ...kinds: Kind[]): Promise<{ [K in Kind]: Views[K][] }> {
    return this.#catalogue.views(id, ...kinds);
  }

  async board(id: string): Promise<BoardReport> {
    return boardReport(id, await this.views(id, "session", "task", "post"));
  }

  async usage(id: string): Promise<UsageReport> {
    return usageReport(await this.views(id, "usage", "session", "task"));
  }

  /** One page of events. */
  events(id: string, query?: EventQuery): Promise<StoredEvent[]> {
    return this.#connection.runtime.store.journal.read(id, query);
  }

  /** All events from `after` on. With `follow` it waits for more: while the tree is `live`, or until it is aborted. */
  async *replay(
    id: string,
    {
      follow,
      signal,
      ...query
    }: Omit<EventQuery, "limit" | "before"> & { follow?: "live" | "forever"; signal?: AbortSignal } = {},
  ): AsyncGenerator<StoredEvent> {
    for (let { after = 0 } = query; !signal?.aborted; await sleep(FOLLOW_MS)) {
      const tree = await this.#catalogue.tree(id);
      if (!tree) return;
      if (tree.seq > after) {
        for await (const page of this.#connection.runtime.store.journal.replay(id, { ...query, after })) {
          yield* page;
          after = page.at(-1)?.seq ?? after;
        }
        after = Math.max(after, tree.seq);
      }
      if (!follow || (follow === "live" && !isHeld(tree.holder))) return;
    }
  }

  /** Resolves once the command's effect is stored. A session that is not running stays so until it is resumed. */
  async command(id: string, command: Command): Promise<CommandResult> {
    if (command.type === "answer" && command.scope === "project") {
      const [{ cwd }, { approval }] = await Promise.all([this.find(id), this.views(id, "approval")]);
      const request = approval.find(
        ({ approval_id, status }) => approval_id === command.approval && status === "pending",
      );
      const { rememberAnswer } = await import("../runtime/asking.ts");
      if (request) await rememberAnswer(request, command, cwd, this.#stateHome);
    }
    return this.#connection.runtime.command(id, command);
  }

  /** What a tree has changed in its workspace so far. */
  async diff(id: string): Promise<Diff> {
    const { cwd, spans } = await this.read(id);
    const { changesOf } = await import("./changes.ts");
    return changesOf(this.#stateHome, id, cwd, spans).diff();
  }

  /** Reverts what a tree changed, and keeps the user's later edits. A file in which the two conflict is left as it is. */
  undo(id: string): Promise<{ reverted: string[]; conflicts: string[] }> {
    return this.#connection.runtime.holding(id, async (tree) => {
      const { changesOf } = await import("./changes.ts");
      return changesOf(this.#stateHome, id, tree.state.config.cwd, tree.state.spans).undo(tree);
    });
  }

  /** Deletes a tree that is not running. It is refused while the tree has work that is not merged. */
  delete(id: string): Promise<void> {
    return this.#connection.runtime.holding(id, async ({ state, lease }) => {
      const { changesOf } = await import("./changes.ts");
      const changes = changesOf(this.#stateHome, id, state.config.cwd, state.spans);
      const kept = await changes.unmerged();
      if (kept.length)
        throw new UsageError(`Session ${id} has work that is not merged. Move or delete it first: ${kept.join(", ")}`);
      await changes.erase();
      await this.#catalogue.delete(lease);
      await rm(treeFolder(this.#stateHome, id), { recursive: true, force: true });
    });
  }

  close(): Promise<void> {
    return this.#connection.release();
  }
}

function summaryOf({ key, id, title, cwd, status, usage, holder, createdAt, updatedAt }: TreeRow): SessionSummary {
  const live = isHeld(holder);
  return {
    session_id: id,
    title,
    cwd,
    status: status === "running" && !live ? "paused" : status,
    live,
    usage: usageView(usage),
    created_at: createdAt,
    updated_at: updatedAt,
    position: key,
  };
}
