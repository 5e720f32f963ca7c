import stringWidth from "string-width";
import { type Piece, type Style, safe, styled, textOf } from "../terminal.ts";

/** One row of the screen. */
export type Line = Piece[];

const REMEMBERED_WIDTHS = 20_000;
const segmenter = new Intl.Segmenter();
const widths = new Map<string, number>();

export function dim(text: string): Piece {
  return styled("dim", text);
}

export function bold(text: string): Piece {
  return styled("bold", text);
}

/** Text as it will be drawn. It is made safe before it is measured, since that changes its width. */
export function visible(text: string): string {
  return safe(text).replaceAll("\t", "    ");
}

export function graphemesOf(text: string): string[] {
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

/** The columns that visible text takes. */
export function columnsOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  if (widths.size > REMEMBERED_WIDTHS) widths.clear();
  const columns = widths.get(text) ?? stringWidth(text);
  widths.set(text, columns);
  return columns;
}

export function widthOf(line: Line): number {
  return line.reduce((sum, piece) => sum + columnsOf(textOf(piece)), 0);
}

/** Cuts a line off at `width`, with an ellipsis. */
export function cut(line: Line, width: number): Line {
  const pieces = line.map((piece) =>
    retold(piece, visible(textOf(piece).slice(0, 8 * width + 8)).replaceAll("\n", " ")),
  );
  if (widthOf(pieces) <= width) return pieces;
  const kept: Line = [];
  for (const piece of pieces) {
    const head = headOf(textOf(piece), width - 1 - widthOf(kept));
    kept.push(retold(piece, head));
    if (head !== textOf(piece)) break;
  }
  return width > 0 ? [...kept, dim("…")] : [];
}

/** Cuts or pads a line to exactly `width`, with `right` at its end. */
export function fit(line: Line, width: number, right: Line = [], filler = " "): Line {
  const end = cut(right, width);
  const start = cut(line, width - widthOf(end));
  return [...start, dim(filler.repeat(Math.max(0, width - widthOf(start) - widthOf(end)))), ...end];
}

/** Breaks text into rows, between words where it can. The first row starts with `first`, and the others with `rest`. */
export function wrap(text: Line, width: number, first: Piece = "", rest: Piece = blank(first)): Line[] {
  const room = Math.max(2, width - columnsOf(textOf(first)));
  const rows: Line[] = [[first]];
  let used = 0;
  const newRow = (): void => {
    rows.push([rest]);
    used = 0;
  };
  for (const piece of text) {
    for (let [word] of visible(textOf(piece)).matchAll(/\n| {1,40}|[^ \n]{1,400}/gu)) {
      const overflows = used + columnsOf(word) > room;
      if (word === "\n" || (overflows && used && (word[0] === " " || columnsOf(word) <= room))) {
        newRow();
        if (/^[ \n]/.test(word)) continue;
      }
      while (used + columnsOf(word) > room) {
        const head = headOf(word, room - used) || (used ? "" : (graphemesOf(word)[0] as string));
        extend(rows.at(-1) as Line, retold(piece, head));
        word = word.slice(head.length);
        newRow();
      }
      extend(rows.at(-1) as Line, retold(piece, word));
      used += columnsOf(word);
    }
  }
  return rows;
}

/** The first `limit` rows that `draw` makes of a text, and a word on the rest, which is never laid out. */
export function folded(text: string, limit: number, width: number, draw: (text: string) => Line[]): Line[] {
  const head = text.trimEnd().slice(0, 2 * (limit + 2) * width);
  const rows = draw(head);
  if (rows.length <= limit + 1 && head === text.trimEnd()) return rows;
  const left = Math.max(0, rows.length - limit) + text.trimEnd().slice(head.length).split("\n").length - 1;
  return [...rows.slice(0, limit), [dim(`    … ${left > 1 ? `${left.toLocaleString("en-US")} more lines` : "more"}`)]];
}

function headOf(text: string, columns: number): string {
  let [head, left] = ["", columns];
  for (const { segment } of segmenter.segment(text)) {
    left -= columnsOf(segment);
    if (left < 0) break;
    head += segment;
  }
  return head;
}

function extend(row: Line, piece: Piece): void {
  const last = row.at(-1) as Piece;
  if (styleOf(last) === styleOf(piece)) row[row.length - 1] = retold(last, textOf(last) + textOf(piece));
  else row.push(piece);
}

function styleOf(piece: Piece): Style | undefined {
  return typeof piece === "string" ? undefined : piece.style;
}

function retold(piece: Piece, text: string): Piece {
  return styled(styleOf(piece), text);
}

function blank(piece: Piece): string {
  return " ".repeat(columnsOf(textOf(piece)));
}
