import { hasWordFromUser, isCalledFor, isQueued, waitsOf } from "./activity.ts";
import type { Event, Wait } from "./events.ts";
import { reportOf } from "./jobs.ts";
import { type OpenCall, type Session, sessionOf, type TreeState, teamOf } from "./state.ts";

export function resultEvent(session: Session, { call }: OpenCall, text: string, isError?: boolean): Event {
  return { type: "tool.finished", session: session.id, result: { callId: call.id, name: call.name, text, isError } };
}

/** Gives each waiting call whose wait is over its result. Plans and approvals are settled by their answers. */
export function endWaits(state: TreeState): Event[] {
  const events: Event[] = [];
  for (const session of state.live) {
    for (const open of session.calls) {
      const { wait } = open;
      if (wait?.for === "reply") {
        const text = whyReplyWaitEnds(state, session, sessionOf(state, wait.from));
        if (text) events.push(resultEvent(session, open, text));
      } else if (wait?.for === "job") {
        const job = sessionOf(state, wait.job);
        if (!job.ended) continue;
        const failed = job.ended.how !== "finished";
        const result = {
          callId: open.call.id,
          name: open.call.name,
          text: reportOf(job),
          isError: failed || undefined,
        };
        events.push({ type: "tool.finished", session: session.id, result, endsTurn: wait.relay });
      }
    }
  }
  return events;
}

/** The reply itself comes through the inbox, like all mail. */
function whyReplyWaitEnds(state: TreeState, session: Session, other: Session): string | undefined {
  if (session.inbox.some((item) => item.kind === "mail" && item.from === other.id)) {
    return `Sent. ${other.name}'s message follows.`;
  }
  if (other.ended) return `${other.name} has ${other.ended.how} without replying.`;
  if (other.turn === "none" && !isQueued(state, other)) {
    return session.inbox.some((item) => item.kind === "idle" && item.member === other.id)
      ? `Sent. ${other.name}'s closing words follow.`
      : `Sent, but ${other.name} has not replied and is not working.`;
  }
  if (hasWordFromUser(session) || (state.boards.has(session.id) && isCalledFor(state, session))) {
    return `Sent. ${other.name} has not replied yet, but something else needs you.`;
  }
  return undefined;
}

/** Whether `session` waiting for `other` would leave a ring of sessions waiting for each other. */
export function wouldCloseCycle(state: TreeState, session: Session, other: Session): boolean {
  const reached = new Set([other]);
  for (const waiter of reached) {
    for (const wait of waitsOf(waiter)) {
      const awaited = awaitedBy(state, waiter, wait);
      if (awaited) reached.add(awaited);
    }
  }
  return reached.has(session);
}

function awaitedBy(state: TreeState, session: Session, wait: Wait): Session | undefined {
  if (wait.for === "reply") return sessionOf(state, wait.from);
  return wait.for === "plan" ? teamOf(state, session)?.leader : undefined;
}
