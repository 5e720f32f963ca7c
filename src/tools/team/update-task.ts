import { z } from "zod";
import { wordKey } from "../../core/as-meant.ts";
import { clip } from "../../core/clip.ts";
import { LIMITS } from "../../core/limits.ts";
import { findTask, noSuchTask } from "../../core/posting.ts";
import { Refusal } from "../../core/refusal.ts";
import { type Board, claimOf, type Task } from "../../core/state.ts";
import {
  addNote,
  blockTask,
  claimTask,
  dropTask,
  leasePaths,
  reassignTask,
  reopenTask,
  whyNotFinishable,
  whyNotOwner,
} from "../../core/task-changes.ts";
import { accept, refuse, together, type Verdict } from "../../core/verdict.ts";
import type { Access } from "../../permissions/access.ts";
import { defineTool } from "../tool.ts";
import { boardFor, label, optional, paths, prose, type Rule, type TeamContext } from "./team-context.ts";

const SYNONYMS = new Map([
  ["pending", "open"],
  ["inprogress", "claimed"],
  ["completed", "done"],
  ["complete", "done"],
  ["failed", "blocked"],
  ["cancelled", "dropped"],
  ["deleted", "dropped"],
]);

const status = z.preprocess(
  (value) => SYNONYMS.get(wordKey(String(value))) ?? value,
  z.enum(["open", "claimed", "blocked", "done", "dropped"]),
);

const confidence = z.preprocess(
  (value) => (typeof value === "number" ? levelOf(value > 1 ? value / 100 : value) : value),
  z.enum(["low", "medium", "high"]),
);

function levelOf(chance: number): string {
  if (chance >= 0.8) return "high";
  return chance >= 0.5 ? "medium" : "low";
}

const input = z.object({
  task_id: optional(label).describe("Default: your own"),
  status: optional(status),
  summary: optional(prose),
  confidence: optional(confidence),
  artifacts: optional(paths).describe("Paths that you wrote"),
  note: optional(prose),
  assignee: z.string().optional(),
});

type Input = z.output<typeof input>;

export const updateTask = defineTool({
  name: "update_task",
  description:
    'Finish your task ("done" with a summary, or "blocked" with a note), or add a note to any task. Only the leader reopens ("open"), drops or reassigns.',
  effect: "records",
  input,
  access(update, context: TeamContext): Access[] {
    const { id, check } = taskFor(update, context);
    const finishes = update.status === "done" && context.session.task === id;
    return finishes && check ? [{ kind: "shell", command: check, network: false, unsandboxed: false }] : [];
  },
  async run(update, context: TeamContext): Promise<Rule> {
    const task = taskFor(update, context);
    const owns = context.session.task === task.id;
    if (owns && update.status === "done") return finish(update, task, context);

    const lease = owns && update.artifacts?.length ? await context.leaseOf(update.artifacts) : undefined;
    return () => {
      const changes = [
        update.note && !(owns && update.status === "blocked")
          ? addNote(task, context.session.id, update.note)
          : undefined,
        lease && leasePaths(context.state, task, update.artifacts ?? [], lease),
        move(update, task, boardFor(context), context),
      ].filter((change) => change !== undefined);
      return changes.length ? together(changes) : refuse("Nothing to change. Give a status or a note.");
    };
  },
});

function taskFor({ task_id }: Input, context: TeamContext): Task {
  const board = boardFor(context);
  const task = task_id === undefined ? claimOf(context.state, context.session) : findTask(board, task_id);
  if (task) return task;
  if (task_id !== undefined) throw new Refusal(noSuchTask(board, task_id));
  const advice = board.leader === context.session ? "" : ", or just end your turn with your findings";
  throw new Refusal(`You hold no task. Name one in task_id${advice}.`);
}

function move(
  { status, assignee, note, summary }: Input,
  task: Task,
  board: Board,
  context: TeamContext,
): Verdict | undefined {
  const { state, session } = context;
  const leads = task.board === session.id;
  if (leads && status === "dropped") return dropTask(state, task, session.id);
  if (leads && (assignee || (assignee === "" && task.assignee && !note))) {
    const reassigned = reassignTask(state, board, task, assignee, session.id);
    const closed = task.status === "done" || task.status === "dropped";
    if (!closed) return reassigned;
    if (status === "open") return together([reassigned, reopenTask(state, board, task, session.id)]);
    if (!note) return refuse(`${task.label} is ${task.status}. To have it done again, also give status "open".`);
  }
  if (leads && status === "open") return reopenTask(state, board, task, session.id);
  if (status === "open" || status === "dropped" || (assignee && !status)) {
    return refuse(
      'Only the leader reopens, drops or reassigns a task. Set your own to "blocked" with a note, or write to the leader.',
    );
  }
  if (status === "claimed" && !(leads && task.status === status)) return claimTask(state, task, session);
  if (!status) return undefined;
  if (status === task.status) return accept(`${task.label} is already ${status}.`);
  const notOwner = whyNotOwner(state, task, session);
  if (notOwner) return refuse(notOwner);
  const why = note ?? summary;
  return why ? blockTask(task, session, why) : refuse("Say in note what blocks you.");
}

async function finish(update: Input, task: Task, context: TeamContext): Promise<Rule> {
  const { state, session } = context;
  const summary =
    [update.summary, update.note, clip(session.lastWords, LIMITS.textChars)].find((text) => text?.trim()) ??
    "Its owner gave no summary.";
  // The model wrote this call before it saw how the others in its reply went.
  const failed = session.calls.find(({ result }) => result?.isError);
  if (failed)
    throw new Refusal(
      `${task.label} is not done: the ${failed.call.name} call before this one failed. Look at that first.`,
    );
  const later = session.calls.filter(({ result }) => !result).find(({ call }) => !MAY_FOLLOW.has(call.name));
  if (later) throw new Refusal(`${task.label} is not done: ${later.call.name} follows in the same reply. Finish last.`);
  const unfinishable = whyNotFinishable(state, task, session);
  if (unfinishable) throw new Refusal(unfinishable);

  const artifacts = [...new Set([...task.artifacts, ...(update.artifacts ?? [])])];
  const submitted = await context.submit(task, { summary, confidence: update.confidence ?? "medium", artifacts });
  const { note } = update;
  return () => {
    const verdict = submitted();
    const noted = verdict.ok && note && note !== summary ? addNote(task, session.id, note).events : [];
    return { ...verdict, events: [...noted, ...verdict.events] };
  };
}

/** Calls that need no claim. */
const MAY_FOLLOW = new Set(["update_task", "post", "send_message", "list_tasks"]);
