import { overlaps } from "../core/claims.ts";
import { oneLine } from "../core/clip.ts";
import type { RunStatus } from "../core/events.ts";
import type { ApprovalView, DeliverableView, RunView, SessionView, TaskView, UsageView } from "../core/views.ts";
import type { BoardReport } from "../sdk/reports.ts";
import type { SessionSummary, Sessions } from "../sdk/sessions.ts";
import { approveCommand } from "./approval-prompt.ts";
import { costOf, counted, durationOf, quoted, shortId, statusOf, table } from "./format.ts";
import type { RunFlags } from "./options.ts";
import { type Piece, stderr, styled } from "./terminal.ts";

/** What `--json` prints. */
export interface RunReport {
  session_id: string;
  status: RunStatus;
  reason: string | null;
  output: string;
  usage: UsageView;
  /** `null` in team mode `off`. */
  board: BoardReport | null;
  deliverables: DeliverableView[];
  denied: RunView["denied"];
}

/** How a run ended, as the store has it. */
interface Ending {
  run: SessionSummary & RunView;
  board: BoardReport;
  members: SessionView[];
  deliverables: DeliverableView[];
  /** Files that changed with no known author, as shell commands leave them. */
  otherFiles: string[];
  pending: ApprovalView[];
}

const ROWS_SHOWN = 30;

/** `failure` is an error that ended the run and could not be stored. */
export async function readEnding(sessions: Sessions, id: string, failure?: string): Promise<Ending> {
  const [run, board, { session, deliverable, approval }] = await Promise.all([
    sessions.read(id),
    sessions.board(id),
    sessions.views(id, "session", "deliverable", "approval"),
  ]);
  // After an interrupt, the user is not kept waiting for a diff.
  const wanted = run.spans.length > 0 && run.status !== "paused";
  const { files = [] } = (wanted && (await sessions.diff(id).catch(() => undefined))) || {};
  const known = (path: string): boolean => deliverable.some((one) => overlaps(one.path, path));
  return {
    otherFiles: files.filter(({ path, change }) => change !== "deleted" && !known(path)).map(({ path }) => path),
    run: failure === undefined ? run : { ...run, status: "failed", reason: failure },
    board,
    members: session,
    deliverables: deliverable,
    pending: approval.filter(({ status }) => status === "pending"),
  };
}

export function reportOf({ run, board, deliverables }: Ending): RunReport {
  const { session_id, status, reason, output, usage, denied, config } = run;
  const shown = config.team.mode === "off" ? null : board;
  return { session_id, status, reason, output, usage, board: shown, deliverables, denied };
}

/** All that follows the answer: tasks, files, cost and time, and how to go on. */
export function printSummary(
  { run, board, members, deliverables, otherFiles, pending }: Ending,
  ms: number,
  flags: RunFlags,
): void {
  const labels = new Map(board.tasks.map(({ task_id, label }) => [task_id, label]));
  printSection(
    "Tasks",
    board.tasks.map((task) => taskRow(task, members)),
    `teamloom board ${shortId(run.session_id)}`,
  );
  printSection(
    "Files written",
    [
      ...deliverables.map(({ path, author, task_id = "" }) => [
        oneLine(path, 200),
        styled("dim", [author, labels.get(task_id)].filter(Boolean).join(" ")),
      ]),
      ...otherFiles.map((path) => [oneLine(path, 200), styled("dim", "a command")]),
    ],
    `teamloom diff ${shortId(run.session_id)} --stat`,
  );

  const { usage } = run;
  const tokens = usage.input_tokens + usage.output_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
  const spent = `cost ${costOf(usage)}, ${counted(usage.calls, "model call")}, ${counted(tokens, "token")}`;
  stderr.line("\nRun ", statusOf(run.status), ` after ${durationOf(ms)}; ${spent}`);
  if (run.reason) stderr.line(`Reason: ${run.reason.replaceAll("\n", "\n  ")}`);
  if (run.spans.length) stderr.line(`See all changes with: teamloom diff ${shortId(run.session_id)}`);
  if (run.status === "completed" || run.status === "cancelled") return;
  for (const request of pending) {
    stderr.line(`${request.name} asks to ${oneLine(request.what, 2000)}`);
    stderr.line("  Answer with: ", styled("bold", approveCommand(run.session_id, request)));
  }
  if (!run.config.needsHost) stderr.line("Resume with: ", styled("bold", resumeCommand(run, flags)));
}

export function taskRow({ label, status, owner_session_id: owner, title }: TaskView, members: SessionView[]): Piece[] {
  const name = members.find(({ session_id }) => session_id === owner)?.name ?? "";
  return [label, statusOf(status), name, oneLine(title, 100)];
}

function printSection(heading: string, rows: Piece[][], seeAll: string): void {
  if (!rows.length) return;
  stderr.line("\n", styled("bold", heading));
  stderr.write(table(rows.slice(0, ROWS_SHOWN), "  "));
  if (rows.length > ROWS_SHOWN) stderr.line(`  and ${rows.length - ROWS_SHOWN} more: ${seeAll}`);
}

/** The command that goes on, with the flags that lift whatever stopped the run. */
export function resumeCommand(
  { session_id, usage, config: { budget }, denied }: Ending["run"],
  flags: RunFlags,
): string {
  const words = ["teamloom", "resume", shortId(session_id)];
  if (usage.known_cost_usd >= budget.usd)
    words.push("--budget", `${Number((2 * usage.known_cost_usd).toPrecision(2))}`);
  if (usage.calls >= budget.calls) words.push("--max-calls", `${2 * usage.calls}`);
  for (const rule of new Set(denied.flatMap(({ rules }) => rules))) words.push("--allow", rule);
  // What no rule can grant needs a person's yes.
  if (flags.approvals === "wait" || denied.some(({ rules }) => !rules.length)) words.push("--approvals", "wait");
  return words.map(quoted).join(" ");
}
