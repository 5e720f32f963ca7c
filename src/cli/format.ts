import type { UsageView } from "../core/views.ts";
import { type Piece, type Style, styled, textOf } from "./terminal.ts";

const STATUS_STYLES: Record<string, Style> = {
  completed: "green",
  done: "green",
  running: "cyan",
  claimed: "cyan",
  failed: "red",
  blocked: "red",
  incomplete: "yellow",
  paused: "yellow",
  awaiting_human: "yellow",
  waiting: "yellow",
  cancelled: "dim",
  dropped: "dim",
  stopped: "dim",
};

/** The status of a run, a task or a member, in its colour. */
export function statusOf(status: string): Piece {
  return styled(STATUS_STYLES[status], status);
}

/** Enough of an id to type. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export function costOf({ cost_usd: cost, known_cost_usd: known }: UsageView): string {
  if (cost !== null) return dollars(cost);
  return known ? `unknown (at least ${dollars(known)})` : "unknown";
}

function dollars(amount: number): string {
  if (amount === 0 || amount >= 0.1) return `$${amount.toFixed(2)}`;
  return amount < 0.0001 ? "<$0.0001" : `$${amount.toFixed(4)}`;
}

export function durationOf(ms: number): string {
  if (ms < 9950) return `${(Math.max(ms, 0) / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (minutes < 1) return `${seconds}s`;
  if (hours < 1) return `${minutes}m ${seconds % 60}s`;
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export function ago(time: string): string {
  return `${durationOf(Date.now() - Date.parse(time))} ago`;
}

/** A word as a shell must be given it. */
export function quoted(word: string): string {
  return /^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Text from elsewhere, set off so that none of its lines can pass for the CLI's own. */
export function indented(text: string): string {
  const margin = "  │ ";
  return margin + text.trimEnd().replaceAll("\n", `\n${margin}`);
}

/** Lines whose cells stand in columns. */
export function table(rows: Piece[][], margin = ""): Piece[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, textOf(cell).length);
  }
  return rows.flatMap((row) => {
    const last = row.findLastIndex((cell) => textOf(cell));
    const cells = row
      .slice(0, last + 1)
      .flatMap((cell, column) =>
        column === last ? cell : [cell, " ".repeat((widths[column] ?? 0) - textOf(cell).length + 2)],
      );
    return [margin, ...cells, "\n"];
  });
}

export function headings(...names: string[]): Piece[] {
  return names.map((name) => styled("dim", name));
}
