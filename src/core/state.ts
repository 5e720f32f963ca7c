import { createHash } from "node:crypto";
import type { RunConfig } from "./config.ts";
import type {
  Author,
  Outcome,
  PostKind,
  PromptCause,
  Request,
  RunStatus,
  SessionId,
  SessionSpec,
  TaskId,
  TaskSpec,
  Wait,
} from "./events.ts";
import type { JsonObject, Message, ToolCall, ToolResult } from "./messages.ts";
import { noUsage, type Usage } from "./usage.ts";

/** Something that a session has yet to be told. */
export type InboxItem =
  | { kind: "mail"; seq: number; from: Author; text: string; opening?: boolean }
  | { kind: "prompt"; text: string }
  | { kind: "assignment"; seq: number; task: TaskId }
  | { kind: "job"; job: SessionId }
  | { kind: "plan"; from: SessionId; plan: string }
  /** The leader must act: a task is blocked or can never start, or a teammate stalled or failed. */
  | { kind: "blocked"; task: TaskId }
  | { kind: "alert"; text: string }
  /** News for the leader, which waits for the end of the round. */
  | { kind: "finished"; task: TaskId }
  | { kind: "note"; task: TaskId; note: Note }
  | { kind: "recommendation"; post: Post }
  | { kind: "idle"; member: SessionId; words: string }
  /** These never wake anyone. */
  | { kind: "notice"; post: Post }
  | { kind: "aside"; text: string };

/** A call of the latest reply, until all of that reply's calls have results. */
export interface OpenCall {
  call: ToolCall;
  started?: boolean;
  approved?: boolean;
  wait?: Wait;
  result?: ToolResult;
  endsTurn?: boolean;
}

/** What one assignment has used up. For a root it spans one input, for a job all of it. */
export interface Allowance {
  calls: number;
  /** Calls since the run last started, for the budget. */
  budgetedCalls: number;
  messages: number;
  jobs: number;
  prompts: Partial<Record<PromptCause, number>>;
}

export interface Session extends SessionSpec {
  id: SessionId;
  /** How many jobs deep it is. */
  depth: number;
  createdAt: string;
  activeAt: string;
  ended?: { how: "finished" | "failed" | "stopped"; at: string; reason?: string };
  /** It holds a slot. */
  running: boolean;
  /** `thinking`: the model is due. `calling`: calls are open. `closing`: it has said its piece. */
  turn: "none" | "thinking" | "calling" | "closing";
  /** Where the turn began in the history. */
  turnStart: number;
  parked: boolean;
  /** Interrupted by the user, whose word it waits for. */
  held: boolean;
  gaveUp?: string;
  flaw?: string;
  history: Message[];
  /** The size of the last request and its reply as the provider counted it, and the history's length then. */
  measured?: { tokens: number; messages: number };
  calls: OpenCall[];
  inbox: InboxItem[];
  /** What it was asked to do, oldest first. */
  brief: string[];
  schema?: JsonObject;
  lastWords: string;
  /** Versions of the files that it knows, by real path. */
  seen: Map<string, string>;
  task?: TaskId;
  allowance: Allowance;
  usage: Usage;
}

export interface Note {
  at: string;
  by: Author;
  text: string;
}

export type TaskStatus = "open" | "claimed" | "blocked" | "done" | "dropped";

export interface Task extends TaskSpec {
  id: TaskId;
  board: SessionId;
  seq: number;
  label: string;
  status: TaskStatus;
  owner?: SessionId;
  generation: number;
  /** Everyone who ever claimed it. */
  holders: SessionId[];
  notes: Note[];
  /** Stays when the task is reopened, for its next owner. */
  outcome?: Outcome;
  planApproved?: boolean;
  checkout?: string;
  /** Finished work that is not in the user's workspace. */
  unmerged?: string;
  submission?: { callId: string; checked?: boolean; merged?: boolean };
  /** Times that this claim's work was sent back, and owners that failed. */
  returns: number;
  failures: number;
  stranded?: string;
  finishedSeq?: number;
  claims: { session: SessionId; from: string; to?: string }[];
  createdBy: Author;
  createdAt: string;
  updatedAt: string;
}

export interface Post {
  id: string;
  board: SessionId;
  seq: number;
  kind: PostKind;
  text: string;
  tasks: TaskId[];
  by: Author;
  at: string;
}

export interface Board {
  leader: Session;
  /** Teammates since the last clean-up, stopped ones too. */
  members: Session[];
  tasks: Task[];
  posts: Post[];
  /** Some teammate has seen an assignment through. */
  worked: boolean;
  rounds: number;
  exhausted: boolean;
  /** Agent messages since the last progress or word from the user. */
  chatter: number;
  /** The leader has had its one reminder since then. */
  reminded: boolean;
}

