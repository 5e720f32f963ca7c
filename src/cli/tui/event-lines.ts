import type { StoredEvent } from "../../core/events.ts";
import type { ToolResult } from "../../core/messages.ts";
import { counted, durationOf } from "../format.ts";
import type { Draft } from "../relay.ts";
import { type Style, styled } from "../terminal.ts";
import { callLines, type Look, UNFOLDED_ROWS } from "./call-lines.ts";
import { dim, folded, type Line, wrap } from "./lines.ts";
import { markdown } from "./markdown.ts";

/** The events that a member's transcript is made of. */
export const TRANSCRIBED: StoredEvent["type"][] = [
  "inbox.delivered",
  "model.replied",
  "tool.finished",
  "turn.interrupted",
  "history.compacted",
  "checkout.merged",
  "session.stalled",
  "session.ended",
];

/** No text can hold a mark of its own: see `marked` in core/descriptions.ts. */
const MARK = /<tl:(\w+)((?: \w+="(?:[^"\\]|\\.)*")*)>\n((?:(?!<tl:)[\s\S])*?)\n<\/tl:\1>/;

/** An event's rows, each block after an empty one. A reply shows the `results` of its calls. */
export function eventLines(event: StoredEvent, results: ToolResult[], look: Look): Line[] {
  const remark = (style: Style, text: string): Line[] => [[], ...wrap([styled(style, text)], look.width, "  ")];
  switch (event.type) {
    case "inbox.delivered":
      return inboxLines(event.text, look);
    case "model.replied":
      return event.parts.flatMap((part) => {
        if (part.type !== "call") return spaced(wordLines(part.type, part.text, look));
        const result = results.find(({ callId }) => callId === part.id);
        return spaced(callLines(part, result, look));
      });
    case "turn.interrupted":
      return remark("yellow", "Interrupted.");
    case "history.compacted":
      return remark("dim", "Its context was compacted.");
    case "checkout.merged":
      return remark("dim", `Merged ${counted(event.files.length, "file")}.`);
    case "session.stalled":
      return remark("yellow", `Stalled: ${event.reason}`);
    case "session.ended":
      return remark(
        event.how === "failed" ? "red" : "dim",
        `It has ${event.how}${event.reason ? `: ${event.reason}` : "."}`,
      );
    default:
      return [];
  }
}

/** A reply that is still streaming. */
export function draftLines({ text, reasoning, retry }: Draft, width: number): Line[] {
  if (retry)
    return spaced(wrap([styled("yellow", `Retrying in ${durationOf(retry.delayMs)}: ${retry.reason}`)], width, "  "));
  return spaced(
    text.trim() ? markdown(text, width) : wrap([dim(reasoning.slice(-4 * width).trim())], width, "  ").slice(-3),
  );
}

export function userLines(words: string, { width, unfolded }: Look, style: Style = "bold"): Line[] {
  const draw = (text: string): Line[] => wrap([styled(style, text)], width, styled("cyan", "❯ "));
  return words.trim() ? spaced(folded(words.replace(/^\n+/, ""), unfolded ? UNFOLDED_ROWS : 12, width, draw)) : [];
}

function wordLines(type: "text" | "reasoning", words: string, { width, unfolded }: Look): Line[] {
  if (!words.trim()) return [];
  if (type === "text") return folded(words, UNFOLDED_ROWS, width, (text) => markdown(text, width));
  return folded(words.trim(), unfolded ? UNFOLDED_ROWS : 2, width, (text) => wrap([dim(text)], width, "  "));
}

/** What stands outside all marks is the user's. */
function inboxLines(inbox: string, look: Look): Line[] {
  const parts = inbox.split(MARK);
  return parts.flatMap((part, index) => {
    if (index % 4 === 0) return userLines(part, look);
    return index % 4 === 1 ? spaced(markLines(part, parts[index + 1] ?? "", parts[index + 2] ?? "", look)) : [];
  });
}

function markLines(tag: string, attributes: string, body: string, { width, unfolded }: Look): Line[] {
  const rows = (limit: number): number => (unfolded ? UNFOLDED_ROWS : limit);
  if (tag === "runtime") return folded(body, rows(2), width, (text) => wrap([dim(text)], width, dim("· ")));
  const pairs = attributes.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g);
  const about: Record<string, string> = Object.fromEntries(
    Array.from(pairs, ([, key, value]) => [key, value?.replace(/\\(["\\])/g, "$1")]),
  );
  const subject = about.label ?? about.of ?? about.for ?? about.on ?? about.task;
  const heading = [
    styled(
      "cyan",
      [tag.charAt(0).toUpperCase() + tag.slice(1), about.from && `from ${about.from}`].filter(Boolean).join(" "),
    ),
    subject ? `${about.from ? ":" : ""} ${subject}` : "",
    dim(about.confidence ? ` (${about.confidence} confidence)` : ""),
  ];
  const prose = body.trim() ? folded(body, rows(8), width, (text) => markdown(text, width, "    ")) : [];
  return [...wrap(heading, width, styled("cyan", "◆ ")), ...prose];
}

function spaced(block: Line[]): Line[] {
  return block.length ? [[], ...block] : [];
}
