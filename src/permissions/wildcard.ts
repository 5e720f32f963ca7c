/** Stands for any run of items, also an empty one. */
export const ANY = Symbol("any");

export type Wildcard<Part> = readonly (Part | typeof ANY)[];

/** Only the latest `ANY` is ever retried, so the work is at most parts × items, where a regular expression's is not. */
export function matchesWildcard<Part, Item>(
  pattern: Wildcard<Part>,
  items: ArrayLike<Item>,
  fits: (part: Part, item: Item) => boolean = Object.is,
): boolean {
  let next = 0;
  let retry: { next: number; at: number } | undefined;
  for (let at = 0; at < items.length; ) {
    const part = pattern[next];
    if (part === ANY) {
      if (++next === pattern.length) return true;
      retry = { next, at };
    } else if (part !== undefined && fits(part, items[at] as Item)) {
      next++;
      at++;
    } else if (retry) {
      next = retry.next;
      at = ++retry.at;
    } else return false;
  }
  while (pattern[next] === ANY) next++;
  return next === pattern.length;
}

/** Reads text in which `*` is a wildcard, and a backslash makes `*`, `(`, `)` or a backslash literal. */
export function textWildcard(text: string): Wildcard<string> {
  return (text.match(/\\[*()\\]|./gs) ?? []).map((token) => (token === "*" ? ANY : token.slice(-1)));
}

/** The pattern that `textWildcard` reads as exactly this text. */
export function literalText(text: string): string {
  return text.replace(/[*()\\]/g, "\\$&");
}
