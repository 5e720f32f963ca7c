import { oneLine } from "./clip.ts";
import type { EventOf } from "./events.ts";
import { callsOf, textOf } from "./messages.ts";
import {
  type Allowance,
  claimOf,
  lineageOf,
  type OpenCall,
  parentOf,
  type Session,
  sessionOf,
  type TreeState,
  taskServedBy,
  teamOf,
} from "./state.ts";
import { addUsage, noUsage, totalTokens } from "./usage.ts";

type SessionEvent =
  EventOf<`${"session" | "inbox" | "model" | "history" | "tool" | "turn" | "plan" | "checkout"}.${string}`>;

export function foldSession(state: TreeState, event: SessionEvent): void {
  if (event.type === "session.created") {
    create(state, event);
    return;
  }
  const session = sessionOf(state, event.session);
  if (event.type !== "session.stalled") session.activeAt = event.at;
  switch (event.type) {
    case "session.started":
      Object.assign(session, { running: true, parked: false, held: false });
      if (session.turn === "none") Object.assign(session, { turn: "thinking", turnStart: session.history.length });
      return;
    case "session.rested":
      session.running = false;
      return;
    case "session.prompted": {
      const { prompts } = session.allowance;
      prompts[event.cause] = (prompts[event.cause] ?? 0) + 1;
      session.inbox.push({ kind: "prompt", text: event.text });
      if (session.turn === "closing") session.turn = "thinking";
      const board = state.boards.get(session.id);
      if (board && event.cause === "reminder") board.reminded = true;
      return;
    }
    case "session.stalled":
      alertLeader(state, session, `${session.name} seems stalled: ${event.reason}`);
      return;
    case "session.ended":
      end(state, session, event);
      return;
    case "inbox.delivered":
      deliver(session, event);
      return;
    case "model.replied":
      charge(state, session, event);
      reply(session, event);
      return;
    case "model.consulted":
      charge(state, session, event);
      return;
    case "history.compacted": {
      const kept = event.kept ? session.history.slice(-event.kept) : [];
      session.turnStart = Math.max(1, session.turnStart - (session.history.length - kept.length - 1));
      session.history = [{ role: "user", text: event.text }, ...kept];
      session.measured = undefined;
      return;
    }
    case "tool.started":
      updateCall(session, event.callId, { started: true });
      return;
    case "tool.waiting":
      updateCall(session, event.callId, { wait: event.wait });
      return;
    case "tool.finished":
      finishCall(state, session, event);
      return;
    case "turn.ended":
      endTurn(state, session, event);
      return;
    case "turn.interrupted":
      closeCalls(state, session, event.reason);
      Object.assign(session, { running: false, parked: false, held: Boolean(event.hold) });
      session.turn = event.hold ? "thinking" : "none";
      session.inbox.push({ kind: "aside", text: event.reason });
      return;
    case "plan.submitted":
      teamOf(state, session)?.leader.inbox.push({ kind: "plan", from: session.id, plan: event.plan });
      return;
    case "plan.reviewed": {
      if (!event.approved) return;
      session.needsPlan = false;
      const task = claimOf(state, session);
      if (task) task.planApproved = true;
      return;
    }
    case "checkout.merged":
      for (const path of event.files) state.deliverables.set(path, { path, session: session.id });
      return;
  }
}

export function newAllowance(): Allowance {
  return { calls: 0, budgetedCalls: 0, messages: 0, jobs: 0, prompts: {} };
}

export function ledgerKey(state: TreeState, session: Session, model: string): string {
  return `${session.id} ${taskServedBy(state, session)?.id ?? "-"} ${model}`;
}

function create(state: TreeState, event: EventOf<"session.created">): void {
  const { type: _type, seq: _seq, at, session: id, ...spec } = event;
  const parent = spec.parent ? sessionOf(state, spec.parent) : undefined;
  const delegated = spec.job !== undefined && !spec.job.member;
  const session: Session = {
    ...spec,
    id,
    depth: (parent?.depth ?? 0) + Number(delegated),
    createdAt: at,
    activeAt: at,
    running: false,
    turn: "none",
    turnStart: 0,
    parked: false,
    held: false,
    history: [],
    calls: [],
    inbox: [],
    brief: [],
    lastWords: "",
    seen: new Map(),
    allowance: newAllowance(),
    usage: noUsage(),
  };
  state.sessions.set(id, session);
  state.live.add(session);
  teamOf(state, session)?.members.push(session);
  if (spec.job) state.jobs.set(spec.job.key, session);
  if (parent && delegated && spec.job?.reportsTo !== "host" && !spec.job?.ahead) {
    state.delegated++;
    parent.allowance.jobs++;
  }
  if (spec.kind === "root" || spec.crew?.mode === "tasks") {
    const progress = { worked: false, rounds: 0, exhausted: false, chatter: 0, reminded: false };
    state.boards.set(id, { leader: session, members: [], tasks: [], posts: [], ...progress });
  }
}

function deliver(session: Session, event: EventOf<"inbox.delivered">): void {
  if (event.fresh) {
    Object.assign(session, { history: [], turnStart: 0, measured: undefined, brief: [], seen: new Map() });
  }
  for (const item of session.inbox) {
    // A `Team` takes a peer's message as a request too, and may route it on.
    if (item.kind === "mail" && (item.opening || item.from === "user" || session.crew)) session.brief.push(item.text);
  }
  session.history.push({ role: "user", text: event.text });
  session.inbox = [];
  session.gaveUp = undefined;
}

