import { hasNews, hasWakingMail, mustPlan, openJobsOf, roundIsOn } from "./activity.ts";
import { clip } from "./clip.ts";
import type { Event, PromptCause } from "./events.ts";
import { shortfallsOf } from "./outcome.ts";
import { claimOf, type Session, type Task, type TreeState, teamOf } from "./state.ts";
import { giveUpEvents, stopDescendants } from "./stopping.ts";

const CORRECTIONS: Record<string, string> = {
  empty: "Your reply was empty. Go on with your work, or give your answer.",
  cut_off: "Your reply was cut off at the length limit. Give it again, shorter; put long text in a file.",
  call_as_text: "You wrote a tool call as text, so nothing ran. Make it again as a real tool call.",
  filtered: "The provider withheld your reply. Go on in another way, or say why you cannot.",
};

/** Sends a session back to work, or has it give up once it was sent back `times` times for the same cause. */
export function sendBack(
  state: TreeState,
  session: Session,
  { cause, text, times, failure }: { cause: PromptCause; text: string; times: number; failure: string },
): Event[] {
  if ((session.allowance.prompts[cause] ?? 0) >= times) return giveUpEvents(state, session, failure);
  return [{ type: "session.prompted", session: session.id, cause, text }];
}

/** What happens instead of the end of a session's work, when it has said its piece but is not through. */
export function unfinishedTurn(state: TreeState, session: Session): Event[] | undefined {
  const board = state.boards.get(session.id);
  const awaits = openJobsOf(state, session).length > 0 || (board !== undefined && roundIsOn(state, board));
  const task = claimOf(state, session);

  // Silence is a fair way to wait, and a fair reply to mail that needs none.
  const needsNoWords = awaits || (teamOf(state, session) !== undefined && !task);
  if (session.flaw && !(session.flaw === "empty" && needsNoWords)) {
    const failure = `${session.name} kept giving replies that cannot be used (${session.flaw.replaceAll("_", " ")})`;
    return sendBack(state, session, { cause: "flaw", text: CORRECTIONS[session.flaw] ?? "", times: 2, failure });
  }
  if (awaits || hasWakingMail(session) || (board && (hasNews(session) || shortfallsOf(state, board).length))) {
    return [{ type: "turn.ended", session: session.id, parked: true }];
  }
  if (session.crew?.mode === "route" && session.history.at(-1)?.role === "assistant") {
    const text = "Do not answer yourself. Call route_to_member with the member who fits best.";
    return sendBack(state, session, { cause: "reminder", text, times: 1, failure: "no member was chosen" });
  }
  if (task && !answersForTask(state, session, task)) {
    const text = mustPlan(state, session)
      ? `${task.label} needs an approved plan first. Call submit_plan.`
      : `You still hold ${task.label}. Go on, or call update_task: status "done" with a summary, or "blocked" with a note.`;
    const failure = `${session.name} stopped without finishing. Its last words: ${clip(session.lastWords, 2000) || "none"}`;
    return sendBack(state, session, { cause: session.crew ? "check" : "reminder", text, times: 1, failure });
  }
  return undefined;
}

/** A `Team`'s member is an ordinary agent, so its answer finishes a task that needs nothing verified. */
function answersForTask(state: TreeState, session: Session, task: Task): boolean {
  return Boolean(teamOf(state, session)?.leader.crew) && !task.check && !task.lease.length && !task.checkout;
}

/** The end of a session's work: a job's result, a teammate going idle, or the root's answer. */
export function finishTurn(state: TreeState, session: Session): Event[] {
  if (session.job) {
    const ended: Event = { type: "session.ended", session: session.id, how: "finished", by: session.id };
    return [...stopDescendants(state, session, `${session.name} has answered.`), ended];
  }
  const ended: Event = { type: "turn.ended", session: session.id };
  if (!session.task) return [ended];
  const outcome = { summary: session.lastWords, confidence: "medium" as const, artifacts: [] };
  return [{ type: "task.finished", task: session.task, outcome }, ended];
}
