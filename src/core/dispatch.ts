import { hasWakingMail, isQueued } from "./activity.ts";
import { claimEvent, rivalOf, startableTasks, whyStranded, whyUnfit } from "./claims.ts";
import type { Event } from "./events.ts";
import { type Board, nextSessionId, type Session, type Task, type TreeState } from "./state.ts";

/** Tells a leader, once, of each task that can never start. */
export function reportStranded(state: TreeState, board: Board): Event[] {
  return board.tasks.flatMap((task): Event[] => {
    const reason = whyStranded(state, task);
    return reason && reason !== task.stranded ? [{ type: "task.stranded", task: task.id, reason }] : [];
  });
}

/** The next claim or start on a board: named teammates get their tasks, the queue its slots, and copies the rest. */
export function dispatch(state: TreeState, board: Board): Event[] {
  const free = board.members.filter(
    (member) => !member.ended && member.turn === "none" && !member.parked && !member.task,
  );
  const slots = state.config.team.size - board.members.filter(({ running }) => running).length;
  if (!slots && !free.length) return [];
  const tasks = isAboutToNotify(board.leader) ? [] : startableTasks(state, board);

  const named = free.filter(({ kind }) => kind === "named");
  for (const task of tasks) {
    const member = task.assignee || task.agent ? named.find((member) => fits(state, task, member)) : undefined;
    if (member) return [claimEvent(state, task, member.id)];
  }
  if (slots <= 0) return [];

  const queue = board.members.filter((member) => isQueued(state, member));
  if (queue.length) return longestWaiting(queue, slots);

  const copies = free.filter((member) => member.kind === "copy" && !hasWakingMail(member));
  for (const task of tasks) {
    const role = task.agent ?? board.leader.role;
    const copy = copies.find((member) => (task.assignee || member.role === role) && fits(state, task, member));
    if (copy) return [claimEvent(state, task, copy.id)];
    if (!task.assignee && !rivalOf(state, task)) return join(state, board, task);
  }
  return [];
}

/** A notice that follows tasks in one reply is meant for their owners, however long the calls before it take. */
function isAboutToNotify({ running, calls }: Session): boolean {
  return running && calls.some(({ call, result }) => !result && call.name === "post" && call.input.kind === "notice");
}

/** Starts queued jobs while their own slots last, and the root, which needs none. */
export function startJobsAndRoot(state: TreeState): Event[] {
  let slots = state.config.delegation.maxParallel;
  const queue: Session[] = [];
  for (const session of state.live) {
    if (session.kind === "root" && isQueued(state, session)) return [{ type: "session.started", session: session.id }];
    if (session.job && session.running) slots--;
  }
  if (slots <= 0) return [];
  for (const session of state.live) if (session.job && isQueued(state, session)) queue.push(session);
  return longestWaiting(queue, slots);
}

function longestWaiting(queue: Session[], slots: number): Event[] {
  return queue
    .sort((a, b) => Number(a.activeAt > b.activeAt) - Number(a.activeAt < b.activeAt))
    .slice(0, slots)
    .map(({ id }) => ({ type: "session.started", session: id }));
}

function fits(state: TreeState, task: Task, member: Session): boolean {
  return !whyUnfit(state, task, member) && !rivalOf(state, task, member);
}

function join(state: TreeState, board: Board, task: Task): Event[] {
  const role = task.agent ?? board.leader.role;
  const stem = role === board.leader.role ? "self" : role;
  const taken = new Set(board.members.map(({ name }) => name.toLowerCase()));
  let number = 1;
  while (taken.has(`${stem}-${number}`.toLowerCase())) number++;
  const session = nextSessionId(state);
  return [
    { type: "session.created", session, parent: board.leader.id, kind: "copy", name: `${stem}-${number}`, role },
    claimEvent(state, task, session),
  ];
}
