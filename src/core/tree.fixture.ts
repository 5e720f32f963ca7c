import assert from "node:assert/strict";
import { ChangedViews, type ViewRow } from "./changed-views.ts";
import { type Command, obey, resumeEvents } from "./commands.ts";
import { DEFAULT_BUDGET, type RunConfig } from "./config.ts";
import type { Event, StoredEvent } from "./events.ts";
import { checkAtRest, checkViews, foldChecked } from "./invariants.fixture.ts";
import type { ReplyPart } from "./messages.ts";
import { postTasks, type TaskDraft } from "./posting.ts";
import type { Crew } from "./role.ts";
import { spawnTeammate } from "./roster.ts";
import { schedule } from "./schedule.ts";
import { boardLedBy, emptyTree, rootOf, type Session } from "./state.ts";
import { finishTurn, unfinishedTurn } from "./turn.ts";
import { noUsage } from "./usage.ts";
import type { Verdict } from "./verdict.ts";

export interface Shape {
  size?: number;
  mode?: "auto" | "on";
  crew?: Crew;
}

/** A running tree without a runtime: a test plays its sessions, and every event is held to the invariants. */
export class Tree {
  readonly state;
  readonly journal: StoredEvent[] = [];
  readonly #views;
  readonly #rows = new Map<string, ViewRow>();

  constructor({ size = 2, mode = "auto", crew }: Shape = {}) {
    const config: RunConfig = {
      cwd: null,
      agent: "default",
      model: "scripted/model",
      addresses: {},
      team: { mode, size },
      delegation: { maxDepth: 2, maxParallel: size },
      budget: DEFAULT_BUDGET,
      policy: { mode: "default", allow: [], ask: [], deny: [], directories: [] },
      isolation: "none",
      planApproval: "leader",
      definitions: "",
    };
    this.state = emptyTree("root", config);
    this.#views = new ChangedViews(this.state);
    this.append([
      { type: "run.configured", config },
      { type: "session.created", session: "root", parent: null, kind: "root", name: "leader", role: "default", crew },
    ]);
    this.command({ type: "message", text: "Begin." });
    this.resume();
  }

  get leader() {
    return rootOf(this.state);
  }

  get board() {
    return boardLedBy(this.state, "root");
  }

  /** The latest session whose name starts like this. */
  session(name: string) {
    return [...this.state.sessions.values()].findLast((session) => session.name.startsWith(name)) as Session;
  }

  append(events: Event[]) {
    for (const event of events) {
      const seq = this.state.seq + 1;
      const stored = { seq, at: new Date(seq * 1000).toISOString(), ...event };
      this.journal.push(JSON.parse(JSON.stringify(stored)));
      foldChecked(this.state, stored);
      this.#views.note(stored);
    }
  }

  /** Lets the scheduler make all its moves, and stores the views, as a commit does. */
  settle() {
    for (let moves = 0, move = schedule(this.state, false); move.length; move = schedule(this.state, false)) {
      assert(moves++ < 200, "the scheduler never comes to rest");
      this.append(move);
    }
    checkAtRest(this.state);
    for (const row of this.#views.take()) this.#rows.set(`${row.kind} ${row.id}`, row);
    const stored: Record<string, object[]> = {};
    for (const { kind, data } of this.#rows.values()) stored[kind] = [...(stored[kind] ?? []), JSON.parse(data)];
    checkViews(this.state, stored);
  }

  stored(kind: ViewRow["kind"], id: string) {
    return JSON.parse(this.#rows.get(`${kind} ${id}`)?.data ?? "");
  }

  command(command: Command) {
    this.append(obey(this.state, command).events);
  }

  resume() {
    this.append(resumeEvents(this.state, []));
    this.settle();
  }

  /** A session reads its inbox, and replies with this many calls. */
  reply(session: Session, calls: number) {
    const { id } = session;
    assert(session.running && session.turn === "thinking", `${session.name} is not due to reply`);
    if (session.inbox.length) this.append([{ type: "inbox.delivered", session: id, text: "News." }]);
    assert(session.history.length && session.history.at(-1)?.role !== "assistant", "a model call with nothing new");
    const parts: ReplyPart[] = [{ type: "text", text: "Words." }];
    while (parts.length <= calls) {
      parts.push({ type: "call", id: `call-${this.state.seq}-${parts.length}`, name: "rule", input: {} });
    }
    const usage = { ...noUsage(), calls: 1, inputTokens: this.state.seq };
    this.append([{ type: "model.replied", session: id, model: "scripted/model", parts, usage }]);
  }

  /** Answers a session's next call with a rule's verdict, or lets it rest if all its calls wait. */
  call(session: Session, rule: (callId: string) => Verdict) {
    if (session.turn === "thinking") this.reply(session, 1);
    const callId = session.calls.find(({ wait, result }) => !wait && !result)?.call.id;
    if (!callId) return this.append([{ type: "session.rested", session: session.id }]);
    const verdict = rule(callId);
    const result = { callId, name: "rule", text: verdict.text };
    this.append([
      ...verdict.events,
      verdict.ok && verdict.wait
        ? { type: "tool.waiting", session: session.id, callId, wait: verdict.wait }
        : { type: "tool.finished", session: session.id, result, endsTurn: verdict.endsTurn },
    ]);
  }

  endTurn(session: Session) {
    if (session.turn === "thinking") this.reply(session, 0);
    this.append(unfinishedTurn(this.state, session) ?? finishTurn(this.state, session));
  }

  post(more: Partial<TaskDraft> = {}) {
    this.call(this.leader, () => postTasks(this.state, this.board, "root", [draft(more)]));
    this.settle();
    return this.board.tasks.at(-1) as (typeof this.board.tasks)[number];
  }

  spawn(name: string) {
    this.call(this.leader, () => spawnTeammate(this.state, this.board, { name, role: "default", prompt: "Help." }));
    this.settle();
    return this.session(name);
  }
}

export function draft(more: Partial<TaskDraft>): TaskDraft {
  return { kind: "task", title: "Work", body: "Do it.", blockedOn: [], artifacts: [], lease: [], ...more };
}
