import type { StoredEvent } from "./events.ts";
import { ledgerKey } from "./fold-session.ts";
import { boardLedBy, nameOf, type Session, sessionOf, type TreeState, taskOf } from "./state.ts";
import { activityOf, approvalView, postView, runView, sessionView, taskView, type Views } from "./views.ts";

export interface ViewRow {
  kind: keyof Views;
  id: string;
  /** JSON. */
  data: string;
}

/** Gathers which view rows a batch of events has changed, so that each is written once, as it is at the end. */
export class ChangedViews {
  readonly #state: TreeState;
  readonly #rows = new Map<string, () => ViewRow>();

  /** What each session's row says it is doing. That also changes with what happens to others, in too many ways to list. */
  readonly #doing = new WeakMap<Session, string>();

  constructor(state: TreeState) {
    this.#state = state;
    for (const session of state.live) this.#doing.set(session, doingOf(state, session));
  }

  /** Call it right after the event is folded. */
  note(event: StoredEvent): void {
    const state = this.#state;
    if (event.type === "tool.started" || event.type === "inbox.delivered") return;
    if (event.type === "tool.finished") {
      if (event.file?.deliverable) this.#deliverables([event.file.deliverable]);
      // The row of a session that just goes on changes with its next reply.
      if (sessionOf(state, event.session).running) return;
    }
    if ("session" in event) this.#session(sessionOf(state, event.session));
    if ("task" in event) this.#set("task", event.task, () => taskView(taskOf(state, event.task)));
    if ("files" in event) this.#deliverables(event.files);

    switch (event.type) {
      case "run.configured":
      case "run.started":
      case "run.ended":
        for (const session of state.live) this.#session(session);
        this.#run();
        return;
      case "problem.reported":
      case "workspace.snapshot":
      case "policy.widened":
      case "approval.missed":
        this.#run();
        return;
      case "model.replied":
      case "model.consulted": {
        const key = ledgerKey(state, sessionOf(state, event.session), event.model);
        const entry = state.ledger.get(key);
        if (entry) this.#set("usage", key, () => entry);
        return;
      }
      case "task.finished":
        this.#deliverables(taskOf(state, event.task).lease);
        return;
      case "post.added": {
        const post = boardLedBy(state, event.board).posts.at(-1);
        if (post) this.#set("post", post.id, () => postView(post));
        return;
      }
      case "board.cleaned":
        for (const session of state.sessions.values()) if (session.parent === event.board) this.#session(session);
        return;
      case "approval.requested":
      case "approval.answered":
      case "turn.interrupted":
      case "session.ended":
        for (const approval of state.approvals.values()) {
          const changed = "approval" in event ? approval.id === event.approval : approval.session === event.session;
          if (changed) this.#set("approval", approval.id, () => approvalView(state, approval));
        }
        return;
    }
  }

  take(): ViewRow[] {
    for (const session of this.#state.live) {
      const doing = doingOf(this.#state, session);
      if (doing !== this.#doing.get(session)) this.#session(session);
      this.#doing.set(session, doing);
    }
    const rows = [...this.#rows.values()].map((row) => row());
    this.#rows.clear();
    return rows;
  }

  #set<Kind extends keyof Views>(kind: Kind, id: string, view: () => Views[Kind]): void {
    this.#rows.set(`${kind} ${id}`, () => ({ kind, id, data: JSON.stringify(view()) }));
  }

  #run(): void {
    this.#set("run", this.#state.id, () => runView(this.#state));
  }

  #session(session: Session): void {
    this.#set("session", session.id, () => sessionView(this.#state, session));
  }

  #deliverables(paths: string[]): void {
    for (const path of paths) {
      const found = this.#state.deliverables.get(path);
      if (!found) continue;
      const author = nameOf(this.#state, found.session);
      this.#set("deliverable", path, () => ({ path, session_id: found.session, author, task_id: found.task }));
    }
  }
}

function doingOf(state: TreeState, session: Session): string {
  return JSON.stringify([activityOf(state, session), session.task]);
}
