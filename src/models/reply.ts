import { randomBytes } from "node:crypto";
import { oneLine } from "../core/clip.ts";
import { callsOf, type JsonObject, type Message, type ReplyPart, type ToolCall, textOf } from "../core/messages.ts";
import type { Streamed } from "./attempt.ts";
import { isCallAsText } from "./call-as-text.ts";
import type { DraftCall } from "./draft.ts";
import type { ModelRequest, Reply } from "./model.ts";

/** Shorter ids, such as `call_0`, are counters that come again in the next reply. */
const PORTABLE_ID = /^[\w-]{9,40}$/;

const CUT_OFF =
  "The reply reached its length limit before this call's arguments were complete, so it did not run. Send it again in smaller pieces.";

/** Makes whatever was streamed into parts that any provider takes back. */
export function settle({ draft, finish }: Streamed, request: ModelRequest): Omit<Reply, "usage"> {
  const { unified, raw } = finish.finishReason;
  const taken = draft.parts.some((part) => part.type === "call") ? callIds(request.history) : new Set<string>();
  const parts = draft.parts.map((part): ReplyPart => {
    // As the journal will return it, so that a request is the same before and after a resume.
    const data = part.data && { data: JSON.parse(JSON.stringify(part.data)) };
    if (part.type !== "call") return { ...part, ...data };
    const cutOff = unified === "length" && part === draft.parts.at(-1);
    return {
      type: "call",
      id: uniqueId(part.id, taken),
      name: portableName(part.name),
      ...inputOf(part, cutOff),
      ...data,
    };
  });
  if (callsOf(parts).length > 0) return { parts };

  const text = textOf(parts);
  if (unified === "content-filter") return { parts, flaw: "filtered" };
  if (unified === "length") return { parts, flaw: "cut_off" };
  if (raw === "MALFORMED_FUNCTION_CALL" || isCallAsText(text, request.tools)) return { parts, flaw: "call_as_text" };
  return text.trim() ? { parts } : { parts, flaw: "empty" };
}

function inputOf({ json, complete }: DraftCall, cutOff: boolean): Pick<ToolCall, "input" | "fault"> {
  const refuse = (problem: string): Pick<ToolCall, "input" | "fault"> => ({
    input: {},
    fault: cutOff ? CUT_OFF : `The arguments ${problem}, so the call did not run. Send them as one JSON object.`,
  });
  if (!json.trim()) return complete && !cutOff ? { input: {} } : refuse("never arrived");
  try {
    const parsed: unknown = JSON.parse(json);
    // Some servers encode the arguments twice.
    const input: unknown = typeof parsed === "string" ? JSON.parse(parsed) : (parsed ?? {});
    if (typeof input !== "object" || input === null || Array.isArray(input)) return refuse("are not an object");
    return complete ? { input: input as JsonObject } : refuse("were left unfinished");
  } catch (error) {
    return refuse(`are not valid JSON (${oneLine((error as Error).message, 120)})`);
  }
}

function callIds(history: readonly Message[]): Set<string> {
  const ids = new Set<string>();
  for (const message of history) {
    if (message.role === "tool") for (const result of message.results) ids.add(result.callId);
  }
  return ids;
}

function uniqueId(given: string, taken: Set<string>): string {
  const id = PORTABLE_ID.test(given) && !taken.has(given) ? given : `call_${randomBytes(9).toString("hex")}`;
  taken.add(id);
  return id;
}

function portableName(name: string): string {
  const plain = name.trim().replace(/[^\w-]/g, "_");
  return (/^[a-z_]/i.test(plain) ? plain : `_${plain}`).slice(0, 64);
}
