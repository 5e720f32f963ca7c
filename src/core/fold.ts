import type { EventOf, StoredEvent } from "./events.ts";
import { foldBoard, foldMail, foldTask } from "./fold-board.ts";
import { foldSession, newAllowance } from "./fold-session.ts";
import { rootOf, sessionOf, type TreeState } from "./state.ts";

/** Applies the next event. The state is changed in place, and depends on nothing but the events. */
export function fold(state: TreeState, event: StoredEvent): void {
  state.seq = event.seq;
  switch (event.type) {
    case "run.configured":
      state.config = event.config;
      for (const session of state.live) if (session.kind === "root") session.role = event.config.agent;
      return;
    case "run.started":
      startRun(state);
      return;
    case "run.ended":
      state.status = event.status;
      state.reason = event.reason;
      for (const session of state.live) session.running = false;
      return;
    case "problem.reported":
      state.problems.add(event.message);
      return;
    case "workspace.snapshot": {
      const open = state.spans.at(-1);
      if (event.edge === "before") state.spans.push({ before: event.commit });
      else if (open) open.after = event.commit;
      return;
    }
    case "policy.widened": {
      const { policy } = state.config;
      state.config = { ...state.config, policy: { ...policy, allow: [...new Set([...policy.allow, ...event.rules])] } };
      return;
    }
    case "approval.requested": {
      const { type: _type, seq: _seq, approval: id, at, ...request } = event;
      state.approvals.set(id, { ...request, id, status: "pending", createdAt: at });
      return;
    }
    case "approval.answered":
      answerApproval(state, event);
      return;
    case "approval.missed":
      if (state.missed.every(({ what }) => what !== event.what)) {
        state.missed.push({ session: event.session, what: event.what, rules: event.rules });
      }
      return;
    case "mail.sent":
      foldMail(state, event);
      return;
    default:
      if ("task" in event) foldTask(state, event);
      else if ("board" in event) foldBoard(state, event);
      else foldSession(state, event);
  }
}

/** Whether the last run has had its ending, so that the next start begins a new one. */
export function isSettled(state: TreeState): boolean {
  return state.status === "completed" || state.status === "incomplete" || state.status === "cancelled";
}

function startRun(state: TreeState): void {
  if (isSettled(state)) {
    state.runSeq = state.seq;
    state.missed = [];
    state.delegated = 0;
    rootOf(state).allowance = newAllowance();
    for (const board of state.boards.values()) Object.assign(board, { reminded: false, exhausted: false, rounds: 0 });
  }
  state.status = "running";
  state.reason = undefined;
  for (const session of state.live) {
    session.running = false;
    session.held = false;
    session.allowance.budgetedCalls = 0;
  }
}

function answerApproval(state: TreeState, event: EventOf<"approval.answered">): void {
  const approval = state.approvals.get(event.approval);
  if (!approval) return;
  approval.status = event.allowed ? "allowed" : "denied";
  approval.reason = event.reason;
  const open = sessionOf(state, event.session).calls.find(({ call }) => call.id === approval.callId);
  if (open) Object.assign(open, { wait: undefined, approved: event.allowed });
}
