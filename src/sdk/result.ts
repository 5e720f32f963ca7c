import type { RunStatus } from "../core/events.ts";
import type { TreeState } from "../core/state.ts";
import type { Usage } from "../core/usage.ts";
import { type RunView, runView } from "../core/views.ts";

/** What a tree has spent. `costUsd` is `null` when the price of any call is unknown. */
export type Spending = Omit<Usage, "costUsd" | "unpricedCalls"> & { costUsd: number | null };

export interface RunResult<Structured = unknown> {
  sessionId: string;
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

export function resultOf(state: TreeState): RunResult<never> {
  const { status, reason, output, denied } = runView(state);
  const { costUsd, unpricedCalls, ...counts } = state.usage;
  return {
    sessionId: state.id,
    status,
    reason,
    output,
    usage: { ...counts, costUsd: unpricedCalls ? null : costUsd },
    denied,
  };
}
