import { type UseInfiniteQueryResult, useInfiniteQuery } from "@tanstack/react-query";
import { api, everyPage, withQuery } from "../api/client.ts";
import type { Page, Session } from "../api/shapes.ts";

/** Sessions, newest first, kept fresh. */
export function useSessions(status: string | null): UseInfiniteQueryResult<Session[]> {
  return useInfiniteQuery({
    queryKey: ["/sessions", status],
    queryFn: ({ pageParam }) =>
      status === "awaiting_human"
        ? awaitingApproval()
        : api<Page<Session>>(withQuery("/sessions", { status, limit: 50, page_token: pageParam })),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next_page_token,
    select: ({ pages }) => pages.flatMap((page) => page.data),
    refetchInterval: 3000,
  });
}

/** A session that runs on while one member waits needs a person just as much. */
export function statusOf(session: Session): Session["status"] {
  return session.status === "running" && session.pending_approvals ? "awaiting_human" : session.status;
}

async function awaitingApproval(): Promise<Page<Session>> {
  const lists = await Promise.all(
    ["awaiting_human", "running"].map((status) => everyPage<Session>(withQuery("/sessions", { status }))),
  );
  return { data: lists.flat().filter((session) => statusOf(session) === "awaiting_human"), next_page_token: null };
}
