import { z } from "@hono/zod-openapi";
import type { Context } from "hono";
import type { Event } from "../../core/events.ts";
import type { EventQuery as JournalQuery } from "../../store/journal.ts";
import type { Api } from "../api.ts";
import { eventPage } from "../event-page.ts";
import { eventStream } from "../event-stream.ts";
import type { Caller } from "../keys.ts";
import { placeBefore } from "../paging.ts";
import { type Route, route } from "../route.ts";
import { pageOf, position } from "../schemas/common.ts";
import { EventFilter, EventQuery, SessionEvent, SessionPath } from "../schemas/sessions.ts";
import { treeOf } from "../trees.ts";

const TEAM_EVENTS: Event["type"][] = [
  "session.created",
  "session.ended",
  "mail.sent",
  "post.added",
  "plan.submitted",
  "plan.reviewed",
  "board.exhausted",
  "board.cleaned",
  "task.posted",
  "task.claimed",
  "task.noted",
  "task.assigned",
  "task.returned",
  "task.merged",
  "task.finished",
  "task.blocked",
  "task.dropped",
  "task.reopened",
  "task.stranded",
];

const StreamQuery = z.object({
  ...EventFilter.shape,
  until: z.enum(["ended"]).optional().describe("ended: closes once the run is neither queued nor running."),
});

const reading = {
  method: "get",
  role: "user",
  params: SessionPath,
  headers: z.object({ "Last-Event-ID": position.optional() }),
} as const;

export const EVENT_ROUTES: Route[] = [
  route(
    {
      ...reading,
      id: "listEvents",
      summary: "Page through events, or stream them with Accept: text/event-stream",
      path: "/sessions/{id}/events",
      query: z.object({ ...EventQuery.shape, ...StreamQuery.shape }),
      response: pageOf(SessionEvent),
    },
    async ({ api, caller, params, query, context }) => {
      if (context.req.header("accept")?.startsWith("text/event-stream"))
        return stream(api, caller, params.id, query, context);
      const { id } = await treeOf(api, params.id);
      const filter = { ...journalQueryOf(query), limit: query.limit };
      const place =
        query.order === "desc"
          ? { before: placeBefore(query) }
          : { after: Number(query.page_token || filter.after || 0) };
      return eventPage(api, id, { ...filter, ...place });
    },
  ),
  route(
    {
      ...reading,
      id: "streamEvents",
      summary: "Stream events, from the start or from Last-Event-ID",
      path: "/sessions/{id}/events/stream",
      query: StreamQuery,
      media: "text/event-stream",
    },
    ({ api, caller, params, query, context }) => stream(api, caller, params.id, query, context),
  ),
];

async function stream(
  api: Api,
  caller: Caller,
  session: string,
  query: z.infer<typeof StreamQuery>,
  { req }: Context,
): Promise<Response> {
  const { id: tree } = await treeOf(api, session);
  const after = Number(req.header("last-event-id") || query.after_event_id || 0);
  return eventStream(
    api,
    { ...journalQueryOf(query), tree, caller, after, untilEnded: query.until === "ended" },
    req.raw.signal,
  );
}

function journalQueryOf({
  after_event_id,
  member,
  filter,
  types,
}: EventFilter): Pick<JournalQuery, "after" | "session" | "types"> {
  const wanted = [...(filter === "team" ? TEAM_EVENTS : []), ...(types?.split(",") ?? [])];
  return { after: after_event_id, session: member, types: wanted.length ? wanted : undefined };
}
