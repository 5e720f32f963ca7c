import type { Usage } from "../api/shapes.ts";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function short(count: number): string {
  return compact.format(count);
}

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.001) return "<$0.001";
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 3 : 2)}`;
}

/** An unknown price is never shown as nothing spent. */
export function costOf({ cost_usd: cost, known_cost_usd: known }: Usage): string {
  if (cost !== null) return dollars(cost);
  return known ? `≥ ${dollars(known)}` : "Unpriced";
}

export function sizeOf(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function durationOf(ms: number): string {
  if (ms < 9950) return `${Number((Math.max(0, ms) / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (!minutes) return `${seconds}s`;
  return hours ? `${hours}h ${minutes % 60}m` : `${minutes}m ${seconds % 60}s`;
}

/** Spells out the characters that could make a command look like another. */
export function revealed(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spelt);
}

/** Spells out only the marks that reorder a line, since emoji and some scripts need other invisible characters. */
export function inOrder(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, spelt);
}

function spelt(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}
