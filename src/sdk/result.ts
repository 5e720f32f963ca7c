import type { RunStatus } from "../core/events.ts";
import type { TreeState } from "../core/state.ts";
import type { Usage } from "../core/usage.ts";
import { type RunView, runView } from "../core/views.ts";
import type { LiveEvent } from "../runtime/host.ts";
import type { Schema } from "./schemas.ts";

/** What a tree has spent. `costUsd` is `null` when the price of any call is unknown. */
export type Spending = Omit<Usage, "costUsd" | "unpricedCalls"> & { costUsd: number | null };

export interface RunResult<Structured = unknown> {
  sessionId: string;
  runId: string;
  status: RunStatus;
  /** Why the run is not `completed`. */
  reason: string | null;
  /** The root's answer. */
  output: string;
  /** The answer as its `outputSchema` reads it, if it matches. */
  structured?: Structured;
  /** Over all the session's runs. */
  usage: Spending;
  /** Calls that were denied only because nobody could be asked. */
  denied: RunView["denied"];
}

/** From one input until the tree has its ending. A pause does not end a run. */
export interface RunSummary {
  runId: string;
  /** Of its first event. */
  seq: number;
  status: RunStatus;
  startedAt: string;
}

export function resultOf(state: TreeState): RunResult<never> {
  const { status, reason, output, denied } = runView(state);
  return {
    sessionId: state.id,
    runId: runIdOf(state.id, state.runSeq),
    status,
    reason,
    output,
    usage: spendingOf(state.usage),
    denied,
  };
}

/** A run is named by its tree and its first event. */
export function runIdOf(tree: string, seq: number): string {
  return `${tree}:${seq}`;
}

export function spendingOf({ costUsd, unpricedCalls, ...counts }: Usage): Spending {
  return { ...counts, costUsd: unpricedCalls ? null : costUsd };
}

export interface SendOptions<Structured = unknown> {
  /** Aborting cancels the run. */
  signal?: AbortSignal;
  /** A zod or JSON schema that the answer must match. A wrong answer is sent back twice. */
  outputSchema?: Schema<Structured>;
}

export interface ResumeOptions<Structured = unknown> extends SendOptions<Structured> {
  /** Goes on only with a run that is queued or whose process died, and else gives the result as it stands. */
  unfinished?: boolean;
}

export type StreamEvent<Structured = unknown> = LiveEvent | ({ type: "result" } & RunResult<Structured>);
