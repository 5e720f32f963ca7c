import type { Author, Event, PostKind, TaskSpec } from "./events.ts";
import { LIMITS } from "./limits.ts";
import { findMember, noSuchMember } from "./mail.ts";
import { type Board, derivedId, type Task, type TreeState } from "./state.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";

/** A task as it is asked for: `blockedOn` holds labels, ids or keys of the same batch, and `assignee` a name. */
export type TaskDraft = TaskSpec & { key?: string };

/** A task by label or id. Models also write `1`, `#1` and `Task 1` for `T1`. */
export function findTask(board: Board, reference: string): Task | undefined {
  const number = /^(?:task|t)?[\s#_-]{0,2}(\d+)$/i.exec(reference.trim())?.[1];
  return number ? board.tasks[Number(number) - 1] : board.tasks.find(({ id }) => id === reference.trim());
}

export function noSuchTask(board: Board, reference: string): string {
  const known = board.tasks.length ? `The tasks are T1 to T${board.tasks.length}.` : "The board has none yet.";
  return `There is no task "${reference}". ${known}`;
}

/** Posts a batch of tasks, or refuses it whole and names every fault. A task is labelled after those it waits on. */
export function postTasks(state: TreeState, board: Board, by: Author, drafts: TaskDraft[]): Verdict {
  if (board.tasks.length + drafts.length > LIMITS.tasks) {
    return refuse(`A board holds at most ${LIMITS.tasks} tasks. Reopen one with a note that gives it the new work.`);
  }
  const underWay = board.tasks.some(({ status }) => status === "open" || status === "claimed");
  if (board.leader.crew && !underWay && board.rounds >= board.leader.crew.maxIterations) {
    const advice = "The team has had all its rounds. Give your answer now, and say what is left.";
    return refuse(advice, [{ type: "board.exhausted", board: board.leader.id }]);
  }

  const { ordered, faults } = inDependencyOrder(drafts);
  const ids = new Map<string, string>();
  const events = ordered.map(({ key, ...draft }, index): Event & { label: string } => {
    const label = `T${board.tasks.length + index + 1}`;
    const task = derivedId(state.id, board.leader.id, label);
    const fault = (text: string): number => faults.push(drafts.length > 1 ? `${key ?? draft.title}: ${text}` : text);

    const blockedOn = draft.blockedOn.flatMap((reference) => {
      if (drafts.some((other) => other.key === reference)) return ids.get(reference) ?? [];
      const found = findTask(board, reference);
      if (!found) fault(`${noSuchTask(board, reference)} Post a task before those that wait on it.`);
      else if (found.status === "dropped") fault(`${found.label} was dropped, so nothing can wait on it.`);
      return found?.id ?? [];
    });
    if (draft.kind === "review" && !draft.blockedOn.length) fault("A review needs its subject in blocked_on.");

    if (draft.needsPlan && board.leader.crew) fault("This team reviews no plans. Leave require_plan_approval out.");

    const assignee = draft.assignee === undefined ? undefined : findMember(board, draft.assignee);
    const unfit = whyNotAssignable(board, draft.assignee);
    if (unfit) fault(unfit);
    if (key) ids.set(key, task);
    const spec = { ...draft, blockedOn: [...new Set(blockedOn)], assignee: assignee?.id };
    return { type: "task.posted", task, board: board.leader.id, label, by, ...spec };
  });
  if (faults.length) return refuse(`Not posted. ${faults.join("\n")}`);
  return accept(`Posted ${events.map(({ label }) => label).join(", ")}.`, events);
}

export function whyNotAssignable(board: Board, name: string | undefined): string | undefined {
  if (name === undefined) return board.leader.crew && "Name the member who is to do it in assignee.";
  const member = findMember(board, name);
  if (!member) return noSuchMember(board, name) + (board.leader.crew ? "" : " Spawn it first, or leave assignee out.");
  if (member === board.leader) return "The leader takes no tasks.";
  return member.ended && `${member.name} has ${member.ended.how}.`;
}

function inDependencyOrder(drafts: TaskDraft[]): { ordered: TaskDraft[]; faults: string[] } {
  const faults: string[] = [];
  const byKey = new Map<string, TaskDraft>();
  for (const draft of drafts) {
    if (draft.key === undefined) continue;
    if (byKey.has(draft.key)) faults.push(`The key "${draft.key}" is used twice.`);
    else byKey.set(draft.key, draft);
  }
  const ordered = new Set<TaskDraft>();
  const visit = (draft: TaskDraft, path: TaskDraft[]): void => {
    if (ordered.has(draft)) return;
    if (path.includes(draft)) {
      const cycle = [...path.slice(path.indexOf(draft)), draft].map(({ key }) => key);
      faults.push(`These tasks wait on each other in a cycle: ${cycle.join(" -> ")}.`);
      return;
    }
    for (const reference of draft.blockedOn) {
      const before = byKey.get(reference);
      if (before) visit(before, [...path, draft]);
    }
    ordered.add(draft);
  };
  for (const draft of drafts) visit(draft, []);
  return { ordered: [...ordered], faults };
}

export interface PostDraft {
  kind: PostKind;
  text: string;
  tasks: string[];
}

export function addPost(state: TreeState, board: Board, by: Author, { kind, text, tasks }: PostDraft): Verdict {
  const unknown = tasks.find((reference) => !findTask(board, reference));
  if (unknown !== undefined) return refuse(noSuchTask(board, unknown));
  const named = tasks.flatMap((reference) => findTask(board, reference) ?? []);

  if (kind === "decision") {
    if (by !== board.leader.id && by !== "user") return refuse("Only the leader decides. Post a recommendation.");
    const unfinished = named.find(({ status }) => status !== "done");
    if (unfinished)
      return refuse(`${unfinished.label} is ${unfinished.status}. A decision names only tasks that are done.`);
  } else if (board.posts.filter((post) => post.kind !== "decision").length >= LIMITS.posts) {
    return refuse(`The board has its ${LIMITS.posts} notices and recommendations. Add a note to a task instead.`);
  }
  if (kind === "notice" && text.length > LIMITS.noticeChars) {
    return refuse(`A notice has at most ${LIMITS.noticeChars} characters. Put the details in a file and name it.`);
  }
  const post = derivedId(state.id, board.leader.id, "post", board.posts.length);
  const event: Event = {
    type: "post.added",
    board: board.leader.id,
    post,
    kind,
    text,
    tasks: named.map(({ id }) => id),
    by,
  };
  return accept(`Posted the ${kind}.`, [event]);
}
