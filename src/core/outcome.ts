import { oneLine } from "./clip.ts";
import type { Event } from "./events.ts";
import { type Board, boardLedBy, rootOf, type TreeState } from "./state.ts";

/** What stands between a board and `completed`, in words for its leader and for the user. */
export function shortfallsOf(state: TreeState, board: Board): string[] {
  const { leader } = board;
  const left = board.tasks
    .filter(({ status }) => status !== "done" && status !== "dropped")
    .map(({ label, title, status }) => `${label} (${oneLine(title, 60)}) is ${status}`);
  const shortfalls = left.length > 10 ? [...left.slice(0, 10), `${left.length - 10} more tasks are unfinished`] : left;

  for (const member of board.members) {
    if (member.calls.some(({ wait }) => wait?.for === "plan")) shortfalls.push(`${member.name}'s plan awaits review`);
  }
  if (board.exhausted) shortfalls.push(`more work was wanted after ${board.rounds} rounds, which is the limit`);
  // A board that the host program fills has no leader to hold to the rest.
  if (!leader.history.length) return shortfalls;

  const decided = board.posts.findLast(({ kind }) => kind === "decision")?.seq ?? 0;
  const undecided = board.tasks.filter(
    ({ kind, status, finishedSeq = 0 }) => kind === "explore" && status === "done" && finishedSeq > decided,
  );
  if (undecided.length && !leader.crew)
    shortfalls.push(`no decision covers ${undecided.map(({ label }) => label).join(", ")}`);
  if (state.config.team.mode === "on" && !leader.crew && !board.worked) {
    shortfalls.push("team mode is on, but no teammate has done any work");
  }
  return shortfalls;
}

/** The end of a run in which nothing is left to happen. It follows from the board, never from what a model said. */
export function outcomeOf(state: TreeState): Event {
  const { gaveUp } = rootOf(state);
  const reasons = gaveUp ? [gaveUp] : shortfallsOf(state, boardLedBy(state, state.id));
  for (const { what, rules } of state.missed.slice(0, 10)) {
    const flags = rules.map((rule) => `--allow '${rule.replaceAll("'", `'\\''`)}'`).join(" ");
    reasons.push(`nobody could be asked to ${oneLine(what, 200)}${flags && ` (allow it with ${flags})`}`);
  }
  if (!reasons.length) return { type: "run.ended", status: "completed" };
  return { type: "run.ended", status: "incomplete", reason: reasons.join("; ") };
}
