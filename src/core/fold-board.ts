import type { Author, EventOf } from "./events.ts";
import { newAllowance } from "./fold-session.ts";
import {
  type Board,
  boardLedBy,
  boardOf,
  type InboxItem,
  type Post,
  sessionOf,
  type Task,
  type TaskStatus,
  type TreeState,
  taskOf,
} from "./state.ts";

export function foldTask(state: TreeState, event: EventOf<`task.${string}`>): void {
  if (event.type === "task.posted") {
    post(state, event);
    return;
  }
  const task = taskOf(state, event.task);
  const board = boardLedBy(state, task.board);
  task.updatedAt = event.at;
  switch (event.type) {
    case "task.claimed":
      claim(state, task, event);
      return;
    case "task.noted": {
      const note = { at: event.at, by: event.by, text: event.text };
      task.notes.push(note);
      tellLeader(board, event.by, { kind: "note", task: task.id, note });
      const owner = task.status === "claimed" && task.owner !== event.by ? task.owner : undefined;
      if (owner && event.by !== "system") sessionOf(state, owner).inbox.push({ kind: "note", task: task.id, note });
      return;
    }
    case "task.leased":
      task.artifacts = [...new Set([...task.artifacts, ...event.artifacts])];
      task.lease = [...new Set([...task.lease, ...event.lease])];
      return;
    case "task.assigned":
      Object.assign(task, { assignee: event.assignee ?? undefined, stranded: undefined });
      return;
    case "task.submitted":
      task.submission = { callId: event.callId };
      return;
    case "task.checked":
      if (task.submission) task.submission.checked = true;
      return;
    case "task.returned":
      Object.assign(task, { submission: undefined, returns: task.returns + 1 });
      return;
    case "task.sealed":
      task.unmerged = event.commit;
      return;
    case "task.merged":
      task.unmerged = undefined;
      if (task.submission) task.submission.merged = true;
      addDeliverables(state, task, event.files);
      return;
    case "task.finished":
      Object.assign(task, { outcome: event.outcome, finishedSeq: event.seq });
      if (!task.unmerged)
        addDeliverables(
          state,
          task,
          task.lease.filter((path) => !state.deliverables.has(path)),
        );
      leave(state, task, "done");
      board.worked = true;
      progress(board);
      board.leader.inbox.push({ kind: "finished", task: task.id });
      return;
    case "task.blocked":
      if (event.by === task.owner) board.worked = true;
      leave(state, task, "blocked");
      tellLeader(board, event.by, { kind: "blocked", task: task.id });
      return;
    case "task.dropped":
      leave(state, task, "dropped");
      progress(board);
      tellLeader(board, event.by, { kind: "alert", text: `The user dropped ${task.label}.` });
      return;
    case "task.reopened":
      countRound(board);
      // Should it be dropped again, that is news again.
      for (const other of board.tasks) if (other.blockedOn.includes(task.id)) other.stranded = undefined;
      leave(state, task, "open");
      Object.assign(task, { owner: undefined, stranded: undefined, failures: event.failed ? task.failures + 1 : 0 });
      progress(board);
      return;
    case "task.stranded":
      task.stranded = event.reason;
      board.leader.inbox.push({ kind: "alert", text: `${task.label} can never start: ${event.reason}` });
      return;
  }
}

export function foldBoard(state: TreeState, event: EventOf<`${"post" | "board"}.${string}`>): void {
  const board = boardLedBy(state, event.board);
  if (event.type === "board.exhausted") board.exhausted = true;
  if (event.type === "board.cleaned") board.members = [];
  if (event.type !== "post.added") return;

  const { post: id, seq, kind, text, tasks, by, at } = event;
  const post: Post = { id, board: event.board, seq, kind, text, tasks, by, at };
  board.posts.push(post);
  if (kind === "recommendation") tellLeader(board, by, { kind, post });
  if (kind !== "notice") return;
  for (const member of [board.leader, ...board.members]) {
    if (member.id !== by && !member.ended) member.inbox.push({ kind, post });
  }
}

export function foldMail(state: TreeState, { seq, from, to, text, opening, schema }: EventOf<"mail.sent">): void {
  const recipients = to.map((id) => sessionOf(state, id));
  for (const recipient of recipients) {
    recipient.inbox.push({ kind: "mail", seq, from, text, opening });
    if (opening || (from === "user" && recipient.kind === "root")) recipient.schema = schema;
    const instructs = from === "user" || from === recipient.parent;
    if (instructs && !recipient.task && !recipient.job) recipient.allowance = newAllowance();
    const board = boardOf(state, recipient);
    if (board && from === "user") progress(board);
  }

  const sender = opening ? undefined : state.sessions.get(from);
  const board = sender && boardOf(state, sender);
  if (!board) return;
  board.chatter++;
  if (recipients.some((recipient) => recipient !== board.leader)) sender.allowance.messages++;
}

function post(state: TreeState, event: EventOf<"task.posted">): void {
  const { type: _type, seq: _seq, at, task: id, by, ...spec } = event;
  const board = boardLedBy(state, spec.board);
  const task: Task = {
    ...spec,
    id,
    seq: board.tasks.length + 1,
    status: "open",
    generation: 0,
    holders: [],
    notes: [],
    returns: 0,
    failures: 0,
    claims: [],
    createdBy: by,
    createdAt: at,
    updatedAt: at,
  };
  countRound(board);
  state.tasks.set(id, task);
  board.tasks.push(task);
  progress(board);
}

function claim(state: TreeState, task: Task, { session, checkout, seq, at }: EventOf<"task.claimed">): void {
  Object.assign(task, { status: "claimed", owner: session, checkout, generation: task.generation + 1 });
  Object.assign(task, { planApproved: false, returns: 0, stranded: undefined });
  task.holders.push(session);
  task.claims.push({ session, from: at });
  const owner = sessionOf(state, session);
  owner.task = task.id;
  owner.allowance = newAllowance();
  owner.inbox.push({ kind: "assignment", seq, task: task.id });
}

/** Moves a task on, and ends its owner's claim if it has one. */
function leave(state: TreeState, task: Task, status: TaskStatus): void {
  const claim = task.claims.at(-1);
  if (task.status === "claimed" && claim) {
    claim.to = task.updatedAt;
    const owner = sessionOf(state, claim.session);
    owner.task = undefined;
    owner.inbox = owner.inbox.filter((item) => item.kind !== "assignment");
  }
  task.status = status;
  task.submission = undefined;
}

function addDeliverables(state: TreeState, task: Task, paths: string[]): void {
  for (const path of paths) state.deliverables.set(path, { path, session: task.owner ?? task.board, task: task.id });
}

function countRound(board: Board): void {
  if (!board.tasks.some(({ status }) => status === "open" || status === "claimed")) board.rounds++;
}

function progress(board: Board): void {
  board.chatter = 0;
  board.reminded = false;
}

/** What the leader did itself is no news to it. */
function tellLeader(board: Board, by: Author, item: InboxItem): void {
  if (by !== board.leader.id) board.leader.inbox.push(item);
}
