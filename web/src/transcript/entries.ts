import type { SessionEvent, ToolCall, ToolResult } from "../api/shapes.ts";

/** One row of a transcript: something said, a tool call with its result, or another event. */
export type Entry = { key: string; at: string } & (
  | { kind: "text" | "reasoning"; member: string; text: string }
  | { kind: "call"; member: string; call: ToolCall; result?: ToolResult }
  | { kind: "event"; event: SessionEvent }
);

/** `shows` picks the other events that get a row. A result whose call is on an earlier page waits for that page. */
export function entriesOf(events: SessionEvent[], shows: (event: SessionEvent) => boolean): Entry[] {
  const entries: Entry[] = [];
  const calls = new Map<string, Entry & { kind: "call" }>();
  for (const event of events) {
    if (event.type === "model.replied") {
      for (const [index, part] of event.parts.entries()) {
        const place = { key: `${event.seq}.${index}`, at: event.at, member: event.session };
        if (part.type === "call") {
          const entry = { ...place, kind: "call" as const, call: part };
          calls.set(event.session + part.id, entry);
          entries.push(entry);
        } else if (part.text.trim()) entries.push({ ...place, kind: part.type, text: part.text });
      }
    } else if (event.type === "tool.finished") {
      const entry = calls.get(event.session + event.result.callId);
      if (entry) entry.result = event.result;
    } else if (shows(event)) entries.push({ key: event.id, at: event.at, kind: "event", event });
  }
  return entries;
}
