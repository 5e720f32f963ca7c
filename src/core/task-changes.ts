import { mustPlan, openJobsOf } from "./activity.ts";
import { claimEvent, describeLease, isReady, leaseHolder, rivalOf, whyUnfit } from "./claims.ts";
import type { Author, Event, Outcome } from "./events.ts";
import { LIMITS } from "./limits.ts";
import { findMember } from "./mail.ts";
import { whyNotAssignable } from "./posting.ts";
import { type Board, claimOf, nameOf, type Session, sessionOf, type Task, type TreeState, taskOf } from "./state.ts";
import { blockEvents, interruptEvents, noteEvent } from "./stopping.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";

export function addNote(task: Task, by: Author, text: string): Verdict {
  if (task.notes.length >= LIMITS.notesPerTask) {
    return refuse(`${task.label} has its ${LIMITS.notesPerTask} notes. Put this in a file or in your summary.`);
  }
  return accept(`Noted on ${task.label}.`, [noteEvent(task, by, text)]);
}

/** A named teammate takes a task itself. */
export function claimTask(state: TreeState, task: Task, member: Session): Verdict {
  const held = claimOf(state, member);
  if (held === task) return accept(`You hold ${task.label}. Go on with it.`);
  if (member.kind !== "named") return refuse("The runtime hands out tasks. End your turn and let it.");
  if (held) return refuse(`Finish ${held.label} first.`);
  if (task.status !== "open") return refuse(`${describeStatus(state, task)} End your turn if nothing else is yours.`);
  if (!isReady(state, task))
    return refuse(`${task.label} waits on unfinished tasks. End your turn; you will be woken.`);
  const unfit = whyUnfit(state, task, member);
  if (unfit) return refuse(`${unfit} Leave it.`);
  const rival = rivalOf(state, task, member);
  if (rival) return refuse(describeLease(state, rival));
  return accept(`You hold ${task.label}.`, [claimEvent(state, task, member.id)]);
}

/** Why a session may not act as a task's owner. A former owner is locked out by this. */
export function whyNotOwner(state: TreeState, task: Task, session: Session): string | undefined {
  if (session.task === task.id) return undefined;
  const advice = session.id === task.board ? "You can drop, reopen or reassign it." : "You can add a note to it.";
  return `${describeStatus(state, task)} Only the teammate that holds a task finishes it. ${advice}`;
}

/** Why an owner may not call its task done yet, as far as the journal can tell. */
export function whyNotFinishable(state: TreeState, task: Task, owner: Session): string | undefined {
  const jobs = openJobsOf(state, owner).map(({ name }) => name);
  if (jobs.length) return `${jobs.join(", ")} has not answered yet. End your turn to wait for it.`;
  if (mustPlan(state, owner)) return `${task.label} needs an approved plan first. Call submit_plan.`;
  return undefined;
}

export function leasePaths(state: TreeState, task: Task, artifacts: string[], lease: string[]): Verdict {
  const added = lease.filter((path) => !task.lease.includes(path));
  const holder = task.checkout ? undefined : leaseHolder(state, added, task);
  if (holder) return refuse(describeLease(state, holder));
  return accept("Artifacts recorded.", added.length ? [{ type: "task.leased", task: task.id, artifacts, lease }] : []);
}

export function finishTask(task: Task, outcome: Outcome): Verdict {
  return { ...accept(`${task.label} is done.`, [{ type: "task.finished", task: task.id, outcome }]), endsTurn: true };
}

export function blockTask(task: Task, owner: Session, note: string): Verdict {
  return { ...accept(`${task.label} is blocked.`, blockEvents(task, owner.id, note)), endsTurn: true };
}

/** A failed check, hook or merge goes back to the owner a bounded number of times, and then blocks the task. */
export function returnTask(task: Task, why: string): Verdict {
  const returned: Event = { type: "task.returned", task: task.id };
  if (task.returns < LIMITS.attempts) return refuse(`${task.label} is not done. ${why}`, [returned]);
  const note = `Sent back ${LIMITS.attempts} times, and still not done. ${why}`;
  return {
    ...refuse(`${task.label} is blocked. ${note}`, [returned, ...blockEvents(task, "system", note)]),
    endsTurn: true,
  };
}

export function dropTask(state: TreeState, task: Task, by: Author): Verdict {
  if (task.status === "dropped") return accept(`${task.label} is already dropped.`);
  const events = [
    ...takeBack(state, task, `${task.label} was dropped.`),
    { type: "task.dropped", task: task.id, by } as const,
  ];
  return accept(`${task.label} is dropped.`, events);
}

/** Reopens a task, and with it whatever rests on its earlier result: claimed dependants and finished reviews. */
export function reopenTask(state: TreeState, board: Board, task: Task, by: Author): Verdict {
  if (task.status === "open") return accept(`${task.label} is already open.`);
  const reopened = new Set([task]);
  for (const other of board.tasks) {
    const stale = other.status === "claimed" || (other.status === "done" && other.kind === "review");
    if (stale && other.blockedOn.some((id) => reopened.has(taskOf(state, id)))) reopened.add(other);
  }
  const events = [...reopened].flatMap((one): Event[] => [
    ...takeBack(state, one, `${one.label} was taken back.`),
    ...(one === task ? [] : [noteEvent(one, "system", `Reopened with ${task.label}.`)]),
    { type: "task.reopened", task: one.id, by },
  ]);
  return accept(`Reopened ${[...reopened].map(({ label }) => label).join(", ")}.`, events);
}

/** Gives a task to a teammate, or with an empty name to whoever is free. A claim on it is taken back. */
export function reassignTask(state: TreeState, board: Board, task: Task, name: string, by: Author): Verdict {
  const wanted = name.trim() || undefined;
  const unfit = whyNotAssignable(board, wanted);
  if (unfit) return refuse(unfit);
  const member = wanted === undefined ? undefined : findMember(board, wanted);
  const events: Event[] = [{ type: "task.assigned", task: task.id, assignee: member?.id ?? null }];
  const moves = task.status === "blocked" || (task.status === "claimed" && task.owner !== member?.id);
  if (moves) events.push(...reopenTask(state, board, task, by).events);
  return accept(`${task.label} goes to ${member?.name ?? "the next free teammate"}.`, events);
}

function takeBack(state: TreeState, task: Task, reason: string): Event[] {
  return task.status === "claimed" && task.owner ? interruptEvents(state, sessionOf(state, task.owner), reason) : [];
}

function describeStatus(state: TreeState, task: Task): string {
  return `${task.label} is ${task.status === "claimed" && task.owner ? `held by ${nameOf(state, task.owner)}` : task.status}.`;
}
