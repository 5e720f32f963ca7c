import assert from "node:assert/strict";
import type { StoredEvent } from "./events.ts";
import { fold } from "./fold.ts";
import { boardLedBy, type InboxItem, rootOf, type Session, sessionOf, type TreeState, taskOf } from "./state.ts";
import { addUsage, noUsage, type Usage } from "./usage.ts";
import { approvalView, postView, runView, sessionView, taskView } from "./views.ts";

// These checks restate the design, and on purpose use none of the rules that they check.

/** Folds an event, and throws if it should not have happened or leaves a state that should not exist. */
export function foldChecked(state: TreeState, event: StoredEvent) {
  if ("session" in event && event.type !== "session.created") {
    assert(!sessionOf(state, event.session).ended, `${event.type} for a session that has ended`);
  }
  if (event.type === "task.claimed") checkClaim(state, event.task, event.session);
  if (event.type === "task.finished") assert.equal(taskOf(state, event.task).status, "claimed", "finished unclaimed");
  if (event.type === "task.finished") assert(event.outcome.summary.trim(), "finished without a summary");
  if (event.type === "session.ended" && event.how === "finished") {
    assert(sessionOf(state, event.session).lastWords.trim(), "a job finished without an answer");
  }
  if (event.type === "mail.sent") assert(!event.to.some((id) => sessionOf(state, id).ended), "mail to the departed");
  if (event.type === "tool.finished") {
    const open = sessionOf(state, event.session).calls.find(({ call }) => call.id === event.result.callId);
    assert(open && !open.result, "a result for a call that is not open");
  }
  if (event.type === "tool.started") checkChange(state, sessionOf(state, event.session));
  if (event.type === "session.started") checkWaking(state, sessionOf(state, event.session));
  if (event.type === "turn.ended" && event.session === state.id && !event.parked && !event.gaveUp) {
    assert(rootOf(state).inbox.every(isQuiet), "the root's answer is older than its news");
  }
  if (event.type === "run.ended") checkEnding(state, event.status, event.reason);
  fold(state, event);
  checkOwners(state);
  checkSlots(state);
}

function checkClaim(state: TreeState, id: string, session: string) {
  const task = taskOf(state, id);
  const before = task.blockedOn.map((other) => taskOf(state, other));
  assert(task.status === "open" && !sessionOf(state, session).task, "a second claim");
  assert(!before.some(({ status }) => status !== "done"), "an early start");
  assert(task.kind !== "review" || !before.some(({ holders }) => holders.includes(session)), "a self-review");
  assert.equal(task.assignee ?? session, session, "a claim on another's task");
}

function checkChange(state: TreeState, { kind, task, needsPlan, crew }: Session) {
  const claim = task ? taskOf(state, task) : undefined;
  assert(!needsPlan && !(claim?.needsPlan && !claim.planApproved), "a change before the plan is approved");
  assert(kind !== "copy" || claim, "a change by a copy that holds no task");
  if (kind === "root" && !crew && state.config.team.mode === "on") {
    const { worked, members } = boardLedBy(state, state.id);
    assert(worked && members.every(({ turn }) => turn === "none"), "the leader makes a change that is the team's");
  }
}

function checkWaking(state: TreeState, session: Session) {
  if (session.turn !== "none") return;
  assert(!session.inbox.every(isQuiet), "woken for nothing");
  const roundIsOn = state.boards.get(session.id)?.members.some(({ turn }) => turn !== "none");
  const canWait = (item: InboxItem) =>
    isQuiet(item) || ["finished", "note", "recommendation", "idle"].includes(item.kind);
  assert(!roundIsOn || !session.inbox.every(canWait), "a leader is woken in mid-round for what can wait");
}

function isQuiet({ kind }: InboxItem) {
  return kind === "notice" || kind === "aside";
}

function checkOwners(state: TreeState) {
  const claimed = [...state.tasks.values()].filter(({ status }) => status === "claimed");
  const holders = [...state.sessions.values()].filter(({ task }) => task);
  assert.equal(holders.length, claimed.length, "claims and owners differ");
  for (const owner of holders) {
    assert(!owner.ended && taskOf(state, owner.task ?? "").owner === owner.id, "a claim without a live owner");
  }
  const leased = claimed.filter(({ checkout }) => !checkout);
  for (const task of leased) {
    const others = leased.filter((other) => other !== task).flatMap(({ lease }) => lease);
    assert(!task.lease.some((path) => others.some((other) => `${other}/`.startsWith(`${path}/`))), "leases overlap");
  }
}

function checkSlots({ boards, live, config }: TreeState) {
  for (const { members } of boards.values()) {
    assert(members.filter(({ running }) => running).length <= config.team.size, "too many teammates run");
  }
  const jobs = [...live].filter(({ job, running }) => job && running);
  assert(jobs.length <= config.delegation.maxParallel, "too many jobs run");
}

