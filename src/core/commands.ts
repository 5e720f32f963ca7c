import { hasWordFromUser } from "./activity.ts";
import { type Answer, answerApproval } from "./approvals.ts";
import type { Event } from "./events.ts";
import { isSettled } from "./fold.ts";
import { LIMITS } from "./limits.ts";
import { findMember, noSuchMember } from "./mail.ts";
import type { JsonObject } from "./messages.ts";
import { sameName } from "./role.ts";
import { cleanUp, shutDown } from "./roster.ts";
import { boardLedBy, rootOf, type Session, type TreeState, teamOf } from "./state.ts";
import { cancelEvents, stopEvents } from "./stopping.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";

/** What the user can ask of a tree, from this process or another. `to` and `member` are names or session ids. */
export type Command =
  | { type: "message"; to?: string; text: string; schema?: JsonObject }
  | ({ type: "answer"; approval: string } & Answer)
  /** `*` stops every teammate. */
  | { type: "stop"; member: string }
  /** Cuts a session's step short. It goes on with the user's next message. */
  | { type: "interrupt"; member: string }
  | { type: "pause"; reason: string }
  | { type: "cancel" }
  | { type: "cleanup" };

export function obey(state: TreeState, command: Command): Verdict {
  const board = boardLedBy(state, state.id);
  switch (command.type) {
    case "message":
      return withSession(state, command.to ?? state.id, (to) => message(to, command));
    case "answer":
      return answerApproval(state, command.approval, command);
    case "stop":
      if (command.member === "*") return shutDown(state, board, "*", "user");
      return withSession(state, command.member, (session) => {
        if (session.job) return accept(`${session.name} has stopped.`, stopEvents(state, session, "user", "reopen"));
        return shutDown(state, teamOf(state, session) ?? board, session.id, "user");
      });
    case "interrupt":
      return withSession(state, command.member, (session) => {
        if (!session.running) return refuse(`${session.name} is not working.`);
        const reason = "The user interrupted you.";
        return accept(`Interrupted ${session.name}.`, [
          { type: "turn.interrupted", session: session.id, reason, hold: true },
        ]);
      });
    case "pause":
      if (state.status !== "running") return accept(`The run is ${state.status}.`);
      return accept("Paused.", [{ type: "run.ended", status: "paused", reason: command.reason }]);
    case "cancel":
      if (state.status === "completed" || state.status === "cancelled")
        return refuse(`The run is already ${state.status}.`);
      return accept("Cancelled.", cancelEvents(state, rootOf(state)));
    case "cleanup":
      return cleanUp(state, board, "user");
  }
}

export function whyUnsendable(text: string): string | undefined {
  if (!text.trim()) return "The message is empty.";
  if (text.length <= LIMITS.briefChars) return undefined;
  return `The message has ${text.length} characters, and the limit is ${LIMITS.briefChars}. Put the rest in a file.`;
}

function message(to: Session, { text, schema }: Command & { type: "message" }): Verdict {
  const unsendable = whyUnsendable(text);
  if (unsendable) return refuse(unsendable);
  return accept(`Sent to ${to.name}.`, [{ type: "mail.sent", from: "user", to: [to.id], text, schema }]);
}

function withSession(state: TreeState, name: string, rule: (session: Session) => Verdict): Verdict {
  const board = boardLedBy(state, state.id);
  const session =
    findMember(board, name) ??
    [...state.sessions.values()].findLast(
      (one) => sameName(one.name, name) || (name.length >= 4 && one.id.startsWith(name)),
    );
  if (!session) return refuse(noSuchMember(board, name));
  return session.ended ? refuse(`${session.name} has ${session.ended.how}.`) : rule(session);
}

/**
 * Sets a tree running, with `input` if there is any. Without, a leader that had stopped short is told to go on. A
 * completed run starts again only for a word from the user, or for a `check` that it has not passed.
 */
export function resumeEvents(state: TreeState, input: Event[], check = state.config.check): Event[] {
  const root = rootOf(state);
  if (input.length || hasWordFromUser(root)) return [{ type: "run.started" }, ...input];
  const written = [...state.live].some(hasWordFromUser);
  if (state.status === "completed" && !written && check === state.config.check) return [];
  if (!isSettled(state) || !root.history.length) return [{ type: "run.started" }];
  if (state.status === "completed" && written)
    return [{ type: "run.started" }, { type: "turn.ended", session: root.id, parked: true }];
  const text =
    state.status === "completed"
      ? `The user now wants this to pass, and it is run when you answer: ${check}`
      : `The run ended ${state.status}: ${state.reason}\nThe user has resumed it, perhaps with wider permissions. Finish what is left.`;
  return [{ type: "run.started" }, { type: "session.prompted", session: root.id, cause: "resumed", text }];
}
