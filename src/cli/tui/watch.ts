import type { StoredEvent } from "../../core/events.ts";
import { callsOf, type ToolCall } from "../../core/messages.ts";
import type { ApprovalView, PostView, RunView, SessionView, TaskView, UsageView } from "../../core/views.ts";
import { usageReport } from "../../sdk/reports.ts";
import type { SessionSummary, Sessions } from "../../sdk/sessions.ts";

/** Nothing is stored when an owner dies, so the tree is also read this often without news. */
const RECHECK_MS = 1000;
const LATEST = Number.MAX_SAFE_INTEGER;

/** A waiting approval, with the call that it is about. */
export interface Request extends ApprovalView {
  call?: ToolCall;
}

/** How a tree stands. */
export interface Team {
  run: SessionSummary & RunView;
  /** Those that have ended come last. */
  members: (SessionView & { usage: UsageView })[];
  tasks: TaskView[];
  posts: PostView[];
  requests: Request[];
}

/** Keeps up with a stored tree, whoever runs it. It only reads. */
export class Watch {
  team: Team | undefined;
  /** By member: the call that it is making, and the user's messages that it has yet to read. */
  readonly calls = new Map<string, ToolCall[]>();
  readonly unread = new Map<string, string[]>();
  readonly id: string;
  readonly #sessions: Sessions;
  #seq: number | undefined;
  #readAt = 0;

  constructor(sessions: Sessions, id: string) {
    this.#sessions = sessions;
    this.id = id;
  }

  /** Reads what has been stored since the last call, and gives those events. The first call gives the latest few. */
  async poll(): Promise<StoredEvent[]> {
    const query = this.#seq === undefined ? { before: LATEST, limit: 200 } : { after: this.#seq };
    const events = await this.#sessions.events(this.id, query);
    if (events.length || (this.team && Date.now() - this.#readAt > RECHECK_MS)) await this.#read();
    for (const event of events) this.#note(event);
    return events;
  }

  #note(event: StoredEvent): void {
    this.#seq = event.seq;
    if (event.type === "model.replied") this.calls.set(event.session, callsOf(event.parts));
    else if (event.type === "tool.finished") {
      this.calls.set(
        event.session,
        this.calls.get(event.session)?.filter(({ id }) => id !== event.result.callId) ?? [],
      );
    } else if (event.type === "mail.sent" && event.from === "user") {
      for (const to of event.to) this.unread.set(to, [...(this.unread.get(to) ?? []), event.text]);
    } else if (event.type === "inbox.delivered" || event.type === "session.ended") {
      this.unread.delete(event.session);
      this.calls.delete(event.session);
    }
  }

  async #read(): Promise<void> {
    const [run, views] = await Promise.all([
      this.#sessions.read(this.id),
      this.#sessions.views(this.id, "session", "task", "post", "approval", "usage"),
    ]);
    const spent = usageReport(views).sessions;
    const members = views.session.map((member, index) => ({ ...member, usage: spent[index] as UsageView }));
    const pending = views.approval.filter(({ status }) => status === "pending");
    this.team = {
      run,
      members: members.toSorted((a, b) => Number(hasEnded(a)) - Number(hasEnded(b))),
      tasks: views.task,
      posts: views.post,
      requests: await Promise.all(pending.map((approval) => this.#requestOf(approval))),
    };
    this.#readAt = Date.now();
  }

  async #requestOf(approval: ApprovalView): Promise<Request> {
    const known = this.team?.requests.find(({ approval_id }) => approval_id === approval.approval_id);
    if (known) return known;
    const latest = (type: string, limit: number): Promise<StoredEvent[]> =>
      this.#sessions.events(this.id, { session: approval.session_id, types: [type], before: LATEST, limit });
    const [[reply], asked] = await Promise.all([latest("model.replied", 1), latest("approval.requested", 100)]);
    const isAbout = ({ id }: ToolCall): boolean =>
      asked.some(
        (one) => one.type === "approval.requested" && one.approval === approval.approval_id && one.callId === id,
      );
    return { ...approval, call: reply?.type === "model.replied" ? callsOf(reply.parts).find(isAbout) : undefined };
  }
}

export function hasEnded({ state }: SessionView): boolean {
  return state === "finished" || state === "stopped" || state === "failed";
}

/** Whether some process is at work on a tree, or is about to be. */
export function isUnderWay({ status, live }: SessionSummary): boolean {
  return status === "queued" || (status === "running" && live);
}

/** Why a tree can only be read from here, if that is so. */
export function whyReadOnly(run: Team["run"] | undefined): string | undefined {
  if (!run?.config.needsHost || isUnderWay(run)) return undefined;
  return "Only the program that started it can go on with it.";
}

/** What the user wrote to a tree lately, oldest first. */
export async function wordsOfUser(sessions: Sessions, id: string): Promise<string[]> {
  const mail = await sessions.events(id, { types: ["mail.sent"], before: LATEST, limit: 200 });
  return mail.flatMap((event) => (event.type === "mail.sent" && event.from === "user" ? event.text : []));
}
