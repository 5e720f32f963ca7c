import type { Event } from "./events.ts";

/** The fields of events that hold what users, models and tools wrote. */
const PROSE = new Set(["text", "title", "body", "summary", "plan", "feedback", "reason", "message", "what", "input"]);

/** Gives a function that replaces each secret in an event by its name, so that no journal or model ever holds it. */
export function redactor(secrets: Record<string, string>): (event: Event) => Event {
  const longestFirst = Object.entries(secrets)
    .filter(([, value]) => value)
    .sort(([, a], [, b]) => b.length - a.length);
  const redact = (value: unknown, isProse: boolean): unknown => {
    if (typeof value === "string" && isProse) {
      return longestFirst.reduce((text, [name, secret]) => text.replaceAll(secret, () => `[secret ${name}]`), value);
    }
    if (Array.isArray(value)) return value.map((item) => redact(item, isProse));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, redact(item, isProse || PROSE.has(key))]),
    );
  };
  return (event) => redact(event, false) as Event;
}
