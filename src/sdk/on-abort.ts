import { setMaxListeners } from "node:events";

/**
 * Calls `listener` when a signal aborts, or at once if it has. Gives the function that stops listening.
 * `AbortSignal.any` will not do: in Node 20 it lets an `AbortSignal.timeout` be collected before it fires.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {};
  // One signal may serve any number of calls, and Node prints a warning at the eleventh.
  setMaxListeners(0, signal);
  signal.addEventListener("abort", listener);
  if (signal.aborted) listener();
  return () => signal.removeEventListener("abort", listener);
}
