/** Shortens text to about `limit` characters by leaving out its middle. `hint` says where the rest can be read. */
export function clip(text: string, limit: number, hint = ""): string {
  if (text.length <= limit) return text;
  const head = endingWhole(text.slice(0, Math.ceil(limit / 2)));
  const tail = text.slice(text.length - Math.floor(limit / 2)).replace(/^[\udc00-\udfff]/, "");
  return `${head}\n[… ${text.length - head.length - tail.length} characters left out${hint && `; ${hint}`} …]\n${tail}`;
}

/** The start of a text on one line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  const line = text.trim().replace(/\s+/g, " ");
  return line.length <= limit ? line : `${endingWhole(line.slice(0, limit - 1))}…`;
}

/** Drops the half of a surrogate pair that a cut may leave at the end of a text. */
export function endingWhole(text: string): string {
  return text.replace(/[\ud800-\udbff]$/, "");
}
