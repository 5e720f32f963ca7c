import type { PermissionMode, RunConfig } from "./config.ts";
import type { JsonObject, ReplyPart, ToolResult } from "./messages.ts";
import type { Crew } from "./role.ts";
import type { Usage } from "./usage.ts";

/** Stored with every event. A release reads every format up to its own. */
export const EVENT_FORMAT = 1;

export type SessionId = string;
export type TaskId = string;

/** Who did something: a session, the user (or the host program), or the runtime itself. */
export type Author = SessionId | "user" | "system";

/** `queued`: stored, and waiting for a process that has room to run it. */
export type RunStatus =
  "queued" | "running" | "completed" | "incomplete" | "failed" | "paused" | "awaiting_human" | "cancelled";

type RunEvent =
  | { type: "run.configured"; config: RunConfig }
  | { type: "run.started" }
  | { type: "run.ended"; status: Exclude<RunStatus, "running">; reason?: string }
  /** Something that the user should hear once, and that does not end the run. */
  | { type: "problem.reported"; message: string }
  /** The working tree before a run's first change, or after its last. */
  | { type: "workspace.snapshot"; edge: "before" | "after"; commit: string };

/** A child that reports to its parent only. */
export interface Job {
  key: string;
  description: string;
  /** Where its result goes: to a waiting call, to the parent's inbox, or to the host program. */
  reportsTo: "call" | "inbox" | "host";
  /** A `Team`'s member: it answers in its own way, and does not count towards depth. */
  member?: boolean;
  /** It comes with a message of the user's, which the root reads only once this job has ended. */
  ahead?: boolean;
  maxTurns?: number;
  /** A token allowance shared by the jobs with the same key. */
  cap?: { key: string; tokens: number };
}

export interface SessionSpec {
  parent: SessionId | null;
  kind: "root" | "copy" | "named" | "job";
  name: string;
  role: string;
  model?: string;
  mode?: PermissionMode;
  needsPlan?: boolean;
  /** Its role asks for a worktree. */
  isolated?: boolean;
  crew?: Crew;
  job?: Job;
}

/** Why the runtime speaks to a session. It counts each cause, so that none repeats without end. */
export type PromptCause = "reminder" | "flaw" | "repeat" | "check" | "hook" | "schema" | "merge" | "resumed";

export type Wait =
  | { for: "reply"; from: SessionId }
  | { for: "plan" }
  | { for: "approval"; approval: string }
  /** With `relay`, the job's answer becomes the waiting session's own. */
  | { for: "job"; job: SessionId; relay?: boolean };

type SessionEvent = { session: SessionId } & (
  | ({ type: "session.created" } & SessionSpec)
  /** It got a slot. */
  | { type: "session.started" }
  /** It gave its slot back, to wait. */
  | { type: "session.rested" }
  | { type: "session.prompted"; cause: PromptCause; text: string }
  | { type: "session.stalled"; reason: string }
  | { type: "session.ended"; how: "finished" | "failed" | "stopped"; by: Author; reason?: string }
  /** The whole inbox became one message. With `fresh`, the history starts over. */
  | { type: "inbox.delivered"; text: string; fresh?: boolean }
  | { type: "model.replied"; model: string; parts: ReplyPart[]; usage: Usage; flaw?: string }
  /** A call that adds nothing to the history: a summary or a search. */
  | { type: "model.consulted"; model: string; usage: Usage }
  /** `text` replaces all but the last `kept` messages. */
  | { type: "history.compacted"; text: string; kept: number }
  | { type: "tool.started"; callId: string }
  | { type: "tool.waiting"; callId: string; wait: Wait }
  | { type: "tool.finished"; result: ToolResult; file?: FileUse; endsTurn?: boolean }
  /** A `parked` session has more to do once news arrives. */
  | { type: "turn.ended"; parked?: boolean; gaveUp?: string }
  /** With `hold`, it keeps its claim and waits for the user's word. */
  | { type: "turn.interrupted"; reason: string; hold?: boolean }
  | { type: "plan.submitted"; plan: string }
  | { type: "plan.reviewed"; approved: boolean; by: Author; feedback?: string }
  | { type: "checkout.merged"; files: string[] }
);

export interface FileUse {
  path: string;
  version?: string;
  /** For a write into the user's own workspace: the path from its root. */
  deliverable?: string;
}

interface MailEvent {
  type: "mail.sent";
  from: Author;
  to: SessionId[];
  text: string;
  /** It opens a job's or a named teammate's work. */
  opening?: boolean;
  /** The JSON Schema that the answer must match. */
  schema?: JsonObject;
}

export type TaskKind = "task" | "explore" | "review";
type Confidence = "low" | "medium" | "high";

export interface TaskSpec {
  kind: TaskKind;
  title: string;
  body: string;
  blockedOn: TaskId[];
  /** Output paths as they were declared, and as paths from the workspace's root. */
  artifacts: string[];
  lease: string[];
  check?: string;
  assignee?: SessionId;
  agent?: string;
  isolated?: boolean;
  needsPlan?: boolean;
}

export interface Outcome {
  summary: string;
  confidence: Confidence;
  artifacts: string[];
}

type TaskEvent = { task: TaskId } & (
  | ({ type: "task.posted"; board: SessionId; label: string; by: Author } & TaskSpec)
  | { type: "task.claimed"; session: SessionId; checkout?: string }
  | { type: "task.noted"; by: Author; text: string }
  | { type: "task.leased"; artifacts: string[]; lease: string[] }
  | { type: "task.assigned"; assignee: SessionId | null }
  | { type: "task.submitted"; callId: string }
  | { type: "task.checked" }
  /** A check, a hook or a merge sent it back to its owner. */
  | { type: "task.returned" }
  /** Its work is a commit that waits for a decision, or for nothing. */
  | { type: "task.sealed"; commit: string }
  | { type: "task.merged"; files: string[] }
  | { type: "task.finished"; outcome: Outcome }
  | { type: "task.blocked" | "task.dropped"; by: Author }
  | { type: "task.reopened"; by: Author; failed?: boolean }
  | { type: "task.stranded"; reason: string }
);

export type PostKind = "notice" | "recommendation" | "decision";

type BoardEvent = { board: SessionId } & (
  | { type: "post.added"; post: string; kind: PostKind; text: string; tasks: TaskId[]; by: Author }
  /** A `Team` asked for more rounds than it may have. */
  | { type: "board.exhausted" }
  | { type: "board.cleaned"; by: Author }
);

/** What the user is asked. Adding `rules`, or the `wider` ones, to the policy grants it. */
export interface Request {
  what: string;
  rules: string[];
  wider?: string[];
  plan?: string;
  /** Nothing that it would do reaches past the workspace or the sandbox. */
  contained?: boolean;
}

type ApprovalEvent =
  | ({ type: "approval.requested"; approval: string; session: SessionId; callId: string } & Request)
  | { type: "approval.answered"; approval: string; session: SessionId; allowed: boolean; reason?: string }
  /** Denied only because nobody could be asked. */
  | ({ type: "approval.missed"; session: SessionId } & Request)
  | { type: "policy.widened"; rules: string[] };

/** Everything that can happen to a tree. Its state is the fold of these. */
export type Event = RunEvent | SessionEvent | MailEvent | TaskEvent | BoardEvent | ApprovalEvent;

/** An event with its place in the journal and its ISO time. */
export type StoredEvent = Event & { seq: number; at: string };

export type EventOf<Type extends string> = Extract<StoredEvent, { type: Type }>;
