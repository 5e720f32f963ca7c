import { isIdle } from "./activity.ts";
import { clip } from "./clip.ts";
import type { Author, Event } from "./events.ts";
import { LIMITS } from "./limits.ts";
import {
  type Board,
  boardLedBy,
  claimOf,
  lineageOf,
  type Session,
  type Task,
  type TreeState,
  taskServedBy,
} from "./state.ts";

export function noteEvent(task: Task, by: Author, text: string): Event {
  return { type: "task.noted", task: task.id, by, text: clip(text, LIMITS.textChars) };
}

export function blockEvents(task: Task, by: Author, note: string): Event[] {
  return [noteEvent(task, by, note), { type: "task.blocked", task: task.id, by }];
}

/** For a team that is stopped. Left open, these tasks would set it to work again at once. */
export function blockUnstarted(board: Board, by: Author): Event[] {
  return board.tasks
    .filter(({ status }) => status === "open")
    .flatMap((task) => blockEvents(task, by, "The team was stopped before this began."));
}

/** Stops everything below a session, and blocks the tasks that were held there. */
export function stopDescendants(state: TreeState, session: Session, reason: string): Event[] {
  const below = [...state.live].filter((other) => other !== session && lineageOf(state, other).includes(session));
  return below.reverse().flatMap((other): Event[] => {
    const task = claimOf(state, other);
    const ended: Event = { type: "session.ended", session: other.id, how: "stopped", by: "system", reason };
    return task ? [...blockEvents(task, "system", reason), ended] : [ended];
  });
}

/** Ends what a session is doing, children included, and leaves it free for other work. */
export function interruptEvents(state: TreeState, session: Session, reason: string): Event[] {
  return [...endWorkBelow(state, session, reason), { type: "turn.interrupted", session: session.id, reason }];
}

/** Children are stopped. A nested team keeps its members, and its tasks are blocked in its leader's name, to wake nobody. */
function endWorkBelow(state: TreeState, session: Session, reason: string): Event[] {
  const board = state.boards.get(session.id);
  if (!board) return stopDescendants(state, session, reason);
  const busy = board.members.filter((member) => !member.ended && !isIdle(member));
  return [
    ...busy.flatMap((member) => {
      const task = claimOf(state, member);
      return [...interruptEvents(state, member, reason), ...(task ? blockEvents(task, session.id, reason) : [])];
    }),
    ...blockUnstarted(board, session.id),
  ];
}

/** Stops a session for good. Its task goes back on the board, or is blocked if nobody is to take it up. */
export function stopEvents(state: TreeState, session: Session, by: Author, task: "reopen" | "block"): Event[] {
  const reason = `${session.name} was stopped.`;
  const events = stopDescendants(state, session, reason);
  const claim = claimOf(state, session);
  if (claim) {
    events.push(noteEvent(claim, "system", reason));
    events.push({ type: task === "reopen" ? "task.reopened" : "task.blocked", task: claim.id, by });
  }
  return [...events, { type: "session.ended", session: session.id, how: "stopped", by }];
}

/** A teammate or job cannot go on. Its task gets another owner, a bounded number of times. */
export function failEvents(state: TreeState, session: Session, reason: string): Event[] {
  const events = stopDescendants(state, session, `${session.name} failed.`);
  const task = claimOf(state, session);
  if (task) {
    const note = `${session.name} failed: ${reason}`;
    if (task.failures + 1 >= LIMITS.attempts) events.push(...blockEvents(task, "system", note));
    else
      events.push(noteEvent(task, "system", note), {
        type: "task.reopened",
        task: task.id,
        by: "system",
        failed: true,
      });
  }
  // Whatever its parent goes on to say, the leader and the user learn that this result is missing.
  if (session.job && session.job.reportsTo !== "host") {
    const message = `${session.name} gave no result for "${session.job.description}": ${clip(reason, 1000)}`;
    const served = taskServedBy(state, session);
    events.push({ type: "problem.reported", message }, ...(served ? [noteEvent(served, "system", message)] : []));
  }
  return [...events, { type: "session.ended", session: session.id, how: "failed", by: session.id, reason }];
}

/** A session stops short of what it was asked, and whoever asked is told why. */
export function giveUpEvents(state: TreeState, session: Session, reason: string): Event[] {
  if (session.job) return failEvents(state, session, reason);
  const ended: Event = { type: "turn.ended", session: session.id, gaveUp: reason };
  if (session.kind === "root") return [ended];
  const task = claimOf(state, session);
  return [
    ...endWorkBelow(state, session, `${session.name} gave up.`),
    ...(task
      ? blockEvents(task, "system", reason)
      : [{ type: "session.stalled", session: session.id, reason } as const]),
    ended,
  ];
}

export function cancelEvents(state: TreeState, root: Session): Event[] {
  const reason = "The user cancelled the run.";
  return [
    ...stopDescendants(state, root, reason),
    ...blockUnstarted(boardLedBy(state, root.id), "system"),
    { type: "turn.interrupted", session: root.id, reason },
    { type: "run.ended", status: "cancelled", reason },
  ];
}
