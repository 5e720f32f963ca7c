import type { Event } from "./events.ts";
import { sameName } from "./role.ts";
import { type Board, type Session, sessionOf, type Task, type TreeState, taskOf } from "./state.ts";

/** Whether everything that an open task waits on is done. */
export function isReady(state: TreeState, task: Task): boolean {
  return task.status === "open" && task.blockedOn.every((id) => taskOf(state, id).status === "done");
}

/** Why an open task cannot start until the leader changes something, if that is so. */
export function whyStranded(state: TreeState, task: Task): string | undefined {
  if (task.status !== "open") return undefined;
  const dropped = task.blockedOn.map((id) => taskOf(state, id)).find(({ status }) => status === "dropped");
  if (dropped)
    return `it waits on ${dropped.label}, which was dropped. Reopen that, or drop this one and post it anew.`;
  if (!task.assignee) return undefined;
  const assignee = sessionOf(state, task.assignee);
  if (assignee.ended) return `its assignee ${assignee.name} has ${assignee.ended.how}. Reassign or drop it.`;
  if (wouldReviewOwnWork(state, task, assignee)) return `${assignee.name} did the work that it reviews. Reassign it.`;
  return undefined;
}

function wouldReviewOwnWork(state: TreeState, task: Task, member: Session): boolean {
  return task.kind === "review" && task.blockedOn.some((id) => taskOf(state, id).holders.includes(member.id));
}

/** Why a teammate may not take a ready task, if it may not. */
export function whyUnfit(state: TreeState, task: Task, member: Session): string | undefined {
  if (wouldReviewOwnWork(state, task, member)) return `You did the work that ${task.label} reviews.`;
  if (task.assignee) {
    return task.assignee === member.id ? undefined : `${task.label} is for ${sessionOf(state, task.assignee).name}.`;
  }
  if (task.agent && !sameName(task.agent, member.role)) return `${task.label} is for the role ${task.agent}.`;
  return undefined;
}

export function overlaps(a: string, b: string): boolean {
  return a === b || a === "." || b === "." || a.startsWith(`${b}/`) || b.startsWith(`${a}/`);
}

/** The claimed task, other than `own`, whose artifacts in the shared checkout overlap one of these paths. */
export function leaseHolder(state: TreeState, paths: readonly string[], own?: Task): Task | undefined {
  for (const member of state.live) {
    const task = member.task ? taskOf(state, member.task) : undefined;
    if (!task || task === own || task.checkout) continue;
    if (task.lease.some((leased) => paths.some((path) => overlaps(leased, path)))) return task;
  }
  return undefined;
}

export function describeLease(state: TreeState, holder: Task): string {
  const owner = sessionOf(state, holder.owner ?? holder.board).name;
  return `${holder.label}, held by ${owner}, has the write lease on ${holder.artifacts.join(", ")}. Leave those paths alone, or ask ${owner} for the change.`;
}

/** Whether a task needs a checkout of its own: by setting, by role, or because what it builds on is not merged. */
function isIsolated(state: TreeState, task: Task, member?: Session): boolean {
  const asked = state.config.isolation === "worktree" || task.isolated || member?.isolated || task.unmerged;
  return state.config.cwd !== null && Boolean(asked || task.blockedOn.some((id) => taskOf(state, id).unmerged));
}

/** The claimed task whose lease keeps this one from starting. */
export function rivalOf(state: TreeState, task: Task, member?: Session): Task | undefined {
  return task.lease.length && !isIsolated(state, task, member) ? leaseHolder(state, task.lease) : undefined;
}

export function claimEvent(state: TreeState, task: Task, session: string): Event {
  // A later owner goes on in the same checkout, but each review must start from the work as it is by then.
  const name = `${task.label}-${task.id.slice(0, 8)}${task.kind === "review" ? `-${task.generation + 1}` : ""}`;
  const checkout = isIsolated(state, task, state.sessions.get(session)) ? name : undefined;
  return { type: "task.claimed", task: task.id, session, checkout };
}

/** The tasks that can start, the longest remaining chain of dependants first. */
export function startableTasks(state: TreeState, board: Board): Task[] {
  const ready = board.tasks.filter((task) => isReady(state, task) && !whyStranded(state, task));
  if (ready.length < 2) return ready;
  // A task waits only on earlier ones, so one pass from the end measures every chain.
  const chain = new Map<string, number>();
  for (const task of board.tasks.toReversed()) {
    if (task.status === "dropped") continue;
    const length = (chain.get(task.id) ?? 0) + 1;
    for (const id of task.blockedOn) chain.set(id, Math.max(chain.get(id) ?? 0, length));
  }
  return ready.sort((a, b) => (chain.get(b.id) ?? 0) - (chain.get(a.id) ?? 0));
}
