import { useEffect, useReducer } from "react";
import { api, withQuery } from "../api/client.ts";
import { follow } from "../api/follow.ts";
import type { Page, SessionEvent, StreamedEvent } from "../api/shapes.ts";

const PAGE = 500;

/** A reply that is still being written. */
export interface Draft {
  text: string;
  retry?: string;
}

interface Feed {
  events?: SessionEvent[];
  /** The token of the page before the first event. */
  earlier?: string | null;
  drafts: Record<string, Draft>;
  error?: Error;
}

type Change = { page: Page<SessionEvent>; token?: string } | { arrived: StreamedEvent[] } | Partial<Feed>;

/** A session's latest events, then each new one, and earlier ones on request. A new `filter` needs a new component. */
export function useEvents(path: string, filter: Record<string, string | null>): Feed & { loadEarlier(): void } {
  const [feed, change] = useReducer(changed, { drafts: {} });
  const pages = withQuery(`${path}/events`, { ...filter, order: "desc", limit: PAGE });
  const stream = withQuery(`${path}/events/stream`, filter);

  useEffect(() => {
    const stop = new AbortController();
    void follow(stream, {
      signal: stop.signal,
      async start() {
        const page = await api<Page<SessionEvent>>(pages, { signal: stop.signal });
        change({ page });
        return page.data[0]?.seq ?? 0;
      },
      onEvents: (arrived) => change({ arrived }),
      // Pieces of a draft are not stored, so one that spans a break would have a hole.
      onConnected: () => change({ drafts: {}, error: undefined }),
      onBroken: (error) => change({ error }),
    });
    return () => stop.abort();
  }, [pages, stream]);

  function loadEarlier(): void {
    const token = feed.earlier;
    if (!token) return;
    api<Page<SessionEvent>>(withQuery(pages, { page_token: token })).then(
      (page) => change({ page, token }),
      (error: Error) => change({ error }),
    );
  }
  return { ...feed, loadEarlier };
}

function changed(feed: Feed, change: Change): Feed {
  const { events = [] } = feed;
  if ("page" in change) {
    if (change.token !== feed.earlier) return feed;
    return { ...feed, events: [...change.page.data.toReversed(), ...events], earlier: change.page.next_page_token };
  }
  if (!("arrived" in change)) return { ...feed, ...change };
  const stored = change.arrived.filter((event) => "seq" in event);
  return {
    ...feed,
    events: stored.length ? [...events, ...stored] : events,
    drafts: change.arrived.reduce(drafted, feed.drafts),
  };
}

function drafted(drafts: Feed["drafts"], event: StreamedEvent): Feed["drafts"] {
  switch (event.type) {
    case "model.progress": {
      const { session, progress } = event;
      if (progress.type === "retry") return { ...drafts, [session]: { text: "", retry: progress.reason } };
      return progress.type === "text"
        ? { ...drafts, [session]: { text: (drafts[session]?.text ?? "") + progress.text } }
        : drafts;
    }
    case "model.replied":
    case "turn.interrupted":
    case "session.ended": {
      const { [event.session]: _replaced, ...others } = drafts;
      return others;
    }
    default:
      return drafts;
  }
}
