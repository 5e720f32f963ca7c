import { nextTick } from "node:process";
import { setImmediate as nextLoop } from "node:timers/promises";

/** How long queued work may run before sockets are looked at again. The commit that follows costs about as much. */
const SLICE_MS = 3;

const waiting: (() => void)[] = [];
let shared = false;

/**
 * For a process that also answers requests. Hundreds of replies can arrive at once, and without turns the event loop
 * would handle them all, for seconds, before the next request.
 */
export function shareEventLoop(): void {
  shared = true;
}

/** Await it before a stretch of work that nobody is waiting on. Turns come in order, a few each time round the loop. */
export function turn(): Promise<void> | undefined {
  if (!shared) return undefined;
  return new Promise((resolve) => {
    if (waiting.push(resolve) === 1) void giveTurns();
  });
}

async function giveTurns(): Promise<void> {
  for (let until = 0; waiting.length; waiting.shift()) {
    if (performance.now() >= until) {
      await nextLoop();
      until = performance.now() + SLICE_MS;
    }
    waiting[0]?.();
    // A tick comes once all promise callbacks have run, so the work has been done by then.
    await new Promise(nextTick);
  }
}
