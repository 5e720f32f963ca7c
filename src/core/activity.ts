import { isReady, whyStranded } from "./claims.ts";
import type { Wait } from "./events.ts";
import { type Board, claimOf, type InboxItem, lineageOf, type Session, type TreeState, teamOf } from "./state.ts";

const WAKING = new Set<InboxItem["kind"]>(["mail", "prompt", "assignment", "job", "plan", "blocked", "alert"]);
const NEWS = new Set<InboxItem["kind"]>(["finished", "note", "recommendation", "idle"]);

export function hasWakingMail(session: Session): boolean {
  return session.inbox.some(({ kind }) => WAKING.has(kind));
}

export function hasNews(session: Session): boolean {
  return session.inbox.some(({ kind }) => NEWS.has(kind));
}

export function hasWordFromUser(session: Session): boolean {
  return session.inbox.some((item) => item.kind === "mail" && item.from === "user");
}

export function waitsOf(session: Session): Wait[] {
  return session.calls.flatMap(({ wait }) => wait ?? []);
}

/** The children that a session started and that have yet to answer. The host program's jobs are not its own. */
export function openJobsOf(state: TreeState, session: Session): Session[] {
  return [...state.live].filter(({ parent, job }) => parent === session.id && job && job.reportsTo !== "host");
}

/** Whether a session has nothing to do and waits for nothing. */
export function isIdle(session: Session): boolean {
  return session.turn === "none" && !session.parked && !hasWakingMail(session);
}

/** A round is on whenever a teammate is working, queued or waiting, or a task can start. */
export function roundIsOn(state: TreeState, board: Board): boolean {
  return (
    board.members.some((member) => !member.ended && !isIdle(member)) ||
    board.tasks.some((task) => isReady(state, task) && !whyStranded(state, task))
  );
}

/** Whether there is something in a session's inbox that it should be woken for. */
export function isCalledFor(state: TreeState, session: Session): boolean {
  if (session.crew?.mode === "collaborate" && openJobsOf(state, session).length) return false;
  if (session.kind === "root" && openJobsOf(state, session).some(({ job }) => job?.ahead)) return false;
  if (session.kind === "root" && session.turn === "none" && !session.parked) return recallsRoot(state, session);
  if (hasWakingMail(session)) return true;
  const board = state.boards.get(session.id);
  return board !== undefined && hasNews(session) && !roundIsOn(state, board);
}

/**
 * A root that has answered hears only from the user and from teammates that are still there, so nothing revives a
 * cancelled request. One that gave up, or that the host program never gave an input, hears only from the user.
 */
function recallsRoot(state: TreeState, root: Session): boolean {
  if (hasWordFromUser(root) || root.inbox.some(({ kind }) => kind === "prompt")) return true;
  if (root.gaveUp || !root.history.length) return false;
  return root.inbox.some((item) => "from" in item && !state.sessions.get(item.from)?.ended);
}

/** Whether a session is ready for a slot. */
export function isQueued(state: TreeState, session: Session): boolean {
  if (session.running || session.ended) return false;
  if (session.held) return hasWordFromUser(session);
  if (session.turn === "none") return isCalledFor(state, session);
  return session.calls.every(({ wait }) => !wait);
}

export function awaitsHuman(session: Session): boolean {
  return session.held || session.calls.some(({ wait }) => wait?.for === "approval");
}

/** Whether a session is read-only until its plan is approved. */
export function mustPlan(state: TreeState, session: Session): boolean {
  const task = claimOf(state, session);
  return Boolean(session.needsPlan || (task?.needsPlan && !task.planApproved));
}

/** Why the team's rules keep a session from changing anything. What binds a parent binds its children. */
export function whyReadOnly(state: TreeState, session: Session): string | undefined {
  for (const member of lineageOf(state, session)) {
    if (mustPlan(state, member)) return "Nothing may change until the plan is approved. Read, then call submit_plan.";
    if (member.kind === "copy" && !member.task) return "You hold no task, so you cannot change anything.";
    if (member.kind === "root") return whyLeaderIsReadOnly(state, member);
    if (teamOf(state, member) || member.job?.reportsTo === "host") return undefined;
  }
  return undefined;
}

function whyLeaderIsReadOnly(state: TreeState, leader: Session): string | undefined {
  const board = state.boards.get(leader.id);
  if (!board || leader.crew || state.config.team.mode !== "on") return undefined;
  if (roundIsOn(state, board)) return "The leader changes nothing while the team works. End your turn to wait for it.";
  if (!board.worked) return "In this run the team does the work. Post it with create_task.";
  return undefined;
}
