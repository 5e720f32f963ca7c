import type { EventQuery } from "../store/journal.ts";
import type { Api } from "./api.ts";
import { fitting, pageFrom } from "./paging.ts";
import type { Page } from "./schemas/common.ts";
import type { SessionEvent } from "./schemas/sessions.ts";

/** Events within a limit on their number and on their size, which is known before any is loaded. */
export async function eventPage(
  { store: { journal } }: Api,
  tree: string,
  query: EventQuery & { limit: number },
  maxBytes?: number,
): Promise<Page<SessionEvent>> {
  const sizes = await journal.sizes(tree, { ...query, limit: query.limit + 1 });
  const { data, next_page_token } = pageFrom(sizes, fitting(sizes, query.limit, maxBytes), ({ seq }) => seq);
  if (!data.length) return { data: [], next_page_token };
  const places = data.map(({ seq }) => seq);
  const events = await journal.read(tree, {
    ...query,
    after: Math.min(...places) - 1,
    before: Math.max(...places) + 1,
  });
  if (query.before !== undefined) events.reverse();
  return { data: events.map((event) => ({ id: String(event.seq), ...event })), next_page_token };
}
