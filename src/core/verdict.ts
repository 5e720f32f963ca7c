import type { Event, Wait } from "./events.ts";

/** What a rule decides: events to append, or advice on what to do instead. */
export type Verdict = Accepted | Refused;

export interface Accepted {
  ok: true;
  events: Event[];
  /** What the caller is told, unless it waits. */
  text: string;
  wait?: Wait;
  endsTurn?: boolean;
}

export interface Refused {
  ok: false;
  /** What a refusal itself sets off, such as counting a failed attempt. */
  events: Event[];
  text: string;
  endsTurn?: boolean;
}

export function accept(text: string, events: Event[] = []): Accepted {
  return { ok: true, text, events };
}

export function refuse(advice: string, events: Event[] = []): Refused {
  return { ok: false, text: advice, events };
}

/** Several changes as one: all of them, or the first refusal and none. */
export function together(verdicts: Verdict[]): Verdict {
  const events = verdicts.flatMap((verdict) => verdict.events);
  const all = {
    ...accept(verdicts.map(({ text }) => text).join(" "), events),
    endsTurn: verdicts.some((one) => one.endsTurn),
  };
  return verdicts.find(({ ok }) => !ok) ?? all;
}
