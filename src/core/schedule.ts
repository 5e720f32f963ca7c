import { awaitsHuman, isQueued } from "./activity.ts";
import { musterCrews } from "./crew.ts";
import { dispatch, reportStranded, startJobsAndRoot } from "./dispatch.ts";
import type { Event } from "./events.ts";
import { outcomeOf, shortfallsOf } from "./outcome.ts";
import { type Board, lineageOf, type Session, type TreeState } from "./state.ts";
import { giveUpEvents } from "./stopping.ts";
import { endWaits } from "./waits.ts";

/**
 * The one scheduler: what should happen next without any model being asked. Append what it returns and ask again,
 * until it returns nothing. `attended` says whether a person may yet answer an approval while this process waits.
 */
export function schedule(state: TreeState, attended: boolean): Event[] {
  if (state.status !== "running") return [];
  for (const events of moves(state, attended)) if (events.length) return events;
  return [];
}

/** Each move is worked out only if none before it had anything to do. */
function* moves(state: TreeState, attended: boolean): Generator<Event[]> {
  const boards = [...state.boards.values()].filter(({ leader }) => !leader.ended);
  yield musterCrews(state);
  for (const board of boards) yield reportStranded(state, board);
  for (const board of boards) yield dispatch(state, board);
  yield endWaits(state);
  yield startJobsAndRoot(state);

  const working = (session: Session): boolean => session.running || isQueued(state, session);
  // The innermost first: a nested leader's reminder is something happening, for the leader above it.
  for (const board of boards.reverse()) {
    if (!board.leader.parked) continue;
    const below = [...state.live].filter((session) => lineageOf(state, session).includes(board.leader));
    if (!below.some((session) => working(session) || awaitsHuman(session))) yield rouse(state, board);
  }

  const live = [...state.live];
  if (live.some(working)) return;
  const asking = live.filter(awaitsHuman).map(({ name }) => name);
  if (!asking.length) yield [outcomeOf(state)];
  else if (!attended)
    yield [{ type: "run.ended", status: "awaiting_human", reason: `${asking.join(", ")} awaits an answer` }];
}

/** A parked leader under whom nothing can happen gets one reminder. If that moves nothing, it has given up. */
function rouse(state: TreeState, board: Board): Event[] {
  const { leader } = board;
  const left = shortfallsOf(state, board).join("; ");
  if (!left)
    return [{ type: "session.prompted", session: leader.id, cause: "resumed", text: "Nobody is working now." }];
  if (board.reminded || board.exhausted) return giveUpEvents(state, leader, left);
  const text = `Nobody is working, and the work is not complete: ${left}. Deal with that now. If you cannot, say what is left and why.`;
  return [{ type: "session.prompted", session: leader.id, cause: "reminder", text }];
}
