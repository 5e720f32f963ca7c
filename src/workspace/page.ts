import { endingWhole } from "../core/clip.ts";
export interface PageRequest {
  /** The first line, counted from 1. */
  offset: number;
  /** At most this many lines, in at most `characters`. */
  lines: number;
  characters: number;
}

export interface Page {
  /** Numbered lines. */
  text: string;
  /** The number of the last line that was looked at. */
  last: number;
  more: boolean;
}

/** Room for a line's number and the note on a line that is cut. */
const LINE_OVERHEAD = 80;

/** Reads one page of a stream of text. Memory stays within the page, however long the text or its lines. */
export async function readPage(chunks: AsyncIterable<string> | string[], request: PageRequest): Promise<Page> {
  const { offset, lines, characters } = request;
  const shown: string[] = [];
  let room = characters;
  let number = 0;
  for await (const batch of linesOf(chunks, Math.max(1, characters - LINE_OVERHEAD))) {
    for (const line of batch) {
      if (++number < offset) continue;
      const numbered = `${number}\t${line}`;
      room -= numbered.length + 1;
      if (shown.length === lines || (room < 0 && shown.length > 0)) {
        return { text: shown.join("\n"), last: number - 1, more: true };
      }
      shown.push(numbered);
    }
  }
  return { text: shown.join("\n"), last: number, more: false };
}

/** The lines that end in each chunk, without their ends, and cut to `width`. */
async function* linesOf(chunks: AsyncIterable<string> | string[], width: number): AsyncGenerator<string[]> {
  let start = "";
  let length = 0;
  const extend = (text: string): void => {
    if (length < width) start += text.slice(0, width - length);
    length += text.length;
  };
  const finish = (): string => {
    const line =
      length > width
        ? `${endingWhole(start)}[… line cut; it has ${length} characters. Use bash for the rest]`
        : start.replace(/\r$/, "");
    start = "";
    length = 0;
    return line;
  };
  for await (const chunk of chunks) {
    const parts = chunk.split("\n");
    const open = parts.pop() ?? "";
    yield parts.map((part) => {
      extend(part);
      return finish();
    });
    extend(open);
  }
  if (length > 0) yield [finish()];
}
