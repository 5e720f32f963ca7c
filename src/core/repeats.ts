import { isDeepStrictEqual } from "node:util";
import { roundIsOn } from "./activity.ts";
import type { Event } from "./events.ts";
import { callsOf, type ToolCall, type ToolResult } from "./messages.ts";
import type { Session, TreeState } from "./state.ts";
import { giveUpEvents } from "./stopping.ts";

const WARN_AT = 3;
const STOP_AT = 6;
const FAILURES_AT_MOST = 25;
/** Enough to notice a cycle of several steps, and a run of failures. */
const STEPS_COMPARED = 30;

interface Step {
  calls: ToolCall[];
  results: ToolResult[];
}

/** Warns a session whose latest steps only repeat earlier ones, and then ends its turn. */
export function curbRepeats(state: TreeState, session: Session): Event[] {
  if (session.history.at(-1)?.role !== "tool") return [];
  const steps = latestSteps(session);
  const fresh = steps.findIndex((step, index) => !isBroken(step) && !steps.slice(index + 1).some((s) => same(s, step)));
  const stale = fresh === -1 ? steps.length : fresh;
  const failing = steps.length >= FAILURES_AT_MOST && steps.slice(0, FAILURES_AT_MOST).every(hasFailed);

  if (stale >= WARN_AT && pollsBoard(state, session, steps)) {
    return [{ type: "turn.ended", session: session.id, parked: true }];
  }
  if (stale >= STOP_AT || failing) {
    const [{ calls, results }] = steps as [Step];
    const error = results.find(({ isError }) => isError)?.text.slice(0, 300);
    const reason = `${session.name} kept calling ${calls[0]?.name} and getting nowhere${error ? `: ${error}` : ""}`;
    return giveUpEvents(state, session, reason);
  }
  if (stale !== WARN_AT || session.inbox.some(({ kind }) => kind === "prompt")) return [];
  const text = "Your last calls brought nothing new. Try another way, or stop and say what is in your way.";
  return [{ type: "session.prompted", session: session.id, cause: "repeat", text }];
}

/** Such a leader is not stuck, only waiting, which it can do for free. */
function pollsBoard(state: TreeState, session: Session, [latest]: Step[]): boolean {
  const board = state.boards.get(session.id);
  return Boolean(board && latest?.calls.every(({ name }) => name === "list_tasks") && roundIsOn(state, board));
}

/** This turn's calls with their results, newest first. */
function latestSteps({ history, turnStart }: Session): Step[] {
  const steps: Step[] = [];
  for (let index = history.length - 1; index > turnStart && steps.length < STEPS_COMPARED; index--) {
    const [reply, answer] = [history[index - 1], history[index]];
    if (reply?.role === "assistant" && answer?.role === "tool") {
      steps.push({ calls: callsOf(reply.parts), results: answer.results });
    }
  }
  return steps;
}

function same(a: Step, b: Step): boolean {
  return (
    a.calls.length === b.calls.length &&
    a.results.every(({ name, text }, index) => name === b.results[index]?.name && text === b.results[index].text) &&
    a.calls.every(({ input }, index) => isDeepStrictEqual(input, b.calls[index]?.input))
  );
}

function isBroken({ calls }: Step): boolean {
  return calls.every(({ fault }) => fault);
}

function hasFailed({ results }: Step): boolean {
  return results.every(({ isError }) => isError);
}
