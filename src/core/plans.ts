import { mustPlan } from "./activity.ts";
import type { Author, Event } from "./events.ts";
import { findMember, noSuchMember } from "./mail.ts";
import type { Board, OpenCall, Session, TreeState } from "./state.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";
import { resultEvent } from "./waits.ts";

export function submitPlan(state: TreeState, session: Session, plan: string): Verdict {
  if (!mustPlan(state, session)) return refuse("You need no approval. Go ahead.");
  if (session.calls.some(({ wait }) => wait?.for === "plan")) return refuse("Submit one plan at a time.");
  return { ...accept("", [{ type: "plan.submitted", session: session.id, plan }]), wait: { for: "plan" } };
}

export interface Review {
  approved: boolean;
  feedback?: string;
}

export function reviewPlan(board: Board, name: string, review: Review): Verdict {
  const member = findMember(board, name);
  if (!member) return refuse(noSuchMember(board, name));
  const open = member.calls.find(({ wait }) => wait?.for === "plan");
  if (!open)
    return refuse(`${member.name} has no plan waiting for you. If you expect one, tell it to call submit_plan.`);
  if (!review.approved && !review.feedback?.trim())
    return refuse("A rejection needs feedback that says what to change.");
  const text = review.approved ? `${member.name} goes ahead.` : `${member.name} will submit a new plan.`;
  return accept(text, reviewEvents(member, open, board.leader.id, review));
}

export function reviewEvents(member: Session, open: OpenCall, by: Author, { approved, feedback }: Review): Event[] {
  const text = approved ? "Approved. Carry it out." : "Rejected. Revise it and call submit_plan again.";
  return [
    { type: "plan.reviewed", session: member.id, approved, by, feedback },
    resultEvent(member, open, feedback ? `${text}\nFeedback: ${feedback}` : text, !approved || undefined),
  ];
}
