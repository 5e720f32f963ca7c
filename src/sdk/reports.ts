import { addUsage, noUsage, type Usage } from "../core/usage.ts";
import {
  type PostView,
  type SessionView,
  type TaskView,
  type UsageView,
  usageView,
  type Views,
} from "../core/views.ts";

type Rows<Kind extends keyof Views> = { [K in Kind]: Views[K][] };

export interface BoardReport {
  as_of: string;
  members: SessionView[];
  tasks: TaskView[];
  posts: PostView[];
}

export interface UsageReport {
  total: UsageView;
  sessions: (UsageView & { session_id: string; name: string })[];
  /** With the children of each task's owners. What the leader spends belongs to no task. */
  tasks: (UsageView & { task_id: string; label: string; title: string })[];
  models: (UsageView & { model: string })[];
}

export function boardReport(leader: string, { session, task, post }: Rows<"session" | "task" | "post">): BoardReport {
  return {
    as_of: new Date().toISOString(),
    members: session.filter(({ session_id, board_id }) => session_id === leader || board_id === leader),
    tasks: task.filter(({ board_id }) => board_id === leader),
    posts: post.filter(({ board_id }) => board_id === leader),
  };
}

export function usageReport({ usage: ledger, session, task }: Rows<"usage" | "session" | "task">): UsageReport {
  const sumBy = (key: "session" | "task" | "model"): Map<string | undefined, Usage> => {
    const sums = new Map<string | undefined, Usage>();
    for (const entry of ledger) sums.set(entry[key], addUsage(sums.get(entry[key]) ?? noUsage(), entry.usage));
    return sums;
  };
  const [bySession, byTask] = [sumBy("session"), sumBy("task")];
  return {
    total: usageView(ledger.reduce((sum, { usage }) => addUsage(sum, usage), noUsage())),
    sessions: session.map(({ session_id, name }) => ({
      session_id,
      name,
      ...usageView(bySession.get(session_id) ?? noUsage()),
    })),
    tasks: task.map(({ task_id, label, title }) => ({
      task_id,
      label,
      title,
      ...usageView(byTask.get(task_id) ?? noUsage()),
    })),
    models: [...sumBy("model")].map(([model = "", usage]) => ({ model, ...usageView(usage) })),
  };
}
