import { Refusal } from "../core/refusal.ts";
import { refuseIfTooLarge } from "../workspace/files.ts";

/**
 * Replaces exact text and keeps every other byte, whatever the encoding. Models do not see carriage returns, so a line
 * feed matches either line end, and new lines end like the line where they go. An `old` with a carriage return is
 * taken literally.
 */
export function replaceText(
  content: Buffer,
  old: string,
  fresh: string,
  all: boolean,
): { content: Buffer; count: number } {
  if (old === "") throw new Refusal("old_string is empty. Give the text to replace, or use write.");
  if (old === fresh) throw new Refusal("old_string and new_string are the same, so nothing would change.");
  // In Latin-1 a character is a byte.
  const raw = content.toString("latin1");
  const literal = old.includes("\r") && raw.includes(bytesOf(old));
  const fold = (bytes: string): string => (literal ? bytes : bytes.replaceAll("\r\n", "\n"));
  const [text, from, to] = [fold(raw), fold(bytesOf(old)), fold(bytesOf(fresh))];
  const places = find(text, from, all);
  refuseIfTooLarge("a result of this size", raw.length + places.length * (to.length - from.length));

  // Only the part that differs is replaced, so that the lines around it keep their own ends.
  const [before, after] = sharedEnds(from, to);
  const inserted = to.slice(before, to.length - after);
  const rawIndex = text.length === raw.length ? (index: number) => index : unfolder(raw);
  const lastLineEnd = raw.lastIndexOf("\n");
  let result = "";
  let copied = 0;
  let lineEnd = -1;
  for (const place of places) {
    const start = rawIndex(place + before);
    // A last line without an end goes by the line before it.
    if (lineEnd < start) lineEnd = start > lastLineEnd ? lastLineEnd : raw.indexOf("\n", start);
    const crlf = !literal && raw[lineEnd - 1] === "\r";
    result += raw.slice(copied, start) + (crlf ? inserted.replaceAll("\n", "\r\n") : inserted);
    copied = rawIndex(place + from.length - after);
  }
  return { content: Buffer.from(result + raw.slice(copied), "latin1"), count: places.length };
}

function bytesOf(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function find(text: string, wanted: string, all: boolean): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + wanted.length)) places.push(at);
  const [first] = places;
  if (first === undefined) {
    throw new Refusal(
      "old_string is not in the file. Read the file as it is now, and copy the text with its whitespace.",
    );
  }
  if (!all && text.includes(wanted, first + 1)) {
    throw new Refusal(
      `old_string is in the file ${Math.max(2, places.length)} times. Add lines around it until it is unique, or set replace_all.`,
    );
  }
  return places;
}

/** How many characters two texts share at their start, and then at their end. */
function sharedEnds(a: string, b: string): [number, number] {
  const most = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [start, end];
}

/** Maps rising indexes of the text whose CRLFs are folded to indexes of `raw`. */
function unfolder(raw: string): (index: number) => number {
  let folded = 0;
  let at = 0;
  return (index) => {
    for (; folded < index; folded++) at += raw.startsWith("\r\n", at) ? 2 : 1;
    return at;
  };
}
