import { useEffect, useState } from "react";
import { api } from "../api/client.ts";
import { follow } from "../api/follow.ts";
import { refresh } from "../api/queries.ts";
import type { Page, SessionEvent } from "../api/shapes.ts";

const REST_MS = 250;

/**
 * Keeps a session's views fresh, and gives what has broken the connection. Events only say when to read again, so the board
 * on screen is always one that the server gave.
 */
export function useLive(path: string): Error | undefined {
  const [broken, setBroken] = useState<Error>();
  useEffect(() => {
    const stop = new AbortController();
    const update = coalesced(() => refresh(path));
    void follow(`${path}/events/stream`, {
      signal: stop.signal,
      start: async () => (await api<Page<SessionEvent>>(`${path}/events?order=desc&limit=1`)).data[0]?.seq ?? 0,
      onEvents: (events) => events.some((event) => "seq" in event) && update(),
      onConnected() {
        setBroken(undefined);
        update();
      },
      onBroken: setBroken,
    });
    return () => stop.abort();
  }, [path]);
  return broken;
}

/** However often it is asked, one run goes at a time, with a rest between, and one follows the last request. */
function coalesced(run: () => Promise<void>): () => void {
  let last = Promise.resolve();
  let due = false;
  return () => {
    if (due) return;
    due = true;
    last = last.then(async () => {
      due = false;
      await run();
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    });
  };
}
