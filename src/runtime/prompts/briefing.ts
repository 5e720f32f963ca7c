import { clip } from "../../core/clip.ts";
import { describeNote, labelsOf, marked } from "../../core/descriptions.ts";
import { LIMITS } from "../../core/limits.ts";
import {
  boardLedBy,
  boardOf,
  nameOf,
  type Post,
  type Session,
  type Task,
  type TreeState,
  taskOf,
  teamOf,
} from "../../core/state.ts";

/** Tells a teammate who it is and whom it can write to. */
export function identity(state: TreeState, session: Session): string {
  const team = teamOf(state, session);
  if (!team) return "";
  const peers = team.members.filter((member) => member !== session && member.kind === "named" && !member.ended);
  const others = [team.leader, ...peers].map(({ name }) => name).join(", ");
  return marked("runtime", {}, `You are ${session.name}. You can write to ${others}.`);
}

export function notice(state: TreeState, { by, text }: Post): string {
  return marked("notice", { from: nameOf(state, by) }, text);
}

export function standingNotices(state: TreeState, session: Session): string[] {
  const notices = boardOf(state, session)?.posts.filter(({ kind }) => kind === "notice") ?? [];
  return notices.slice(-LIMITS.noticesInView).map((post) => notice(state, post));
}

/** A task for its owner: the results that it builds on, its body, and what earlier owners left. */
export function assignment(state: TreeState, task: Task, room: number): string {
  const board = boardLedBy(state, task.board);
  const reviews = task.outcome
    ? board.tasks.filter((other) => other.kind === "review" && other.blockedOn.includes(task.id))
    : [];
  const before = board.leader.crew?.shareMemberInteractions
    ? board.tasks.filter((other) => other !== task && other.status === "done")
    : task.blockedOn.map((id) => taskOf(state, id));
  const results = [...before, task, ...reviews].filter(({ outcome }) => outcome);
  const notes = task.notes.slice(-20);
  const share = Math.max(200, Math.floor(room / (results.length + notes.length + 1)));

  return [
    ...before.flatMap((other) => (task.kind === "review" ? subject(state, other, share) : [])),
    ...results.map((other) => result(state, other, share)),
    marked(
      "task",
      { label: task.label, kind: task.kind },
      [task.title, task.body, ...termsOf(task)].filter(Boolean).join("\n\n"),
    ),
    ...notes.map((note) => describeNote(state, task, { ...note, text: clip(note.text, share) })),
  ].join("\n");
}

function termsOf({ kind, artifacts, check, checkout, outcome, generation }: Task): string[] {
  const reviews = kind === "review";
  const again = reviews
    ? "This was reviewed before. Judge the work as it is now, and say whether each earlier finding is fixed."
    : "This task was held before, and that work may be in place. Look at it and at the notes, then do what is left.";
  return [
    artifacts.length ? `Deliver: ${artifacts.join(", ")}` : "",
    check ? `When you call it done, this is run for you and must pass: ${check}` : "",
    checkout
      ? `You work in a private checkout of the project${reviews ? " that holds the work under review" : ""}. Use relative paths, and do not commit or merge.`
      : "",
    (reviews ? outcome : generation > 1) ? again : "",
  ];
}

/** A reviewer judges work against what was asked for, and no diff of a shared folder tells whose change is whose. */
function subject(state: TreeState, task: Task, limit: number): string {
  const written = [...state.deliverables.values()].filter((file) => file.task === task.id).map(({ path }) => path);
  const files = written.length ? `\n\nIts changes include: ${written.join(", ")}` : "";
  return marked("subject", { label: task.label }, clip(task.body + files, limit, lookUp(task)));
}

export function result(state: TreeState, task: Task, limit: number): string {
  const { summary = "", confidence = "", artifacts = [] } = task.outcome ?? {};
  const from = task.status === "done" && task.owner ? nameOf(state, task.owner) : "an earlier attempt";
  const text = clip(
    [summary, artifacts.length ? `Artifacts: ${artifacts.join(", ")}` : ""].join("\n").trim(),
    limit,
    lookUp(task),
  );
  const about = {
    ...(task.kind === "review" && { reviews: labelsOf(state, task.blockedOn) }),
    ...(task.unmerged && { merged: "no" }),
  };
  return marked("result", { of: `${task.label} ${task.title}`, from, confidence, ...about }, text);
}

export function lookUp(task: Task): string {
  return `list_tasks shows ${task.label} in full`;
}
