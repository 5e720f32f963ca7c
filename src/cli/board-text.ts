import { oneLine } from "../core/clip.ts";
import type { RunView, SessionView, TaskView } from "../core/views.ts";
import type { BoardReport } from "../sdk/reports.ts";
import type { SessionSummary } from "../sdk/sessions.ts";
import { ago, costOf, shortId, statusOf, table } from "./format.ts";
import { taskRow } from "./summary.ts";
import { type Piece, styled } from "./terminal.ts";

/** A board for a person. `everyone` includes former members, whose names are still on its tasks and posts. */
export function boardText(run: SessionSummary & RunView, board: BoardReport, everyone: SessionView[]): Piece[] {
  const nameOf = (id: string): string => everyone.find(({ session_id }) => session_id === id)?.name ?? id;
  const labelOf = (id: string): string => board.tasks.find(({ task_id }) => task_id === id)?.label ?? "";

  const detailsOf = ({ status, blocked_on, outcome, notes }: TaskView): string[] => [
    ...(status === "open" && blocked_on ? [`after ${blocked_on.map(labelOf).join(", ")}`] : []),
    ...(outcome ? [`result (${outcome.confidence} confidence): ${outcome.summary}`] : []),
    ...notes.map(({ by, text }) => `note from ${nameOf(by)}: ${text}`),
  ];
  const tasks = board.tasks.flatMap((task) => [
    taskRow(task, everyone),
    ...detailsOf(task).map((text) => ["", "", "", styled("dim", oneLine(text, 200))]),
  ]);
  const members = board.members.map(({ name, state, task_id = "", last_activity_at, reason = "" }) => [
    name,
    statusOf(state === "running" && !run.live ? "paused" : state),
    labelOf(task_id),
    ago(last_activity_at),
    oneLine(reason, 120),
  ]);
  const posts = board.posts.map(({ kind, created_by, task_ids, text }) => [
    kind,
    nameOf(created_by),
    task_ids.map(labelOf).join(","),
    oneLine(text, 300),
  ]);

  return [
    `Session ${shortId(run.session_id)}: `,
    statusOf(run.status),
    `${run.reason ? ` (${oneLine(run.reason, 300)})` : ""}; cost ${costOf(run.usage)}\n`,
    ...section("Tasks", tasks),
    ...section("Members", members),
    ...section("Posts", posts),
  ];
}

function section(heading: string, rows: Piece[][]): Piece[] {
  return ["\n", styled("bold", heading), "\n", ...table(rows.length ? rows : [["none"]], "  ")];
}