function checkEnding(state: TreeState, status: string, reason?: string) {
  const root = rootOf(state);
  if (status !== "completed" && status !== "queued") assert(reason, `${status} without a reason`);
  if (status === "completed" || status === "incomplete") {
    assert(root.turn === "none" && !root.parked, `${status} while the root still waits`);
  }
  if (status !== "completed") return;

  const { tasks, posts } = boardLedBy(state, root.id);
  assert(root.lastWords.trim() || !root.history.length, "completed without an answer");
  assert(!root.gaveUp && !state.missed.length, "completed after giving up, or after a denial");
  assert(!tasks.some(({ status }) => status !== "done" && status !== "dropped"), "completed with a task left");
  for (const session of state.live) {
    assert(!session.job && session.turn === "none", "completed with someone at work");
    const waits = (item: InboxItem) => item.kind === "mail" && !state.sessions.get(item.from)?.ended;
    assert(!session.inbox.some((item) => item.kind === "job" || waits(item)), "completed with mail waiting");
  }
  const decided = posts.findLast(({ kind }) => kind === "decision")?.seq ?? 0;
  const explored = root.crew ? [] : tasks.filter(({ kind, status }) => kind === "explore" && status === "done");
  assert(!explored.some(({ finishedSeq = 0 }) => finishedSeq > decided), "completed without a decision");
  if (state.config.team.mode === "on" && !root.crew) {
    const worked = [...state.sessions.values()].some(({ kind, usage }) => kind !== "root" && usage.calls);
    assert(worked, "completed in mode on without a round");
  }
}

/** For a state in which the scheduler has nothing more to do: nobody is forgotten in it. */
export function checkAtRest(state: TreeState) {
  if (state.status !== "running") return;
  const live = [...state.live];
  const asks = live.some(({ held, calls }) => held || calls.some(({ wait }) => wait?.for === "approval"));
  assert(asks || live.some(({ running }) => running), "a run in which nothing can happen");
  for (const session of live) {
    const hasJobs = live.some(({ parent, job }) => job && parent === session.id);
    const hasMail = session.inbox.some((item) => !isQuiet(item) && item.kind !== "note");
    if (state.boards.has(session.id) || hasJobs || hasMail) continue;
    assert(!session.parked, "a session is parked with nothing to wait for");
    assert(!session.task || session.turn !== "none", "a claim that nobody works on");
  }
  for (const { leader, members, tasks } of state.boards.values()) {
    if (leader.ended || members.filter(({ running }) => running).length === state.config.team.size) continue;
    const free = tasks.filter(({ status, assignee, lease }) => status === "open" && !assignee && !lease.length);
    const waits = ({ blockedOn }: (typeof tasks)[number]) =>
      blockedOn.some((id) => taskOf(state, id).status !== "done");
    assert(free.every(waits), "a task could start, and a slot is free");
  }
}

export function checkUsage(state: TreeState, charged: Usage[]) {
  const sum = (parts: Iterable<{ usage: Usage }>) => [...parts].map(({ usage }) => usage).reduce(addUsage, noUsage());
  const total = charged.reduce(addUsage, noUsage());
  for (const counted of [state.usage, sum(state.sessions.values()), sum(state.ledger.values())]) {
    assert.deepEqual(counted, total, "usage does not add up");
  }
}

/** Stored rows equal the views computed afresh, but for two fields that may lag while the run goes on. */
export function checkViews(state: TreeState, stored: Record<string, object[]>) {
  const afresh = {
    run: [runView(state)],
    session: [...state.sessions.values()].map((session) => sessionView(state, session)),
    task: [...state.tasks.values()].map(taskView),
    post: [...state.boards.values()].flatMap(({ posts }) => posts.map(postView)),
    approval: [...state.approvals.values()].map((approval) => approvalView(state, approval)),
    usage: [...state.ledger.values()],
  };
  const lagging = state.status === "running" ? ["last_activity_at", "output"] : [];
  const texts = (rows: object[] = []) =>
    rows.map((row) => JSON.stringify(row, (key, value) => (lagging.includes(key) ? undefined : value))).sort();
  for (const [kind, rows] of Object.entries(afresh)) {
    const have = texts(stored[kind]);
    const want = texts(rows);
    const differing = (a: string[], b: string[]) => a.filter((row) => !b.includes(row));
    assert(have.join() === want.join(), `a stale ${kind} view\n${differing(have, want)}\n${differing(want, have)}`);
  }
}

/** Events in brief, a line each, for the reader of a failure. */
export function storyOf(events: StoredEvent[]) {
  const noise = ["seq", "at", "type", "usage", "model", "config", "id", "callId"];
  const brief = (event: StoredEvent) =>
    JSON.stringify(event, (key, value) => (noise.includes(key) ? undefined : value));
  const lines = events.map((event) => `${event.seq} ${event.type} ${brief(event).replace(/\\?"/g, "")}`);
  return lines.join("\n").replace(/(\w{4})\w{4}(-\w{4}){3}-\w{12}/g, "$1");
}
