import { SERVER_LIMITS } from "./limits.ts";
import type { Page, PageQuery } from "./schemas/common.ts";

/** A page from up to `limit + 1` rows, whose last says only that there are more. A token is the place of an item. */
export function pageFrom<Row>(rows: Row[], limit: number, placeOf: (row: Row) => number): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { data: rows.slice(0, limit), next_page_token: last === undefined ? null : String(placeOf(last)) };
}

/** How many of the first rows make a page, by their number and their sizes. */
export function fitting(sizes: { bytes: number }[], limit: number, maxBytes: number = SERVER_LIMITS.pageBytes): number {
  let total = 0;
  const over = sizes.findIndex(({ bytes }) => {
    total += bytes;
    return total > maxBytes;
  });
  return over === -1 ? limit : Math.min(limit, Math.max(over, 1));
}

/** A page of a list that is in memory and grows only at its end. Filtering does not move the tokens. */
export function pageWithin<Item>(
  items: Item[],
  { limit, page_token }: PageQuery,
  wanted: (item: Item) => boolean = () => true,
): Page<Item> {
  const rest = items.slice(Number(page_token ?? 0)).filter(wanted);
  return pageFrom(rest, limit, (item) => items.indexOf(item) + 1);
}

export async function mapPage<Row, Item>(
  page: Page<Row>,
  itemOf: (row: Row) => Item | Promise<Item>,
): Promise<Page<Item>> {
  return { ...page, data: await Promise.all(page.data.map(itemOf)) };
}

/** For a list that is newest first: the place that a page's items come before. */
export function placeBefore({ page_token }: PageQuery): number {
  return Number(page_token || 2 ** 31 - 1);
}
