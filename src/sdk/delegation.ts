import type { Schema } from "./schemas.ts";

/** A piece of work for a role. The child sees the prompt, and nothing of the session's conversation. */
export interface TaskOptions {
  agent: string;
  /** A few words, for displays. */
  description?: string;
  prompt: string;
  /** Model calls, after which it fails. */
  maxSteps?: number;
}

export interface ToolResult {
  name: "task";
  output: string;
  /** 0 if every child succeeded, else 1. */
  exitCode: number;
  /** The children's ids, as `subagentTasks()` and events have them. */
  taskIds: string[];
}

/** One lane of `parallel`, or one stage of an item in `pipeline`. */
export interface AgentStepSpec<Structured = unknown> extends TaskOptions {
  /** The program's own name for the lane. Default: its place, from "1". */
  taskId?: string;
  outputSchema?: Schema<Structured>;
}

export interface StepOutcome<Structured = unknown> {
  taskId: string;
  /** The child's id, or `null` if none was started. */
  sessionId: string | null;
  agent: string;
  /** The child's answer, or why it has none. */
  output: string;
  success: boolean;
  structured?: Structured;
}

export interface BudgetedOutcomes<Structured = unknown> {
  outcomes: StepOutcome<Structured>[];
  budget: { consumedTokens: number; limitTokens: number };
}

/** Gives an item's next step, or `null` to end its chain. `previous` is `null` in the first stage. */
export type PipelineStage<Item> = (context: {
  item: Item;
  previous: StepOutcome | null;
}) => AgentStepSpec | null | Promise<AgentStepSpec | null>;

export interface CallOptions {
  /** Aborting cancels this call's work, and nothing else in the session. */
  signal?: AbortSignal;
}

/** A child, whether a model or the program started it. */
export interface SubagentTask {
  /** It is also the `session` of the child's events. */
  taskId: string;
  /** A lane's own `taskId`, a member's name, or the role with a number. */
  name: string;
  parentSessionId: string;
  childSessionId: string;
  agent: string;
  description: string;
  status: "running" | "completed" | "failed" | "cancelled";
  startedMs: number;
  updatedMs: number;
  finishedMs?: number;
  output?: string;
  success?: boolean;
}
