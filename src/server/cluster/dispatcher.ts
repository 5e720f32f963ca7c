import { connectionTo, createPool } from "../../store/postgres.ts";
import type { Dispatcher, Runner } from "../dispatcher.ts";
import type { Log } from "../log.ts";
import { Queue } from "./queue.ts";
import { Announcer, Listener } from "./relay.ts";
import { Worker } from "./worker.ts";

export interface ClusterOptions {
  databaseUrl: string;
  runner: Runner;
  log: Log;
  /** How many trees this process runs at once. With 0 it only queues them for others. */
  maxSessions: number;
}

const CONNECTIONS = 5;

/** Shares trees among all the processes that use one PostgreSQL database. */
export async function clusterDispatcher({
  databaseUrl,
  runner,
  log,
  maxSessions,
}: ClusterOptions): Promise<Dispatcher> {
  const pool = createPool({ ...connectionTo(databaseUrl), max: CONNECTIONS });
  const queue = await Queue.open(pool, log).catch(async (error) => {
    await pool.end();
    throw error;
  });
  const [announcer, listener] = [new Announcer(pool), new Listener(databaseUrl)];
  const publish: Dispatcher["publish"] = (tree, event) => announcer.publish(tree, event);
  const worker = maxSessions ? new Worker({ queue, runner, log, maxSessions, publish }) : undefined;
  return {
    // The tree is stored as queued, so a worker's sweep finds it even without a job.
    enqueue: (tree) => queue.add([tree], "new").catch((err) => log.warn({ session: tree, err }, "not queued yet")),
    publish,
    subscribe: (tree, onEvent) => listener.subscribe(tree, onEvent),
    async close() {
      await Promise.all([worker?.close(), listener.close()]);
      await pool.end();
    },
  };
}
