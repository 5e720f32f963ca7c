import { lineageOf, type Session, type TreeState } from "./state.ts";
import { totalTokens } from "./usage.ts";

/** Why the tree must pause before this session's next model call, if it must. `underWay` calls are not charged yet. */
export function whyOverBudget(state: TreeState, session: Session, underWay: number): string | undefined {
  const { usd, calls, tokens, callsPerAssignment } = state.config.budget;
  const { usage } = state;
  if (usage.costUsd >= usd) {
    return `the budget of $${usd} is used up ($${usage.costUsd.toFixed(2)} spent); resume with a higher --budget`;
  }
  if (usage.calls + underWay >= calls)
    return `the budget of ${calls} model calls is used up; resume with --max-calls or --budget`;
  if (tokens !== undefined && totalTokens(usage) >= tokens) {
    return `the budget of ${tokens} tokens is used up; resume with a higher one`;
  }
  if (session.kind !== "root" && session.allowance.budgetedCalls >= callsPerAssignment) {
    return `${session.name} has made ${callsPerAssignment} model calls on one assignment; resume to give it as many again`;
  }
  return undefined;
}

/** Why this one session may make no further model call, if it may not. The rest of the tree goes on. */
export function whyOutOfTurns(state: TreeState, session: Session, roleMaxTurns?: number): string | undefined {
  const maxTurns = session.job?.maxTurns ?? roleMaxTurns;
  if (maxTurns !== undefined && session.allowance.calls >= maxTurns) {
    return `${session.name} reached its limit of ${maxTurns} model calls`;
  }
  for (const { job } of lineageOf(state, session)) {
    if (job?.cap && (state.caps.get(job.cap.key) ?? 0) >= job.cap.tokens) {
      return `the ${job.cap.tokens} tokens that these jobs share are used up`;
    }
  }
  return undefined;
}
