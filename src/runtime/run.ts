import { AsyncLocalStorage } from "node:async_hooks";
import { errorMessage } from "../core/error-message.ts";
import type { Event, RunStatus, StoredEvent } from "../core/events.ts";
import { schedule } from "../core/schedule.ts";
import { isTeammate, type Session, type TreeState } from "../core/state.ts";
import { failEvents } from "../core/stopping.ts";
import { ModelError } from "../models/model.ts";
import { Asking } from "./asking.ts";
import type { Host } from "./host.ts";
import { Kits } from "./kits.ts";
import { drive } from "./loop.ts";
import type { Driver, OwnedTree } from "./owned-tree.ts";
import { type Actor, Pause, RunFailure, type Stage } from "./stage.ts";
import { traced } from "./tracing.ts";
import { Workplace } from "./workplace.ts";

const STALL_SECONDS = 900;
const SLOT_LOST = new Error("The session has given up its slot.");

/** Events after which the scheduler cannot have anything new to do. */
const ROUTINE = new Set<Event["type"]>(["inbox.delivered", "model.replied", "tool.started", "tool.finished"]);

interface Loop {
  controller: AbortController;
  /** Until when it counts as lively, on the strength of what it has streamed. */
  aliveAt: number;
  stallReported?: boolean;
  pausing?: string;
}

/** A tree at work. It applies the scheduler's moves, and keeps a loop going for each session that has a slot. */
export class Run implements Driver {
  readonly tree: OwnedTree;
  /** The final state, once the run has ended, no process of it is left and the lease is given back. */
  readonly done: Promise<TreeState>;
  readonly #stage: Stage;
  readonly #asking: Asking;
  readonly #loops = new Map<Session, Loop>();
  #finish: (failure?: { error: unknown }) => void = () => {};
  /** Runs work inside the run's span, whoever's event set it off. */
  #inSpan = AsyncLocalStorage.snapshot();
  #over = false;
  #due = true;

  constructor(tree: OwnedTree, host: Host, release: () => Promise<void>) {
    this.tree = tree;
    const report = (message: string): void => {
      if (!tree.state.problems.has(message)) tree.append([{ type: "problem.reported", message }]);
    };
    const { cwd } = tree.state.config;
    const workplace =
      cwd === null || tree.state.status !== "running" ? undefined : new Workplace(tree, host, cwd, report);
    const kits = new Kits(tree.state, host, workplace, report);
    this.#stage = { tree, host, kits, workplace, report, underWay: 0 };
    this.#asking = new Asking(tree, host);
    tree.driver = this;
    this.done = traced("invoke_agent", tree.state.config.agent, { "gen_ai.conversation.id": tree.state.id }, () =>
      this.#last().finally(release),
    );
    this.done.catch(() => {});
  }

  /** Whether it still takes input. */
  get active(): boolean {
    return !this.#over;
  }

  end(status: Exclude<RunStatus, "running">, reason: string): void {
    if (this.active) this.tree.append([{ type: "run.ended", status, reason }]);
  }

  folded(events: readonly Event[]): void {
    if (events.every(({ type }) => ROUTINE.has(type))) return;
    this.#due = true;
    for (const session of this.#loops.keys()) if (!session.running) this.#abort(session);
    if (this.tree.state.status !== "running") this.#stop();
  }

  settle(): void {
    const { state } = this.tree;
    if (!this.#due || this.#over) return;
    const attended = typeof this.#stage.host.approvals === "function";
    for (let move = schedule(state, attended); move.length; move = schedule(state, attended)) this.tree.append(move);
    this.#due = false;
    if (this.#over) return;
    for (const session of state.live) {
      if (session.running && !this.#loops.has(session)) void this.#inSpan(() => this.#runLoop(session));
    }

    const loops = [...this.#loops.values()];
    if (loops[0]?.pausing && loops.every(({ pausing }) => pausing)) this.end("paused", loops[0].pausing);
  }

  committed(events: readonly StoredEvent[]): void {
    for (const event of events) this.#stage.host.observe(event);
    if (this.active && events.some(({ type }) => !ROUTINE.has(type))) this.#asking.update();
  }

  broken(error: unknown): void {
    this.#stop({ error });
  }

  #stop(failure?: { error: unknown }): void {
    this.#over = true;
    for (const session of this.#loops.keys()) this.#abort(session);
    this.#finish(failure);
  }

  #abort(session: Session): void {
    this.#loops.get(session)?.controller.abort(SLOT_LOST);
    this.#loops.delete(session);
  }

  async #last(): Promise<TreeState> {
    this.#inSpan = AsyncLocalStorage.snapshot();
    const { kits, workplace, host } = this.#stage;
    const stallMs = 1000 * (host.settings.team.stallSeconds ?? STALL_SECONDS);
    const watchdog = setInterval(() => this.#reportStalls(stallMs), stallMs / 10);
    const failure = await new Promise<{ error: unknown } | undefined>((resolve) => {
      this.#finish = resolve;
      if (this.tree.state.status !== "running") this.#stop();
    });
    clearInterval(watchdog);
    this.#asking.close();
    await Promise.allSettled([kits.close(), workplace?.close()]);
    if (failure) throw failure.error;
    await workplace?.takeStock();
    return this.tree.state;
  }

  async #runLoop(session: Session): Promise<void> {
    const loop: Loop = { controller: new AbortController(), aliveAt: Date.now() };
    this.#loops.set(session, loop);
    const { signal } = loop.controller;
    const alive = (ms = 0): void => void Object.assign(loop, { aliveAt: Date.now() + ms, stallReported: false });
    const append: Actor["append"] = (events) => {
      signal.throwIfAborted();
      alive();
      this.tree.append(events);
    };
    try {
      const kit = await this.#stage.kits.kitOf(session);
      await drive({ stage: this.#stage, state: this.tree.state, session, kit, signal, append, alive });
    } catch (error) {
      if (!signal.aborted) this.#fail(session, loop, error);
    }
  }

  #fail(session: Session, loop: Loop, error: unknown): void {
    const { state } = this.tree;
    const reason = errorMessage(error);
    const fault = error instanceof ModelError ? error.fault : undefined;
    if (error instanceof Pause || fault === "outage") {
      loop.pausing = reason;
      this.#due = true;
      this.tree.append([]);
      return;
    }
    // A model that only one role or teammate asked for is that session's trouble, and its leader can work around it.
    const shared = [state.config.model, state.config.teammateModel].includes(this.#stage.kits.modelNameOf(session));
    const fatal = session.kind === "root" || error instanceof RunFailure || (fault === "setup" && shared);
    if (fatal) this.end("failed", reason);
    else this.tree.append(failEvents(state, session, reason));
  }

  #reportStalls(stallMs: number): void {
    for (const [session, loop] of this.#loops) {
      if (!isTeammate(session) || loop.stallReported || loop.pausing || Date.now() - loop.aliveAt < stallMs) continue;
      loop.stallReported = true;
      const doing = session.calls.find(({ result }) => !result)?.call.name ?? "model";
      const reason = `its ${doing} call has shown no sign of life for ${Math.round(stallMs / 1000)} seconds.`;
      this.tree.append([{ type: "session.stalled", session: session.id, reason }]);
    }
  }
}
