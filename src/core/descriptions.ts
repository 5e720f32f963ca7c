import { oneLine } from "./clip.ts";
import { type Board, type Note, nameOf, type Post, type Session, type Task, type TreeState, taskOf } from "./state.ts";
import { activityOf } from "./views.ts";

/**
 * Marks text as something other than the user's word. No text can close its mark or open another, so whatever stands
 * outside all marks is the user's.
 */
export function marked(tag: string, attributes: Record<string, string>, text: string): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}=${JSON.stringify(defused(value))}`);
  return `<tl:${tag}${pairs.join("")}>\n${defused(text)}\n</tl:${tag}>`;
}

function defused(text: string): string {
  return text.replace(/<(?=[\s/]{0,8}tl\s{0,8}:)/gi, "&lt;");
}

/** The board and its roster in brief, for a model. */
export function describeBoard(state: TreeState, board: Board): string {
  const roster = [board.leader, ...board.members].map((member) => `- ${describeMember(state, member)}`);
  const decision = board.posts.findLast(({ kind }) => kind === "decision");
  const recommendations = board.posts.filter(({ kind }) => kind === "recommendation").slice(-10);
  return [
    board.tasks.length ? `Tasks:\n${board.tasks.map((task) => `- ${taskLine(state, task)}`).join("\n")}` : "No tasks.",
    `Members:\n${roster.join("\n")}`,
    ...[...recommendations, ...(decision ? [decision] : [])].map((post) => postLine(state, post)),
  ].join("\n");
}

export function describeTask(state: TreeState, task: Task): string {
  const { outcome } = task;
  return [
    taskLine(state, task),
    task.body,
    task.artifacts.length ? `Artifacts: ${task.artifacts.join(", ")}` : "",
    task.check ? `Check: ${task.check}` : "",
    outcome
      ? `${task.status === "done" ? "Result" : "Earlier result"} (${outcome.confidence} confidence): ${outcome.summary}`
      : "",
    ...task.notes.map((note) => describeNote(state, task, note)),
  ]
    .filter(Boolean)
    .join("\n");
}

export function describeNote(state: TreeState, task: Task, { by, text }: Note): string {
  return marked("note", { task: task.label, from: nameOf(state, by) }, text);
}

export function labelsOf(state: TreeState, ids: readonly string[]): string {
  return ids.map((id) => taskOf(state, id).label).join(", ");
}

function taskLine(state: TreeState, task: Task): string {
  const owner = task.owner ? ` by ${nameOf(state, task.owner)}` : "";
  const after = task.blockedOn.length ? `, after ${labelsOf(state, task.blockedOn)}` : "";
  const wanted = task.assignee ? nameOf(state, task.assignee) : task.agent;
  const target = wanted && task.status === "open" ? `, for ${wanted}` : "";
  return `${task.label} (${task.kind}${after}${target}) ${task.status}${owner}: ${oneLine(task.title, 120)}`;
}

function describeMember(state: TreeState, member: Session): string {
  const activity = activityOf(state, member);
  const doing = activity.state === "running" ? "working" : activity.state;
  const task = member.task ? ` on ${taskOf(state, member.task).label}` : "";
  const reason = activity.reason ? ` (${oneLine(activity.reason, 160)})` : "";
  // The reader's own time changes with every call, which would make polling look like progress.
  const since =
    member.running && member.calls.some(({ call }) => call.name === "list_tasks")
      ? ""
      : `, last active ${member.activeAt.slice(11, 19)}`;
  return `${member.name}: ${doing}${task}${reason}${since}`;
}

function postLine(state: TreeState, { kind, by, tasks, text }: Post): string {
  return `${nameOf(state, by)}'s ${kind}${tasks.length ? ` (${labelsOf(state, tasks)})` : ""}: ${oneLine(text, 300)}`;
}
