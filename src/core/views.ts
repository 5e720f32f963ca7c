import { isQueued, waitsOf } from "./activity.ts";
import type { RunConfig } from "./config.ts";
import type { Outcome, PostKind, RunStatus, TaskKind, Wait } from "./events.ts";
import {
  type Approval,
  type LedgerEntry,
  type Note,
  nameOf,
  type Post,
  rootOf,
  type Session,
  type Task,
  type TaskStatus,
  type TreeState,
  teamOf,
} from "./state.ts";
import type { Usage } from "./usage.ts";

/** The reason that a session waits after the user has interrupted it. */
export const HELD = "for the user's word";

/** What interfaces read instead of folding the journal. The field names are those of the JSON that users get. */
export interface Views {
  run: RunView;
  session: SessionView;
  task: TaskView;
  post: PostView;
  approval: ApprovalView;
  usage: LedgerEntry;
  deliverable: DeliverableView;
}

export interface RunView {
  status: RunStatus;
  reason: string | null;
  /** The root's answer. Empty unless the run came to one, as its last words may answer an earlier input. */
  output: string;
  config: RunConfig;
  /** Calls denied only because nobody could be asked, with the rules that would allow them. */
  denied: { session_id: string; name: string; what: string; rules: string[] }[];
  problems: string[];
  spans: TreeState["spans"];
}

export interface SessionView {
  session_id: string;
  name: string;
  leader: boolean;
  state: "running" | "queued" | "waiting" | "idle" | "finished" | "stopped" | "failed";
  /** What it waits for, or why it ended. */
  reason?: string;
  kind: Session["kind"];
  agent: string;
  parent_session_id: string | null;
  /** The leader whose board it is on, until that team is cleaned up. */
  board_id?: string;
  task_id?: string;
  job?: { key: string; description: string; output?: string };
  created_at: string;
  last_activity_at: string;
}

export interface TaskView {
  task_id: string;
  seq: number;
  label: string;
  kind: TaskKind;
  title: string;
  body: string;
  status: TaskStatus;
  owner_session_id?: string;
  claim_generation: number;
  blocked_on?: string[];
  artifacts?: string[];
  check?: string;
  assignee_session_id?: string;
  agent?: string;
  outcome?: Outcome;
  notes: Note[];
  claims: { session_id: string; from: string; to?: string }[];
  board_id: string;
  created_by: string;
  created_at: string;
  updated_at: string;
}

export interface PostView {
  post_id: string;
  kind: PostKind;
  text: string;
  task_ids: string[];
  board_id: string;
  created_by: string;
  created_at: string;
}

export interface ApprovalView {
  approval_id: string;
  session_id: string;
  name: string;
  what: string;
  rules: string[];
  wider?: string[];
  plan?: string;
  /** Nothing that it would do reaches past the workspace or the sandbox. */
  contained?: boolean;
  status: Approval["status"];
  reason?: string;
  created_at: string;
}

export interface DeliverableView {
  path: string;
  session_id: string;
  author: string;
  task_id?: string;
}

export interface UsageView {
  calls: number;
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  /** `null` when any call's price is unknown; `known_cost_usd` is then the part that is known. */
  cost_usd: number | null;
  known_cost_usd: number;
}

export function usageView(usage: Usage): UsageView {
  const cost = Number(usage.costUsd.toFixed(8));
  return {
    calls: usage.calls,
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cache_read_tokens: usage.cacheReadTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    cost_usd: usage.unpricedCalls ? null : cost,
    known_cost_usd: cost,
  };
}

export function runView(state: TreeState): RunView {
  return {
    status: state.status,
    reason: state.reason ?? null,
    output: state.status === "completed" || state.status === "incomplete" ? rootOf(state).lastWords : "",
    config: state.config,
    denied: state.missed.map(({ session, what, rules }) => ({
      session_id: session,
      name: nameOf(state, session),
      what,
      rules,
    })),
    problems: [...state.problems],
    spans: state.spans,
  };
}

export function sessionView(state: TreeState, session: Session): SessionView {
  const { job, ended } = session;
  const team = teamOf(state, session);
  return {
    session_id: session.id,
    name: session.name,
    leader: state.boards.has(session.id),
    ...activityOf(state, session),
    kind: session.kind,
    agent: session.role,
    parent_session_id: session.parent,
    board_id: team?.members.includes(session) ? team.leader.id : undefined,
    task_id: session.task,
    job: job && { key: job.key, description: job.description, output: ended && session.lastWords },
    created_at: session.createdAt,
    last_activity_at: session.activeAt,
  };
}

export function activityOf(state: TreeState, session: Session): Pick<SessionView, "state" | "reason"> {
  if (session.ended) return { state: session.ended.how, reason: session.ended.reason };
  if (session.running) return { state: "running" };
  if (isQueued(state, session)) return { state: "queued" };
  const [wait] = waitsOf(session);
  if (wait) return { state: "waiting", reason: describeWait(state, wait) };
  if (session.held) return { state: "waiting", reason: HELD };
  if (session.parked)
    return { state: "waiting", reason: state.boards.has(session.id) ? "for its team" : "for its jobs" };
  return { state: "idle", reason: session.gaveUp };
}

function describeWait(state: TreeState, wait: Wait): string {
  switch (wait.for) {
    case "reply":
      return `for a reply from ${nameOf(state, wait.from)}`;
    case "plan":
      return "for a review of its plan";
    case "approval":
      return `for approval to ${state.approvals.get(wait.approval)?.what}`;
    case "job":
      return `for ${nameOf(state, wait.job)}`;
  }
}

export function taskView(task: Task): TaskView {
  return {
    task_id: task.id,
    seq: task.seq,
    label: task.label,
    kind: task.kind,
    title: task.title,
    body: task.body,
    status: task.status,
    owner_session_id: task.owner,
    claim_generation: task.generation,
    blocked_on: task.blockedOn.length ? task.blockedOn : undefined,
    artifacts: task.artifacts.length ? task.artifacts : undefined,
    check: task.check,
    assignee_session_id: task.assignee,
    agent: task.agent,
    outcome: task.status === "done" ? task.outcome : undefined,
    notes: task.notes,
    claims: task.claims.map(({ session, from, to }) => ({ session_id: session, from, to })),
    board_id: task.board,
    created_by: task.createdBy,
    created_at: task.createdAt,
    updated_at: task.updatedAt,
  };
}

export function postView({ id, kind, text, tasks, board, by, at }: Post): PostView {
  return { post_id: id, kind, text, task_ids: tasks, board_id: board, created_by: by, created_at: at };
}

export function approvalView(state: TreeState, approval: Approval): ApprovalView {
  const { id, session, what, rules, wider, plan, contained, status, reason, createdAt } = approval;
  const name = nameOf(state, session);
  return {
    approval_id: id,
    session_id: session,
    name,
    what,
    rules,
    wider,
    plan,
    contained,
    status,
    reason,
    created_at: createdAt,
  };
}
