import { setTimeout as sleep } from "node:timers/promises";
import type { EventQuery } from "../store/journal.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import type { ProgressEvent } from "./dispatcher.ts";
import { eventPage } from "./event-page.ts";
import { type Caller, isValid } from "./keys.ts";
import { SERVER_LIMITS } from "./limits.ts";
import type { StreamedEvent } from "./schemas/sessions.ts";

const POLL_MS = 50;
const HEARTBEAT_MS = 5000;
/** With the next two, all that a reader who has stopped reading can hold in memory. */
const EVENTS_PER_READ = 32;
const BYTES_PER_READ = 256 * 2 ** 10;
const MAX_PENDING_PROGRESS = 1000;

export interface StreamRequest extends Pick<EventQuery, "after" | "session" | "types"> {
  tree: string;
  caller: Caller;
  /** Ends the stream once the run has, instead of waiting for the next. */
  untilEnded: boolean;
}

/** Server-sent events. They are read from the journal as the reader asks for them, so none is skipped or piles up. */
export function eventStream(api: Api, request: StreamRequest, disconnected: AbortSignal): Response {
  if (api.streams.size >= SERVER_LIMITS.streams)
    throw new ApiError("too_many", `${SERVER_LIMITS.streams} event streams are open already.`);
  const stream = new AbortController();
  const pending: ProgressEvent[] = [];
  const { tree, session, types } = request;
  const unsubscribe = api.dispatcher.subscribe(tree, (event) => {
    const wanted = event.session === (session ?? event.session) && (types?.includes(event.type) ?? true);
    if (wanted && pending.length < MAX_PENDING_PROGRESS) pending.push(event);
  });
  const end = (): void => stream.abort();
  api.streams.add(stream);
  stream.signal.addEventListener("abort", () => {
    api.streams.delete(stream);
    unsubscribe();
  });
  disconnected.addEventListener("abort", end);
  if (disconnected.aborted) end();

  const chunks = chunksOf(api, request, pending, stream.signal);
  const body = new ReadableStream({
    async pull(controller) {
      // A reader that finds the stream ended connects again, with the last id that it saw.
      const next = await chunks.next().catch((error) => api.log.warn({ session: tree, err: error }, "stream failed"));
      if (next?.value) return controller.enqueue(Buffer.from(next.value));
      end();
      controller.close();
    },
    cancel: end,
  });
  return new Response(body, { headers: { "content-type": "text/event-stream", "x-accel-buffering": "no" } });
}

async function* chunksOf(
  api: Api,
  request: StreamRequest,
  pending: ProgressEvent[],
  ended: AbortSignal,
): AsyncGenerator<string> {
  const { tree, caller, untilEnded, session, types } = request;
  const repliedAt = new Map<string, number>();
  /** The progress that came before `seq`, without that of replies which have been sent whole. */
  const progressBefore = (seq: number): ProgressEvent[] => {
    const later = pending.findIndex(({ after = 0 }) => after >= seq);
    const due = pending.splice(0, later === -1 ? pending.length : later);
    return due.filter(({ session: author, after = seq }) => after >= (repliedAt.get(author) ?? 0));
  };

  let { after = 0 } = request;
  for (let beat = 0; !ended.aborted; ) {
    if (Date.now() - beat >= HEARTBEAT_MS) {
      beat = Date.now();
      const key = await api.keys.find(caller.id);
      if (!key || !isValid(key)) return;
      yield ": alive\n\n";
    }
    const head = await api.store.catalogue.tree(tree);
    if (!head) return;
    const query = { after, session, types, limit: EVENTS_PER_READ };
    const page = head.seq > after ? await eventPage(api, tree, query, BYTES_PER_READ) : undefined;
    const [events, caughtUp] = [page?.data ?? [], !page?.next_page_token];
    after = Math.max(events.at(-1)?.seq ?? after, caughtUp ? head.seq : 0);

    const due: StreamedEvent[] = [];
    for (const event of events) {
      due.push(...progressBefore(event.seq), event);
      if (event.type === "model.replied") repliedAt.set(event.session, event.seq);
    }
    due.push(...progressBefore(after + 1));
    if (due.length) yield due.map(frameOf).join("");
    if (!caughtUp) continue;
    if (untilEnded && head.status !== "running" && head.status !== "queued") return;
    await sleep(POLL_MS);
  }
}

function frameOf(event: StreamedEvent): string {
  return `${"id" in event ? `id: ${event.id}\n` : ""}event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}
