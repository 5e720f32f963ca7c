import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Logger,
  makeWorkerUtils,
  runTaskList,
  type SharedOptions,
  type WorkerEvents,
  type WorkerPool,
  type WorkerUtils,
} from "graphile-worker";
import type pg from "pg";
import type { Log } from "../log.ts";

export interface Consumer {
  hasRoom(): boolean;
  take(tree: string): void;
}

const TASK = "tree";
/** A job is noticed at once by NOTIFY. Polling covers the time in which that connection is being restored. */
const POLL_MS = 500;

/**
 * Trees that wait for a worker, in graphile-worker. A job only hands a tree over, and is done at once: the lease says
 * who runs it. So nothing depends on a job's lock, which outlasts a dead worker by 4 hours and gives way to a second
 * start after those, nor on its attempts.
 */
export class Queue {
  readonly #pool: pg.Pool;
  readonly #options: SharedOptions;
  readonly #utils: WorkerUtils;
  #workers: WorkerPool | undefined;

  private constructor(pool: pg.Pool, options: SharedOptions, utils: WorkerUtils) {
    this.#pool = pool;
    this.#options = options;
    this.#utils = utils;
  }

  static async open(pgPool: pg.Pool, log: Log): Promise<Queue> {
    const logger = new Logger(() => (level, message) => {
      if (["error", "warning"].includes(level)) log.warn({ detail: message }, "queue fault");
    });
    const options = { pgPool, logger };
    const utils = await makeWorkerUtils(options);
    // Left by workers that died during a hand-over.
    await utils.cleanup({ tasks: ["DELETE_PERMAFAILED_JOBS"] });
    return new Queue(pgPool, options, utils);
  }

  /** A tree has one job at most. Those that are `overdue` go ahead of the others. */
  async add(trees: string[], urgency: "new" | "overdue"): Promise<void> {
    if (!trees.length) return;
    const priority = urgency === "overdue" ? -1 : 0;
    const jobs = trees.map((tree) => ({ identifier: TASK, payload: { tree }, jobKey: tree, flags: [TASK], priority }));
    await this.#utils.addJobs(jobs, true);
  }

  /** Hands trees to a consumer whenever it has room, until the signal aborts. */
  async consume(consumer: Consumer, signal: AbortSignal): Promise<void> {
    signal.addEventListener("abort", () => this.#stopWorkers());
    // graphile-worker gives up when it cannot tick off a job, so it is started again once the database answers.
    do {
      const reachable = await this.#pool.query("select 1").catch(() => false);
      if (!reachable || signal.aborted) continue;
      this.#workers = this.#startWorkers(consumer);
      await this.#workers.promise.catch(() => {});
      this.#workers = undefined;
    } while (await sleep(POLL_MS, true, { signal }).catch(() => false));
  }

  /** Says that the consumer has room again. */
  nudge(): void {
    if (this.#workers?._active) this.#workers.nudge(1);
  }

  #stopWorkers(): void {
    if (this.#workers?._active) Promise.resolve(this.#workers.gracefulShutdown()).catch(() => {});
  }

  #startWorkers(consumer: Consumer): WorkerPool {
    // A pool whose very first query fails remembers that error, and would never get a job.
    const events: WorkerEvents = new EventEmitter();
    const stop = (): void => this.#stopWorkers();
    const working = (): void => void events.off("worker:getJob:error", stop);
    events.once("worker:getJob:error", stop).once("worker:getJob:empty", working).once("job:start", working);
    const options = {
      ...this.#options,
      events,
      concurrency: 1,
      pollInterval: POLL_MS,
      noHandleSignals: true,
      forbiddenFlags: () => (consumer.hasRoom() ? null : [TASK]),
      // Unless these are batched, a connection that dies as a job ends is an unhandled rejection.
      preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
    };
    return runTaskList(options, { [TASK]: (payload) => consumer.take((payload as { tree: string }).tree) }, this.#pool);
  }
}
