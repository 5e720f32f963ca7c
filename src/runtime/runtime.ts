import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Command, obey } from "../core/commands.ts";
import type { RunConfig } from "../core/config.ts";
import type { Event } from "../core/events.ts";
import { redactor } from "../core/redact.ts";
import { emptyTree, type TreeState } from "../core/state.ts";
import { UsageError } from "../core/usage-error.ts";
import type { Verdict } from "../core/verdict.ts";
import type { CommandResult } from "../store/command-table.ts";
import { LEASE_MS } from "../store/leases.ts";
import type { Store } from "../store/store.ts";
import { currentProcess } from "../workspace/process-identity.ts";
import type { Host } from "./host.ts";
import { OwnedTree } from "./owned-tree.ts";
import type { Run } from "./run.ts";
import { type Folded, takeOver } from "./takeover.ts";
import { now, renew, Tenure } from "./tenure.ts";

const POLL_MS = 40;
const RENEW_MS = LEASE_MS / 5;

/** Some process holds the tree, perhaps only for a moment. */
export class AlreadyRunning extends UsageError {
  constructor(id: string) {
    super(`Session ${id} is already running. Follow it with \`teamloom events --follow\`, or cancel it.`);
  }
}

export interface Start {
  id: string;
  /** For a tree that does not exist yet. */
  birth?: { config: RunConfig; title: string; opening: Event[] };
  /** What the caller's last run left. */
  folded?: Folded;
  host: Host;
  /** The events that start the run, or that add to it if `live`. A refusal is thrown as a `UsageError`. */
  open(state: TreeState, live: boolean): Verdict;
}

/** The trees that this process owns in one store. It holds no timer and no tree while none is at work. */
export class Runtime {
  readonly store: Store;
  readonly #owner = JSON.stringify({ ...currentProcess(), runtime: randomUUID() });
  readonly #trees = new Map<string, OwnedTree>();
  readonly #runs = new Map<string, Run>();
  readonly #turns = new Map<string, Promise<unknown>>();
  /** The trees that take commands, each with the ids of those that it has carried out. */
  readonly #obeying = new Map<OwnedTree, Set<string>>();
  #watching: AbortController | undefined;

  constructor(store: Store) {
    this.store = store;
  }

  /** The run of a tree, if it is under way in this process. */
  runOf(id: string): Run | undefined {
    return this.#runs.get(id);
  }

  /**
   * Starts a run, and resolves once its opening events are stored. If this process has one under way it joins that,
   * and leaves the wait for `stored` to the caller, so that many joins share one commit.
   */
  start({ id, birth, folded, host, open }: Start): Promise<Run> {
    return this.#inTurn(id, async () => {
      const live = this.#runs.get(id);
      if (live?.active) {
        appendOrRefuse(live.tree, open(live.tree.state, true));
        return live;
      }
      await live?.done.catch(() => {});
      const { Run } = await import("./run.ts");
      const tree = birth ? this.#create(id, birth) : await this.#acquire(id, folded);
      try {
        tree.redact = host.secrets && redactor(host.secrets);
        tree.definitions = host.definitions;
        tree.append(birth?.opening ?? []);
        appendOrRefuse(tree, open(tree.state, false));
      } catch (error) {
        await this.#release(tree);
        throw error;
      }
      const run = new Run(tree, host, () => this.#release(tree));
      this.#runs.set(id, run);
      await tree.stored();
      return run;
    });
  }

  /** Has a tree's owner carry out a command, wherever it is. With no owner, this process stands in and runs nothing. */
  async command(id: string, command: Command): Promise<CommandResult> {
    const run = this.#runs.get(id);
    if (run?.active) {
      const { ok, text, events } = obey(run.tree.state, command);
      run.tree.append(events);
      await run.tree.stored();
      return { ok, text };
    }
    const posted = await this.store.commands.post(id, command);
    for (;;) {
      if (!this.#trees.has(id)) await this.#inTurn(id, () => this.#standIn(id));
      const result = await this.store.commands.collect(posted);
      if (result) return result;
      await sleep(POLL_MS / 4);
    }
  }

  /** Does something with a tree that is not running, and keeps it from starting meanwhile. */
  holding<Result>(id: string, work: (tree: OwnedTree) => Promise<Result>): Promise<Result> {
    return this.#inTurn(id, async () => {
      if (this.#runs.get(id)?.active) throw new AlreadyRunning(id);
      await this.#runs.get(id)?.done.catch(() => {});
      const tree = await this.#acquire(id);
      return work(tree).finally(() => this.#release(tree));
    });
  }

  #inTurn<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#turns.get(id) ?? Promise.resolve()).then(work);
    const turn: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.#turns.get(id) === turn && this.#turns.delete(id));
    this.#turns.set(id, turn);
    return result;
  }

  async #standIn(id: string): Promise<void> {
    const tree = this.#trees.has(id) ? undefined : await this.#tryAcquire(id);
    if (tree) await this.#drain().finally(() => this.#release(tree));
  }

  #create(id: string, { config, title }: NonNullable<Start["birth"]>): OwnedTree {
    const tenure = new Tenure(this.store, { tree: id, owner: this.#owner, epoch: 1 }, now());
    return this.#keep(new OwnedTree(tenure, emptyTree(id, config), { cwd: config.cwd, title }));
  }

  async #tryAcquire(id: string, folded?: Folded): Promise<OwnedTree | undefined> {
    const tree = await takeOver(this.store, id, this.#owner, folded);
    return tree && this.#keep(tree);
  }

  async #acquire(id: string, folded?: Folded): Promise<OwnedTree> {
    const tree = await this.#tryAcquire(id, folded);
    if (!tree) throw new AlreadyRunning(id);
    return tree;
  }

  #keep(tree: OwnedTree): OwnedTree {
    this.#trees.set(tree.state.id, tree);
    this.#obeying.set(tree, new Set());
    if (!this.#watching) {
      this.#watching = new AbortController();
      void repeat(POLL_MS, this.#watching.signal, () => this.#drain());
      void repeat(RENEW_MS, this.#watching.signal, () => this.#renew());
    }
    return tree;
  }

  async #release(tree: OwnedTree): Promise<void> {
    this.#obeying.delete(tree);
    try {
      await tree.close();
    } finally {
      await tree.tenure.end();
      this.#trees.delete(tree.state.id);
      this.#runs.delete(tree.state.id);
      if (!this.#trees.size) {
        this.#watching?.abort();
        this.#watching = undefined;
        this.store.tidy();
      }
    }
  }

  #renew(): Promise<void> {
    const tenures = [...this.#trees.values()].filter(({ born }) => born).map(({ tenure }) => tenure);
    return renew(this.store, tenures);
  }

  async #drain(): Promise<void> {
    // For a tree that is taken during the query, the answer may hold commands which its last owner has carried out.
    const held = new Map(this.#trees);
    for (const { id, tree: treeId, command } of await this.store.commands.pending(this.#owner)) {
      const tree = held.get(treeId);
      const obeyed = tree && this.#obeying.get(tree);
      if (!obeyed || obeyed.has(id)) continue;
      obeyed.add(id);
      const { ok, text, events } = obey(tree.state, command);
      tree.append(events, { id, result: { ok, text } });
    }
  }
}

function appendOrRefuse(tree: OwnedTree, verdict: Verdict): void {
  if (!verdict.ok) throw new UsageError(verdict.text);
  tree.append(verdict.events);
}

/** A store that is away is tried again. If it stays away, the next append says so. */
async function repeat(ms: number, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  while (await sleep(ms, true, { signal }).catch(() => false)) await work().catch(() => {});
}
