import { parseDocument } from "yaml";
import { UsageError } from "../core/usage-error.ts";

/** One key of a header. */
export interface Field {
  /** Its usual spelling if it is known, else as written. */
  key: string;
  /** Everything after the colon. */
  text: string;
  /** The text as YAML in which every scalar is a string, or `undefined` if it is not YAML. */
  value: unknown;
}

export interface Header {
  /** In order, with any repeats. */
  fields: Field[];
  unknownKeys: string[];
  body: string;
}

export interface HeaderKeys {
  /** From each accepted spelling, in lower case and with letters only, to the key. */
  known: ReadonlyMap<string, string>;
  /** Keys that take access away, so that missing one would widen it. They are also found where they are misplaced. */
  limits: readonly string[];
}

interface Piece {
  key: string;
  known: boolean;
  lines: string[];
}

const MAX_HEADER_LENGTH = 64 * 1024;
const FENCE = /^-{3,}\s*$/;
const KEY_LINE = /^["']?([A-Za-z][\w -]{0,40})["']?[ \t]?[:=：](.*)$/s;
const DIALOGUE = /^(user|assistant|context|examples?|commentary|https?)$/;
const YAML_SYNTAX = /^["'[{|>&*!%@`#-]|\n/;

export function headerKeys(keys: string[], spellings: Record<string, string> = {}, limits: string[] = []): HeaderKeys {
  const pairs = [...keys.map((key): [string, string] => [key, key]), ...Object.entries(spellings)];
  return { known: new Map(pairs.map(([spelling, key]) => [fold(spelling), key])), limits };
}

/**
 * Splits Markdown into its header and body, or gives `undefined` if it has no header. Real headers are often not YAML
 * as a whole, so they are cut at their keys and each piece is parsed alone. Misplaced fences are a `UsageError`.
 */
export function readHeader(text: string, keys: HeaderKeys): Header | undefined {
  const lines = text.replace(/^\s*\n/, "").split("\n");
  if (!FENCE.test(lines[0] ?? "")) {
    if (!lines.slice(0, 10).some((line) => /^\s*name:/.test(line))) return undefined;
    throw new UsageError("its header must open with --- on the first line, and not be indented");
  }
  const end = lines.findIndex((line, index) => index > 0 && FENCE.test(line));
  if (end === -1) throw new UsageError("its header has no closing --- line");
  const header = lines.slice(1, end).map((line) => line.replaceAll("\u00a0", " "));
  if (header.join("\n").length > MAX_HEADER_LENGTH) throw new UsageError("its header is longer than 65,536 characters");

  const body = lines
    .slice(end + 1)
    .join("\n")
    .trim();
  const pieces = cut(header, keys).flatMap((piece) => freeLimits(piece, keys));
  const stranded = strandedLimit(body, keys);
  if (stranded) throw new UsageError(`${stranded} comes after the --- line that closes its header`);
  return {
    fields: pieces.filter((piece) => piece.known).map(fieldOf),
    unknownKeys: [...new Set(pieces.filter((piece) => !piece.known && piece.key).map((piece) => piece.key))],
    body,
  };
}

/** A field that holds prose, which is taken as written unless it is a YAML string. */
export function proseOf(field: Field | undefined): string {
  // In YAML " #" starts a comment; in a sentence it is far likelier to be "issue #12".
  const quoted = field && /^\s*["'|>]/.test(field.text) && typeof field.value === "string";
  const text = quoted ? String(field.value) : (field?.text ?? "").replace(/\n[ \t]+/g, " ");
  // Generated descriptions hold a backslash and an n where a line should end.
  return text.replaceAll("\\n", "\n").trim();
}

/** The name of a role or a skill. Anything but a short, visible line is a `UsageError`. */
export function nameOf(value: unknown): string {
  const name = typeof value === "string" ? value.trim().normalize() : "";
  if (!/^\P{C}{1,100}$/u.test(name)) throw new UsageError("its name must be one line of 1 to 100 visible characters");
  return name;
}

/** A value as a switch, if it is one. */
export function flagOf(value: unknown): boolean | undefined {
  if (typeof value !== "string") return undefined;
  if (/^(true|yes|on|1)$/i.test(value)) return true;
  return /^(false|no|off|0)$/i.test(value) ? false : undefined;
}

function cut(lines: string[], keys: HeaderKeys): Piece[] {
  let piece: Piece = { key: "", known: false, lines: [] };
  const pieces = [piece];
  for (const line of lines) {
    if (line.startsWith("#")) continue;
    const next = startOf(line, keys);
    if (next && (next.known || !mayRunOn(piece) || looksLikeKey(next.key))) {
      piece = next;
      pieces.push(piece);
    } else piece.lines.push(line);
  }
  return pieces;
}

function startOf(line: string, keys: HeaderKeys): Piece | undefined {
  const [, word = "", rest = ""] = /^(\w+)(?:[ \t]+|$)(.*)$/s.exec(line) ?? [];
  const lacksColon = keys.limits.includes(word) && !/^[:=：]/.test(rest);
  if (lacksColon) return { key: word, known: true, lines: [rest] };

  const [, written, value = ""] = KEY_LINE.exec(line) ?? [];
  if (written === undefined) return undefined;
  const key = keys.known.get(fold(written));
  return { key: key ?? written.trim(), known: key !== undefined, lines: [value] };
}

function mayRunOn({ key, lines: [first = ""] }: Piece): boolean {
  return key === "description" && !/^\s{0,8}["'|>]/.test(first);
}

/** Tells `category:` from the `user:` and `For example:` of a description that runs on. */
function looksLikeKey(word: string): boolean {
  return /^[a-z][\w-]*$/.test(word) && !DIALOGUE.test(word);
}

/** A limit that was indented by mistake spoils the piece above it, and would be lost inside it. */
function freeLimits(piece: Piece, keys: HeaderKeys): Piece[] {
  const limitAt = (line: string, index: number): Piece | undefined => {
    const start = index > 0 || !piece.key ? startOf(line.replace(/^[\s-]+/, ""), keys) : undefined;
    return start && keys.limits.includes(start.key) ? start : undefined;
  };
  if (!piece.lines.some(limitAt)) return [piece];
  if (piece.key && fieldOf(piece).value !== undefined) return [piece];

  const pieces: Piece[] = [{ ...piece, lines: [] }];
  for (const [index, line] of piece.lines.entries()) {
    const limit = limitAt(line, index);
    if (limit) pieces.push(limit);
    else pieces.at(-1)?.lines.push(line);
  }
  return pieces;
}

/** A stray fence inside a header leaves its last keys in the first paragraph of the body. */
function strandedLimit(body: string, keys: HeaderKeys): string | undefined {
  const [opening = ""] = body.split(/\n\n|```/, 1);
  const written = opening.split("\n", 50).map((line) => /^([a-z][\w-]*):/.exec(line)?.[1] ?? "");
  return written.find((word) => keys.limits.includes(keys.known.get(fold(word)) ?? ""));
}

function fieldOf({ key, lines }: Piece): Field {
  const text = lines.join("\n").trimEnd();
  const line = text.replace(/^[ \t]+/, "");
  // Most values are one plain line, and the YAML parser would be most of the cost of loading them.
  const value = YAML_SYNTAX.test(line) ? parseValue(text) : line.split(/\s#/, 1)[0]?.trim();
  return { key, text, value };
}

function parseValue(text: string): unknown {
  const document = parseDocument(`key: ${text}`, { schema: "failsafe", prettyErrors: false, logLevel: "error" });
  if (document.errors.length > 0 || document.warnings.length > 0) return undefined;
  try {
    const { key, ...others } = document.toJS();
    return Object.keys(others).length === 0 ? (key ?? "") : undefined;
  } catch {
    // An alias whose anchor is in another piece.
    return undefined;
  }
}

function fold(key: string): string {
  return key.toLowerCase().replace(/[ _-]/g, "");
}
