import { EventEmitter } from "node:events";
import type { Dispatcher, Runner } from "./dispatcher.ts";
import type { Log } from "./log.ts";

/** How often it looks for trees whose owner has died, or whose run met a fault of the store. */
const SWEEP_MS = 3000;

/** Runs up to `maxSessions` trees in this process, in the order in which they were asked for. */
export async function localDispatcher(runner: Runner, log: Log, maxSessions: number): Promise<Dispatcher> {
  const progress = new EventEmitter().setMaxListeners(0);
  const [waiting, running] = [new Set<string>(), new Set<string>()];
  let closed = false;

  function fill(): void {
    for (const id of waiting) {
      if (closed || running.size >= maxSessions) return;
      if (running.has(id)) continue;
      waiting.delete(id);
      running.add(id);
      runner
        .run(id, (event) => progress.emit(id, event))
        .catch((error) => log.error({ session: id, err: error }, "run interrupted"))
        .finally(() => {
          running.delete(id);
          fill();
        });
    }
  }

  async function sweep(): Promise<void> {
    for (const id of await runner.unfinished()) if (!running.has(id)) waiting.add(id);
    fill();
  }

  await sweep();
  const timer = setInterval(() => sweep().catch((error) => log.error({ err: error }, "sweep failed")), SWEEP_MS);
  return {
    async enqueue(id) {
      waiting.add(id);
      fill();
    },
    publish: (id, event) => void progress.emit(id, event),
    subscribe(id, listener) {
      progress.on(id, listener);
      return () => void progress.off(id, listener);
    },
    async close() {
      closed = true;
      clearInterval(timer);
      await runner.drain();
    },
  };
}
