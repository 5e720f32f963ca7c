import type { Setback } from "./failure.ts";
import { type CallOptions, ModelError } from "./model.ts";

/** A reply that breaks off has been paid for, so these are bounded by count as well as by time. */
const MAX_BROKEN_STREAMS = 5;

/** When a request may go out again. It holds no timer: only a call that waits has one. */
export class Backoff {
  notBefore = 0;
  reason = "";
  #failures = 0;
  #failedAt = 0;

  /** Requests that were in flight together count as one failure. */
  fail({ reason, retryAfterMs }: Setback, startedAt: number): void {
    const now = Date.now();
    if (startedAt >= this.#failedAt) this.#failures++;
    this.#failedAt = now;
    const doubled = Math.min(30_000, 500 * 2 ** this.#failures);
    // The floor keeps a server that always says "retry now" from being hammered.
    const delay = retryAfterMs === undefined ? doubled : Math.max(retryAfterMs, doubled / 20);
    this.notBefore = Math.max(this.notBefore, now + delay);
    this.reason = reason;
  }

  succeed(): void {
    this.#failures = 0;
  }
}

const shared = new Map<string, Backoff>();

/** The back-off of everyone in this process who reaches an endpoint with one key. */
export function backoffAt(url: string, key = ""): Backoff {
  const id = `${url} ${key}`;
  const backoff = shared.get(id) ?? new Backoff();
  shared.set(id, backoff);
  return backoff;
}

interface RetryRules {
  backoff: Backoff;
  outageMs: number;
  judge(error: unknown): ModelError | Setback;
}

/** Repeats an attempt until it succeeds, fails for good or has been held up for too long. */
export async function withRetries<T>(
  attempt: () => Promise<T>,
  { backoff, outageMs, judge }: RetryRules,
  { signal, onProgress }: CallOptions,
): Promise<T> {
  const own = new Backoff();
  let deadline: number | undefined;
  let brokenStreams = 0;
  for (;;) {
    signal.throwIfAborted();
    const { notBefore, reason } = own.notBefore > backoff.notBefore ? own : backoff;
    const now = Date.now();
    if (notBefore > now) {
      deadline ??= now + outageMs;
      if (notBefore > deadline)
        throw outage(reason, `Retries stop after ${outageMs / 1000} s, and the next is not due in time`);
      const delayMs = Math.ceil((notBefore - now) * (1 + Math.random() / 4));
      onProgress?.({ type: "retry", reason, delayMs });
      await sleep(delayMs, signal);
      continue;
    }
    try {
      const result = await attempt();
      backoff.succeed();
      return result;
    } catch (error) {
      signal.throwIfAborted();
      const setback = judge(error);
      if (setback instanceof ModelError) throw setback;
      if (setback.scope === "stream" && ++brokenStreams === MAX_BROKEN_STREAMS) {
        throw outage(setback.reason, `The reply broke off ${MAX_BROKEN_STREAMS} times`);
      }
      (setback.scope === "endpoint" ? backoff : own).fail(setback, now);
    }
  }
}

function outage(reason: string, why: string): ModelError {
  return new ModelError("outage", `${reason}. ${why}; resume when the provider is back.`);
}

/** Ends early on an abort. It uses the global timer, which fake clocks replace. */
function sleep(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
    if (signal.aborted) wake();
  });
}