function reply(session: Session, { model, parts, usage, flaw }: EventOf<"model.replied">): void {
  session.history.push({ role: "assistant", model, parts });
  session.measured = { tokens: totalTokens(usage), messages: session.history.length };
  session.calls = callsOf(parts).map((call) => ({ call }));
  session.turn = session.calls.length ? "calling" : "closing";
  session.lastWords = textOf(parts);
  session.flaw = flaw;
  session.allowance.calls++;
  session.allowance.budgetedCalls++;
  if (!flaw) session.allowance.prompts.flaw = 0;
}

function charge(state: TreeState, session: Session, { model, usage }: EventOf<`model.${string}`>): void {
  state.usage = addUsage(state.usage, usage);
  session.usage = addUsage(session.usage, usage);
  const key = ledgerKey(state, session, model);
  const before = state.ledger.get(key)?.usage ?? noUsage();
  const task = taskServedBy(state, session)?.id;
  state.ledger.set(key, { session: session.id, task, model, usage: addUsage(before, usage) });
  for (const { job } of lineageOf(state, session)) {
    if (job?.cap) state.caps.set(job.cap.key, (state.caps.get(job.cap.key) ?? 0) + totalTokens(usage));
  }
}

function updateCall(session: Session, callId: string, change: Partial<OpenCall>): void {
  Object.assign(session.calls.find(({ call }) => call.id === callId) ?? {}, change);
}

function finishCall(state: TreeState, session: Session, { result, file, endsTurn }: EventOf<"tool.finished">): void {
  const wait = session.calls.find(({ call }) => call.id === result.callId)?.wait;
  if (wait?.for === "job" && wait.relay && !result.isError) session.lastWords = sessionOf(state, wait.job).lastWords;
  if (file?.version) session.seen.set(file.path, file.version);
  if (file?.deliverable) {
    const path = file.deliverable;
    state.deliverables.set(path, { path, session: session.id, task: taskServedBy(state, session)?.id });
  }
  updateCall(session, result.callId, { result, endsTurn, wait: undefined });
  if (session.calls.some((open) => !open.result)) return;
  session.turn = session.calls.some((open) => open.endsTurn) ? "closing" : "thinking";
  closeCalls(state, session, "");
}

/** Answers every open call, so that the history is valid whatever cut the turn short. */
function closeCalls(state: TreeState, session: Session, reason: string): void {
  if (!session.calls.length) return;
  const results = session.calls.map(({ call, started, wait, result }) => {
    const approval = wait?.for === "approval" ? state.approvals.get(wait.approval) : undefined;
    if (approval) approval.status = "withdrawn";
    const text = `${started || wait ? "Cut short; its outcome is unknown." : "Not run."} ${reason}`;
    return result ?? { callId: call.id, name: call.name, text, isError: true };
  });
  session.history.push({ role: "tool", results });
  session.calls = [];
}

function endTurn(state: TreeState, session: Session, { parked = false, gaveUp }: EventOf<"turn.ended">): void {
  const spoke = session.history.at(-1)?.role === "assistant";
  Object.assign(session, { running: false, turn: "none", parked, gaveUp });
  const team = teamOf(state, session);
  if (!team) return;
  if (!parked && session.kind === "named") team.worked = true;
  if (spoke && !gaveUp && !team.leader.crew && !session.task) {
    team.leader.inbox.push({ kind: "idle", member: session.id, words: session.lastWords });
  }
}

function end(state: TreeState, session: Session, { how, by, reason, at }: EventOf<"session.ended">): void {
  const unread = session.inbox.filter((item) => item.kind === "mail" && !item.opening);
  closeCalls(state, session, "");
  // The journal keeps the transcript.
  Object.assign(session, { ended: { how, at, reason }, running: false, parked: false, held: false, turn: "none" });
  Object.assign(session, { history: [], inbox: [], seen: new Map() });
  state.live.delete(session);

  if (by !== "system") reportToParent(state, session);
  if (how === "failed") alertLeader(state, session, `${session.name} failed: ${reason}`);
  if (how === "stopped" && by === "user") alertLeader(state, session, `The user stopped ${session.name}.`);
  for (const item of unread) {
    if (item.kind !== "mail") continue;
    // The user has no inbox, so their word goes whole to the session that takes over.
    const fromUser = item.from === "user";
    const told = fromUser ? parentOf(state, session) : state.sessions.get(item.from);
    const words = fromUser ? `the user's message "${item.text}"` : `"${oneLine(item.text, 80)}"`;
    const text = `Not delivered, as ${session.name} has ${how}: ${words}`;
    if (told && !told.ended) told.inbox.push({ kind: "aside", text });
  }
}

/** A job whose call was cut short, by the user's interrupt, reports like one in the background. */
function reportToParent(state: TreeState, session: Session): void {
  const parent = parentOf(state, session);
  if (!parent || !session.job || session.job.reportsTo === "host") return;
  const awaited = parent.calls.some(({ wait }) => wait?.for === "job" && wait.job === session.id);
  if (!awaited) parent.inbox.push({ kind: "job", job: session.id });
}

function alertLeader(state: TreeState, session: Session, text: string): void {
  teamOf(state, session)?.leader.inbox.push({ kind: "alert", text });
}
