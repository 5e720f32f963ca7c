import type { RunStatus, StoredEvent } from "../core/events.ts";
import { UsageError } from "../core/usage-error.ts";
import type { SessionView } from "../core/views.ts";
import type { SubagentTask } from "./delegation.ts";
import type { Launcher } from "./launcher.ts";
import { type RunSummary, runIdOf } from "./result.ts";

const STATUS: Partial<Record<SessionView["state"], SubagentTask["status"]>> = {
  finished: "completed",
  failed: "failed",
  stopped: "cancelled",
};

/** After these a start begins a new run. After any other it goes on with the same one. */
const SETTLED: RunStatus[] = ["completed", "incomplete", "cancelled"];

export async function subagentTasks(launcher: Launcher): Promise<SubagentTask[]> {
  const { catalogue } = (await launcher.runtime()).store;
  const { session: views } = await catalogue.views(launcher.id, "session");
  return views.flatMap(({ session_id: id, job, ...view }): SubagentTask[] => {
    if (!job) return [];
    const status = STATUS[view.state] ?? "running";
    const updatedMs = Date.parse(view.last_activity_at);
    const success = status === "completed";
    const output = success ? job.output : (view.reason ?? "");
    return [
      {
        taskId: id,
        name: view.name,
        parentSessionId: view.parent_session_id ?? launcher.id,
        childSessionId: id,
        agent: view.agent,
        description: job.description,
        status,
        startedMs: Date.parse(view.created_at),
        updatedMs,
        ...(status !== "running" && { finishedMs: updatedMs, output, success }),
      },
    ];
  });
}

export async function pendingSubagentTasks(launcher: Launcher): Promise<SubagentTask[]> {
  return (await subagentTasks(launcher)).filter(({ status }) => status === "running");
}

export async function cancelSubagentTask(launcher: Launcher, reference: string): Promise<boolean> {
  const pending = await pendingSubagentTasks(launcher);
  const task = pending.findLast(({ taskId, name }) => taskId === reference || name === reference);
  if (!task) return false;
  return (await (await launcher.runtime()).command(launcher.id, { type: "stop", member: task.taskId })).ok;
}

export async function runs(launcher: Launcher): Promise<RunSummary[]> {
  const { journal } = (await launcher.runtime()).store;
  const found: RunSummary[] = [];
  for await (const page of journal.replay(launcher.id, { types: ["run.started", "run.ended"] })) {
    for (const event of page) {
      const last = found.at(-1);
      if (event.type === "run.started" && (!last || SETTLED.includes(last.status))) {
        found.push({ runId: runIdOf(launcher.id, event.seq), seq: event.seq, status: "running", startedAt: event.at });
      } else if (last) last.status = event.type === "run.ended" ? event.status : "running";
    }
  }
  return found;
}

export async function cancelRun(launcher: Launcher, runId: string | undefined): Promise<boolean> {
  if (runId !== undefined) {
    const all = await runs(launcher);
    if (placeOf(all, runId) < all.length - 1) return false;
  }
  const halted = await launcher.halt("the run was cancelled");
  if (SETTLED.includes((await runs(launcher)).at(-1)?.status ?? "completed")) return halted;
  const { ok } = await (await launcher.runtime()).command(launcher.id, { type: "cancel" });
  await launcher.settled();
  return ok;
}

export async function runEvents(launcher: Launcher, runId: string | undefined): Promise<StoredEvent[]> {
  const all = await runs(launcher);
  const place = runId === undefined ? all.length - 1 : placeOf(all, runId);
  const [from, to] = [all[place]?.seq, all[place + 1]?.seq ?? Infinity];
  if (from === undefined) return [];
  const { journal } = (await launcher.runtime()).store;
  const events: StoredEvent[] = [];
  for await (const page of journal.replay(launcher.id, { after: from - 1 })) {
    for (const event of page) {
      if (event.seq >= to) return events;
      events.push(event);
    }
  }
  return events;
}

function placeOf(all: RunSummary[], runId: string): number {
  const place = all.findIndex((run) => run.runId === runId);
  if (place === -1) throw new UsageError(`This session has no run "${runId}". runs() lists them.`);
  return place;
}
