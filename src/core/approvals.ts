import { isDeepStrictEqual } from "node:util";
import type { Event, Request } from "./events.ts";
import { reviewEvents } from "./plans.ts";
import { type Approval, derivedId, type OpenCall, type Session, sessionOf, type TreeState } from "./state.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";
import { resultEvent } from "./waits.ts";

/** The user's answer. `run` and `project` add the request's rules to the policy, or its `wider` ones. */
export interface Answer {
  allow: boolean;
  scope?: "once" | "run" | "project";
  wider?: boolean;
  reason?: string;
}

/** Puts a request in the tree's one queue, or denies it at once where nobody can be asked. */
export function requestApproval(
  state: TreeState,
  session: Session,
  { callId, request, canAsk }: { callId: string; request: Request; canAsk: boolean },
): Verdict {
  if (!canAsk) {
    const advice = `Denied: it needs the user's approval to ${request.what}, and nobody is there to ask. Do not retry or work around it. Do what you can without it, and report what is missing.`;
    return refuse(advice, [{ type: "approval.missed", session: session.id, ...request }]);
  }
  const approval = derivedId(state.id, "approval", state.approvals.size);
  const events: Event[] = [{ type: "approval.requested", approval, session: session.id, callId, ...request }];
  return { ...accept("", events), wait: { for: "approval", approval } };
}

export function rulesGranted(request: Request, { allow, scope = "once", wider }: Answer): string[] {
  if (!allow || scope === "once") return [];
  return (wider && request.wider) || request.rules;
}

/** One answer settles every waiting request for the same call, and every one that its rules cover. */
export function answerApproval(state: TreeState, id: string, answer: Answer): Verdict {
  const asked = state.approvals.get(id);
  if (!asked) return refuse(`There is no approval ${id}.`);
  if (asked.status !== "pending") return refuse(`That request is already ${asked.status}.`);

  const granted = rulesGranted(asked, answer);
  const covered = (rules?: string[]): boolean =>
    Boolean(rules?.length && rules.every((rule) => granted.includes(rule)));
  // Two edits of one file read the same in the queue, but the user was shown only one of them.
  const repeats = (other: Approval): boolean =>
    other.what === asked.what && isDeepStrictEqual(callOf(state, other)?.call.input, callOf(state, asked)?.call.input);
  const matches = (other: Approval): boolean =>
    other === asked || (!other.plan && (repeats(other) || covered(other.rules) || covered(other.wider)));
  const settled = [...state.approvals.values()].filter((other) => other.status === "pending" && matches(other));

  const events = settled.flatMap((approval) => settle(state, approval, answer));
  if (granted.length) events.unshift({ type: "policy.widened", rules: granted });
  return accept(`${answer.allow ? "Allowed" : "Denied"}: ${asked.what}`, events);
}

function callOf(state: TreeState, { session, callId }: Approval): OpenCall | undefined {
  return sessionOf(state, session).calls.find(({ call }) => call.id === callId);
}

function settle(state: TreeState, approval: Approval, { allow, reason }: Answer): Event[] {
  const session = sessionOf(state, approval.session);
  const open = callOf(state, approval);
  const answered: Event = {
    type: "approval.answered",
    approval: approval.id,
    session: session.id,
    allowed: allow,
    reason,
  };
  if (open && approval.plan)
    return [answered, ...reviewEvents(session, open, "user", { approved: allow, feedback: reason })];
  if (allow || !open) return [answered];
  return [
    answered,
    resultEvent(session, open, `The user said no${reason ? `: ${reason}` : "."} Do not work around it.`, true),
  ];
}
