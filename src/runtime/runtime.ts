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
import { LEASE_MS, LeaseLost } from "../store/leases.ts";
import type { Store } from "../store/store.ts";
import { currentProcess } from "../workspace/process-identity.ts";
import type { Host } from "./host.ts";
import { OwnedTree } from "./owned-tree.ts";
import type { Run } from "./run.ts";
import { takeOver } from "./takeover.ts";

const POLL_MS = 40;

export interface Start {
  id: string;
  /** For a tree that does not exist yet. */
  birth?: { config: RunConfig; title: string; opening: Event[] };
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
  /** Commands that are carried out, but whose results may not be readable yet. */
  readonly #obeyed = new Set<string>();
  #watching: AbortController | undefined;

  constructor(store: Store) {
    this.store = store;
  }

  /** The run of a tree, if it is under way in this process. */
  runOf(id: string): Run | undefined {
    return this.#runs.get(id);
  }

  /** Starts a run, or joins the one that this process has under way. Resolves once the opening events are stored. */
  start({ id, birth, host, open }: Start): Promise<Run> {
    return this.#inTurn(id, async () => {
      const live = this.#runs.get(id);
      if (live?.active) {
        await commit(live.tree, open(live.tree.state, true));
        return live;
      }
      await live?.done.catch(() => {});
      const { Run } = await import("./run.ts");
      const tree = birth ? this.#create(id, birth) : await this.#acquire(id);
      try {
        tree.redact = host.secrets && redactor(host.secrets);
        tree.append(birth?.opening ?? []);
        const verdict = open(tree.state, false);
        if (!verdict.ok) throw new UsageError(verdict.text);
        tree.append(verdict.events);
      } catch (error) {
        await this.#release(tree);
        throw error;
      }
      const run = new Run(tree, host, () => this.#release(tree));
      this.#runs.set(id, run);
      await tree.committed();
      return run;
    });
  }

  /** Has a tree's owner carry out a command, wherever it is. With no owner, this process stands in and runs nothing. */
  async command(id: string, command: Command): Promise<CommandResult> {
    const run = this.#runs.get(id);
    if (run?.active) {
      const { ok, text, events } = obey(run.tree.state, command);
      run.tree.append(events);
      await run.tree.committed();
      return { ok, text };
    }
    const posted = await this.store.commands.post(id, command);
    for (;;) {
      await this.#inTurn(id, async () => {
        const tree = this.#trees.has(id) ? undefined : await this.#tryAcquire(id);
        if (tree) await this.#drain().finally(() => this.#release(tree));
      });
      const result = await this.store.commands.collect(posted);
      if (result) return result;
      await sleep(POLL_MS / 4);
    }
  }

  /** Does something with a tree that is not running, and keeps it from starting meanwhile. */
  holding<Result>(id: string, work: (tree: OwnedTree) => Promise<Result>): Promise<Result> {
    return this.#inTurn(id, async () => {
      if (this.#runs.get(id)?.active) throw stillRunning(id);
      await this.#runs.get(id)?.done.catch(() => {});
      const tree = await this.#acquire(id);
      return work(tree).finally(() => this.#release(tree));
    });
  }

  /** Pauses every run, and waits until each has let go of its tree. */
  async pauseAll(reason: string): Promise<void> {
    await Promise.allSettled(this.#turns.values());
    const runs = [...this.#runs.values()];
    for (const run of runs) run.end("paused", reason);
    await Promise.allSettled(runs.map(({ done }) => done));
  }

  #inTurn<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#turns.get(id) ?? Promise.resolve()).then(work);
    const turn: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.#turns.get(id) === turn && this.#turns.delete(id));
    this.#turns.set(id, turn);
    return result;
  }

  #create(id: string, { config, title }: NonNullable<Start["birth"]>): OwnedTree {
    const lease = { tree: id, owner: this.#owner, epoch: 1 };
    return this.#keep(new OwnedTree(this.store, lease, emptyTree(id, config), { cwd: config.cwd, title }));
  }

  async #tryAcquire(id: string): Promise<OwnedTree | undefined> {
    const tree = await takeOver(this.store, id, this.#owner);
    return tree && this.#keep(tree);
  }

  async #acquire(id: string): Promise<OwnedTree> {
    const tree = await this.#tryAcquire(id);
    if (!tree) throw stillRunning(id);
    return tree;
  }

  #keep(tree: OwnedTree): OwnedTree {
    this.#trees.set(tree.state.id, tree);
    if (!this.#watching) {
      this.#watching = new AbortController();
      this.#watch(this.#watching.signal).catch(() => {});
    }
    return tree;
  }

  async #release(tree: OwnedTree): Promise<void> {
    this.#trees.delete(tree.state.id);
    if (!this.#trees.size) {
      this.#watching?.abort();
      this.#watching = undefined;
    }
    try {
      await tree.committed().finally(() => this.store.leases.release(tree.lease));
      if (!this.#trees.size) this.store.tidy();
    } finally {
      this.#runs.delete(tree.state.id);
    }
  }

  async #watch(signal: AbortSignal): Promise<never> {
    for (let renewed = Date.now(); ; ) {
      await sleep(POLL_MS, undefined, { signal });
      // A store that is away for a moment is tried again. If it stays away, the next append says so.
      await this.#drain().catch(() => {});
      if (Date.now() - renewed < LEASE_MS / 4) continue;
      renewed = Date.now();
      await this.#renew().catch(() => {});
    }
  }

  async #renew(): Promise<void> {
    const trees = [...this.#trees.values()].filter(({ born }) => born);
    const kept = await this.store.leases.renew(this.#owner);
    for (const tree of trees) if (!kept.has(tree.state.id)) tree.driver?.broken(new LeaseLost());
  }

  async #drain(): Promise<void> {
    const pending = await this.store.commands.pending(this.#owner);
    for (const id of this.#obeyed) if (!pending.some((one) => one.id === id)) this.#obeyed.delete(id);
    for (const { id, tree: treeId, command } of pending) {
      const tree = this.#trees.get(treeId);
      if (!tree || this.#obeyed.has(id)) continue;
      this.#obeyed.add(id);
      const { ok, text, events } = obey(tree.state, command);
      tree.append(events, { id, result: { ok, text } });
      tree.committed().catch(() => this.#obeyed.delete(id));
    }
  }
}

async function commit(tree: OwnedTree, verdict: Verdict): Promise<void> {
  if (!verdict.ok) throw new UsageError(verdict.text);
  tree.append(verdict.events);
  await tree.committed();
}

function stillRunning(id: string): UsageError {
  return new UsageError(`Session ${id} is already running. Follow it with \`teamloom events --follow\`, or cancel it.`);
}
