import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher, Runner } from "../dispatcher.ts";
import type { Log } from "../log.ts";
import type { Consumer, Queue } from "./queue.ts";

interface Parts {
  queue: Queue;
  runner: Runner;
  log: Log;
  maxSessions: number;
  publish: Dispatcher["publish"];
}

/** With the lease, this bounds how long a dead worker's trees wait. */
const SWEEP_MS = 500;
const MAX_REST_MS = 60_000;
const QUEUE_STOP_MS = 5000;

/** Takes trees from the queue while it has room, and queues those that nobody runs. */
export class Worker implements Consumer {
  readonly #parts: Parts;
  readonly #running = new Set<string>();
  /** Trees whose runs keep breaking are tried less and less often. */
  readonly #resting = new Map<string, { ms: number; until: number }>();
  readonly #closing = new AbortController();
  readonly #stopped: Promise<unknown>;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#stopped = Promise.all([parts.queue.consume(this, this.#closing.signal), this.#keepSweeping()]);
  }

  hasRoom(): boolean {
    return this.#running.size < this.#parts.maxSessions;
  }

  /** A tree that is passed over is found by a later sweep, if it still needs running. */
  take(tree: string): void {
    if (this.#isFree(tree)) void this.#run(tree);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#parts.runner.drain();
    // With the database away, the queue would try for minutes to tick off its last job.
    await Promise.race([this.#stopped, sleep(QUEUE_STOP_MS, undefined, { ref: false })]);
  }

  #isFree(tree: string): boolean {
    return !this.#running.has(tree) && (this.#resting.get(tree)?.until ?? 0) <= performance.now();
  }

  async #run(tree: string): Promise<void> {
    const { queue, runner, log, publish } = this.#parts;
    this.#running.add(tree);
    try {
      await runner.run(tree, (event) => publish(tree, event));
      this.#resting.delete(tree);
    } catch (err) {
      log.error({ session: tree, err }, "run interrupted");
      const ms = Math.min(MAX_REST_MS, 2 * (this.#resting.get(tree)?.ms ?? SWEEP_MS));
      this.#resting.set(tree, { ms, until: performance.now() + ms });
    }
    this.#running.delete(tree);
    queue.nudge();
  }

  async #keepSweeping(): Promise<void> {
    const { signal } = this.#closing;
    do await this.#sweep().catch((err) => signal.aborted || this.#parts.log.warn({ err }, "sweep failed"));
    while (await sleep(SWEEP_MS, true, { signal }).catch(() => false));
  }

  async #sweep(): Promise<void> {
    const { queue, runner, maxSessions } = this.#parts;
    for (const [tree, { until }] of this.#resting)
      if (until + MAX_REST_MS < performance.now()) this.#resting.delete(tree);
    const due = (await runner.unfinished()).filter((tree) => this.#isFree(tree));
    await queue.add(due.slice(0, maxSessions), "overdue");
  }
}
