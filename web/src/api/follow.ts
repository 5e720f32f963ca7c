import { createParser } from "eventsource-parser";
import { isPassing, request, withQuery } from "./client.ts";
import type { StreamedEvent } from "./shapes.ts";

const RETRY_MS = { first: 250, longest: 4000 };
/** Several of the server's heartbeats. A connection can die without closing, as when a laptop sleeps. */
const SILENCE_MS = 20_000;

interface Follower {
  signal: AbortSignal;
  /** Gives the number of the last event that the follower has. It is asked until it succeeds. */
  start(): Promise<number>;
  onEvents(events: StreamedEvent[]): void;
  onConnected(): void;
  onBroken(error: Error): void;
}

/**
 * Follows an event stream until `signal` aborts. Each connection starts after the last event that arrived, so none is
 * lost or repeated. A hidden tab lets go of its connection, because a browser has only six for all tabs.
 */
export async function follow(path: string, follower: Follower): Promise<void> {
  let after: number | undefined;
  let delay = RETRY_MS.first;
  while (!follower.signal.aborted) {
    if (document.hidden) await visibilityChange(follower.signal);
    const connection = new AbortController();
    const signal = AbortSignal.any([follower.signal, connection.signal]);
    void visibilityChange(signal).then(() => connection.abort());
    try {
      after ??= await follower.start();
      const response = await request(withQuery(path, { after_event_id: after }), { signal });
      delay = RETRY_MS.first;
      follower.onConnected();
      for await (const events of batchesOf(response, connection)) {
        after = events.findLast((event) => "seq" in event)?.seq ?? after;
        follower.onEvents(events);
      }
    } catch (error) {
      if (signal.aborted) continue;
      follower.onBroken(error as Error);
      if (!isPassing(error)) return;
    } finally {
      connection.abort();
    }
    await new Promise((resolve) => setTimeout(resolve, delay));
    delay = Math.min(delay * 2, RETRY_MS.longest);
  }
}

async function* batchesOf(response: Response, connection: AbortController): AsyncGenerator<StreamedEvent[]> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const events: StreamedEvent[] = [];
  const parser = createParser({ onEvent: ({ data }) => data && events.push(JSON.parse(data)) });
  while (reader) {
    const silence = setTimeout(() => connection.abort(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    parser.feed(value);
    if (events.length) yield events.splice(0);
  }
}

function visibilityChange(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));
}
