import { roundIsOn } from "../../core/activity.ts";
import { clip } from "../../core/clip.ts";
import { describeNote, labelsOf, marked } from "../../core/descriptions.ts";
import { shortfallsOf } from "../../core/outcome.ts";
import {
  type Board,
  boardLedBy,
  type InboxItem,
  nameOf,
  type Session,
  type TreeState,
  taskOf,
} from "../../core/state.ts";
import { lookUp, result } from "./briefing.ts";

/** Most urgent first, for when not all of it fits. */
const ORDER: InboxItem["kind"][] = ["alert", "blocked", "idle", "recommendation", "finished", "note"];
const LEAST_CHARS = 160;
const MARK_CHARS = 100;

/** All that changed on a board since its leader last looked, in about `room` characters. */
export function digest(state: TreeState, leader: Session, room: number): string {
  const board = boardLedBy(state, leader.id);
  const news = ORDER.flatMap((kind) => leader.inbox.filter((item) => item.kind === kind));
  if (!news.length) return "";
  const shown = news.slice(0, Math.ceil(room / (LEAST_CHARS + MARK_CHARS)));
  const limit = fairShare(
    shown.map((item) => renderNews(state, board, item, room).length),
    room,
  );
  const left =
    news.length > shown.length ? ` ${news.length - shown.length} more updates do not fit here; see list_tasks.` : "";
  return [
    ...shown.map((item) => renderNews(state, board, item, limit)),
    marked("runtime", {}, standing(state, board) + advice(state, leader, news) + left),
  ]
    .filter(Boolean)
    .join("\n");
}

/** The greatest length that items may keep, so that short ones leave their room to long ones. */
function fairShare(lengths: number[], room: number): number {
  let left = room;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return Math.max(LEAST_CHARS, share - MARK_CHARS);
    left -= length;
  }
  return room;
}

function renderNews(state: TreeState, board: Board, item: InboxItem, limit: number): string {
  switch (item.kind) {
    case "alert":
      return marked("runtime", {}, clip(item.text, limit));
    case "blocked": {
      const task = taskOf(state, item.task);
      const waiting = board.tasks.filter(({ status, blockedOn }) => status === "open" && blockedOn.includes(task.id));
      const consequence = waiting.length
        ? ` ${waiting.map(({ label }) => label).join(", ")} cannot start without it.`
        : "";
      return task.status === "blocked"
        ? marked("runtime", {}, `${task.label} is blocked; its note says why.${consequence}`)
        : "";
    }
    case "idle":
      return marked("idle", { from: nameOf(state, item.member) }, clip(item.words, limit, "ask for the rest"));
    case "recommendation": {
      const { by, tasks, text } = item.post;
      return marked("recommendation", { from: nameOf(state, by), for: labelsOf(state, tasks) }, clip(text, limit));
    }
    case "finished":
      return result(state, taskOf(state, item.task), limit);
    case "note": {
      const task = taskOf(state, item.task);
      return describeNote(state, task, { ...item.note, text: clip(item.note.text, limit, lookUp(task)) });
    }
    default:
      return "";
  }
}

function standing(state: TreeState, board: Board): string {
  if (roundIsOn(state, board)) return "The team is still working. End your turn to wait for it.";
  const left = shortfallsOf(state, board);
  return left.length
    ? `The round is over, but ${left.join("; ")}.`
    : "The round is over, and nothing is left on the board.";
}

/** "Done" on a review reads like a pass, and a weak leader would answer without looking further. */
function advice(state: TreeState, leader: Session, news: InboxItem[]): string {
  const kinds = news.flatMap((item) => (item.kind === "finished" ? taskOf(state, item.task).kind : []));
  return [
    kinds.includes("review") ? " Read each review: if it found a fault, reopen the task that it reviews." : "",
    kinds.includes("explore") && !leader.crew
      ? ' When you can choose, call post with kind "decision" and the winners in task_ids.'
      : "",
  ].join("");
}