export interface Approval extends Request {
  id: string;
  session: SessionId;
  callId: string;
  status: "pending" | "allowed" | "denied" | "withdrawn";
  reason?: string;
  createdAt: string;
}

export interface LedgerEntry {
  session: SessionId;
  task?: TaskId;
  model: string;
  usage: Usage;
}

interface Deliverable {
  path: string;
  session: SessionId;
  task?: TaskId;
}

/** Everything that a tree knows. Only `fold` changes it. */
export interface TreeState {
  id: SessionId;
  seq: number;
  config: RunConfig;
  status: RunStatus;
  reason?: string;
  /** The `seq` at which the latest run began. A pause does not begin a new one. */
  runSeq: number;
  sessions: Map<SessionId, Session>;
  /** The sessions that have not ended, oldest first. */
  live: Set<Session>;
  /** The latest job under each key. */
  jobs: Map<string, Session>;
  /** Jobs that models have started in this run. */
  delegated: number;
  boards: Map<SessionId, Board>;
  tasks: Map<TaskId, Task>;
  approvals: Map<string, Approval>;
  missed: (Request & { session: SessionId })[];
  usage: Usage;
  ledger: Map<string, LedgerEntry>;
  /** Tokens used under each job cap. */
  caps: Map<string, number>;
  deliverables: Map<string, Deliverable>;
  /** The stretches of time in which the tree changed the workspace, as commits. */
  spans: { before: string; after?: string }[];
  problems: Set<string>;
}

export function emptyTree(id: SessionId, config: RunConfig): TreeState {
  return {
    id,
    seq: 0,
    config,
    status: "completed",
    runSeq: 0,
    sessions: new Map(),
    live: new Set(),
    jobs: new Map(),
    delegated: 0,
    boards: new Map(),
    tasks: new Map(),
    approvals: new Map(),
    missed: [],
    usage: noUsage(),
    ledger: new Map(),
    caps: new Map(),
    deliverables: new Map(),
    spans: [],
    problems: new Set(),
  };
}

/** A UUID that follows from its parts, so that rules can name new things and stay pure. */
export function derivedId(...parts: (string | number)[]): string {
  const hex = createHash("sha256").update(JSON.stringify(parts)).digest("hex");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

export function nextSessionId(state: TreeState, offset = 0): SessionId {
  return derivedId(state.id, "session", state.sessions.size + offset);
}

function lookUp<Value>(map: ReadonlyMap<string, Value>, id: string): Value {
  const value = map.get(id);
  if (value === undefined) throw new Error(`The journal refers to ${id}, which it never introduced.`);
  return value;
}

export function sessionOf(state: TreeState, id: SessionId): Session {
  return lookUp(state.sessions, id);
}

export function taskOf(state: TreeState, id: TaskId): Task {
  return lookUp(state.tasks, id);
}

export function boardLedBy(state: TreeState, leader: SessionId): Board {
  return lookUp(state.boards, leader);
}

export function rootOf(state: TreeState): Session {
  return sessionOf(state, state.id);
}

export function parentOf(state: TreeState, session: Session): Session | undefined {
  return session.parent ? sessionOf(state, session.parent) : undefined;
}

/** A session and those above it, nearest first. */
export function lineageOf(state: TreeState, session: Session): Session[] {
  const parent = parentOf(state, session);
  return parent ? [session, ...lineageOf(state, parent)] : [session];
}

export function isTeammate(session: Session): boolean {
  return session.kind === "copy" || session.kind === "named";
}

/** The board that a session is a teammate on. */
export function teamOf(state: TreeState, session: Session): Board | undefined {
  return isTeammate(session) && session.parent ? boardLedBy(state, session.parent) : undefined;
}

/** The board that a session's tools act on: the one it leads, else the one it is a teammate on. */
export function boardOf(state: TreeState, session: Session): Board | undefined {
  return state.boards.get(session.id) ?? teamOf(state, session);
}

export function claimOf(state: TreeState, session: Session): Task | undefined {
  return session.task ? taskOf(state, session.task) : undefined;
}

/** The task that a session works for: its own, or that of the teammate that it is a child of. */
export function taskServedBy(state: TreeState, session: Session): Task | undefined {
  const holder = lineageOf(state, session).find(({ task }) => task);
  return holder && claimOf(state, holder);
}

export function nameOf(state: TreeState, author: Author): string {
  return state.sessions.get(author)?.name ?? author;
}
