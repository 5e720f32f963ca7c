import { oneLine } from "../../core/clip.ts";
import type { TaskView } from "../../core/views.ts";
import { statusOf } from "../format.ts";
import { styled } from "../terminal.ts";
import { bold, dim, fit, type Line, wrap } from "./lines.ts";
import type { Team } from "./watch.ts";

const DETAIL_CHARS = 240;

/** What needs attention comes first. */
const ORDER: TaskView["status"][] = ["blocked", "claimed", "open", "done", "dropped"];

/** Tasks with their owners, results and latest notes, and then the posts. */
export function boardLines({ tasks, posts, members }: Team, width: number): Line[] {
  const names = new Map(members.map(({ session_id, name }) => [session_id, name]));
  const labels = new Map(tasks.map(({ task_id, label }) => [task_id, label]));
  const labelsOf = (ids: string[]): string => ids.map((id) => labels.get(id)).join(", ");
  const brief = (text: string): string => oneLine(text.slice(0, 4 * DETAIL_CHARS), DETAIL_CHARS);

  const taskLines = ({
    label,
    status,
    kind,
    title,
    owner_session_id = "",
    blocked_on,
    outcome,
    notes,
  }: TaskView): Line[] => {
    const after = status === "open" && blocked_on ? `after ${labelsOf(blocked_on)}` : "";
    const heading = [
      ...fit([" ", bold(label)], 6),
      ...fit([statusOf(status)], 9),
      title,
      dim(kind === "task" ? "" : ` (${kind})`),
    ];
    const detail = outcome?.summary ?? notes.at(-1)?.text;
    return [
      fit(heading, width, [" ", dim(oneLine(names.get(owner_session_id) ?? after, 24))]),
      ...(detail ? wrap([dim(brief(detail))], width, " ".repeat(width < 60 ? 6 : 15)) : []),
    ];
  };
  const postLines = posts.flatMap(({ kind, created_by, task_ids, text }) => {
    const about = `${kind} from ${names.get(created_by) ?? created_by}${task_ids.length ? ` (${labelsOf(task_ids)})` : ""}: `;
    return wrap([styled(kind === "decision" ? "green" : "cyan", about), brief(text)], width, " ", "   ");
  });
  return [
    ...(tasks.length
      ? ORDER.flatMap((status) => tasks.filter((task) => task.status === status).flatMap(taskLines))
      : [[dim(" No tasks yet.")]]),
    ...(posts.length ? [[], ...postLines] : []),
  ];
}
