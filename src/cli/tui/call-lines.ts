import { oneLine } from "../../core/clip.ts";
import type { Json, ToolCall, ToolResult } from "../../core/messages.ts";
import { counted } from "../format.ts";
import { type Style, styled } from "../terminal.ts";
import { bold, dim, folded, type Line, wrap } from "./lines.ts";
import { markdown } from "./markdown.ts";

/** How a transcript is drawn. `unfolded` shows long outputs and diffs. */
export interface Look {
  width: number;
  unfolded: boolean;
}

export const UNFOLDED_ROWS = 2000;
const CONTEXT_LINES = 2;

/** The inputs that go in a call's heading, and those that are prose under it. Any other is listed by name. */
const HEADING = ["command", "pattern", "file_path", "path", "url", "query", "title", "to", "name", "task_id", "status"];
const PROSE = ["description", "message", "text", "prompt", "plan", "summary", "note", "feedback", "task"];
const DIFFED = ["old_string", "new_string", "content"];

/** A call, what it changes or says, and its result once it has one. */
export function callLines(call: ToolCall, result: ToolResult | undefined, { width, unfolded }: Look): Line[] {
  const rows = (limit: number): number => (unfolded ? UNFOLDED_ROWS : limit);
  const texts = (keys: string[]): string[] => keys.flatMap((key) => textIn(call, key) || []);
  const diff = diffOf(call);
  const told = [...HEADING, ...PROSE, ...(diff ? DIFFED : [])];
  const others = Object.entries(call.input)
    .filter(([key, value]) => !(told.includes(key) && typeof value === "string"))
    .map(([key, value]) => `${key}: ${inWords(value)}`);
  const mark = !result ? dim("○ ") : result.isError ? styled("red", "✗ ") : styled("green", "● ");
  const subject = texts(HEADING).join(" ");
  const heading = (text: string): Line => [
    bold(call.name),
    ` ${text.slice(0, subject.length)}`,
    dim(text.slice(subject.length)),
  ];
  return [
    ...folded([subject, others.join(", ")].filter(Boolean).join("  "), rows(3), width, (text) =>
      wrap(heading(text), width, mark),
    ),
    ...texts(PROSE).flatMap((prose) => folded(prose, rows(4), width, (text) => markdown(text, width, "    "))),
    ...(diff && !result?.isError ? folded(diff, rows(12), width, (text) => diffLines(text, width)) : []),
    ...(result ? folded(outcomeOf(result, unfolded), rows(4), width, (text) => resultLines(text, result, width)) : []),
  ];
}

/** What an `edit` or a `write` does to its file, with each line marked `+`, `-` or unchanged. */
export function diffOf(call: ToolCall): string | undefined {
  if (call.name !== "edit" && call.name !== "write") return undefined;
  const linesIn = (text: string): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);
  const old = linesIn(textIn(call, "old_string"));
  const now = linesIn(textIn(call, call.name === "edit" ? "new_string" : "content"));
  const shared = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shared && old[head] === now[head]) head++;
  while (head + tail < shared && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  return [
    ...old.slice(Math.max(0, head - CONTEXT_LINES), head).map((line) => `  ${line}`),
    ...old.slice(head, old.length - tail).map((line) => `- ${line}`),
    ...now.slice(head, now.length - tail).map((line) => `+ ${line}`),
    ...old.slice(old.length - tail, old.length - tail + CONTEXT_LINES).map((line) => `  ${line}`),
  ].join("\n");
}

export function diffLines(diff: string, width: number): Line[] {
  return diff.split("\n").flatMap((line) => {
    const style: Style = line[0] === "+" ? "green" : line[0] === "-" ? "red" : "dim";
    return wrap([styled(style, line.slice(2))], width, styled(style, `    ${line.slice(0, 2)}`));
  });
}

function outcomeOf({ name, text, isError, images }: ToolResult, unfolded: boolean): string {
  if (name === "read" && !isError && !images && !unfolded) return counted(text.trimEnd().split("\n").length, "line");
  return name === "list_tasks" ? text.replace(/<tl:note .*>\n/g, "Note: ").replaceAll("\n</tl:note>", "") : text;
}

function resultLines(text: string, { isError }: ToolResult, width: number): Line[] {
  return text ? wrap([styled(isError ? "red" : "dim", text)], width, dim("  └ ")) : [];
}

function textIn({ input }: ToolCall, key: string): string {
  return typeof input[key] === "string" ? input[key] : "";
}

function inWords(value: Json | undefined): string {
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value.join(" ");
  return typeof value === "string" ? oneLine(value, 2000) : String(JSON.stringify(value));
}
