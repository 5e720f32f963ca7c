import { oneLine } from "../core/clip.ts";
import type { EventOf, StoredEvent } from "../core/events.ts";
import { callsOf, type ToolCall, textOf } from "../core/messages.ts";
import type { SessionView, TaskView } from "../core/views.ts";
import type { LiveEvent } from "../runtime/host.ts";
import { counted, durationOf } from "./format.ts";
import { type Piece, type Style, styled } from "./terminal.ts";

/** One thing that happened, in words. `who` is a session's id, `user` or `system`. */
type News = [who: string, text: string, style?: Style];

const LINE_CHARS = 160;

/** Calls whose effect is told by an event of its own. */
const TOLD_BY_EFFECT =
  /^(create_task|update_task|post|send_message|(spawn|shutdown)_teammate|(submit|review)_plan|delegate)$/;

/** The input that says most about a call, if it has one of these. */
const SUBJECTS = ["command", "pattern", "file_path", "url", "query", "name", "task_id"];

/** Puts a tree's events into words for a person. It learns names and labels from the events that it is given. */
export class Progress {
  readonly #names = new Map<string, string>();
  readonly #tasks = new Map<string, { label: string; title: string; owner?: string }>();
  /** The label of the task that each session holds. */
  readonly #claims = new Map<string, string>();

  /** `known` is for a tree whose earlier events will not be given. */
  constructor(known?: { session: SessionView[]; task: TaskView[] }) {
    for (const { task_id, label, title, owner_session_id } of known?.task ?? []) {
      this.#tasks.set(task_id, { label, title, owner: owner_session_id });
    }
    for (const { session_id, name, task_id } of known?.session ?? []) {
      this.#names.set(session_id, name);
      if (task_id) this.#claims.set(session_id, this.#label(task_id));
    }
  }

  /** A line for each piece of news in an event, with the time and who it is about; nothing for routine events. */
  timedLine(event: LiveEvent): Piece[] | undefined {
    const news = this.#newsOf(event);
    const time = new Date("at" in event ? event.at : Date.now()).toTimeString().slice(0, 8);
    const lines = news.map(([who, text, style]) => {
      const name = [this.#name(who), this.#claims.get(who)].filter(Boolean).join(" ");
      return [styled("dim", `${time} `), styled("bold", `${name.padEnd(11)} `), styled(style, text)];
    });
    this.#forgetClaim(event);
    return lines.length ? lines.flatMap((line, index) => (index ? ["\n", ...line] : line)) : undefined;
  }

  #newsOf(event: LiveEvent): News[] {
    if (event.type === "model.replied") return this.#reply(event);
    if (event.type === "problem.reported") return [["system", oneLine(event.message, 2000), "yellow"]];
    const news =
      event.type === "model.progress" ? retryNews(event) : (this.#boardNews(event) ?? this.#sessionNews(event));
    return news ? [[news[0], oneLine(news[1], 2 * LINE_CHARS), news[2]]] : [];
  }

  #reply({ session, parts }: EventOf<"model.replied">): News[] {
    const words = brief(textOf(parts));
    const calls = callsOf(parts).filter(({ name }) => !TOLD_BY_EFFECT.test(name));
    return [
      ...(words ? [[session, `“${words}”`, "dim"] satisfies News] : []),
      ...calls.map((call): News => [session, describeCall(call)]),
    ];
  }

  #boardNews(event: StoredEvent): News | undefined {
    switch (event.type) {
      case "task.posted": {
        const { label, title, kind, blockedOn } = event;
        this.#tasks.set(event.task, { label, title });
        const after = blockedOn.length ? `, after ${blockedOn.map((id) => this.#label(id)).join(", ")}` : "";
        return [event.by, `posted ${label} (${kind}${after}): ${brief(title)}`, "cyan"];
      }
      case "task.claimed": {
        const task = this.#tasks.get(event.task);
        if (task) task.owner = event.session;
        this.#claims.set(event.session, this.#label(event.task));
        return [event.session, `started: ${brief(task?.title ?? "")}`, "cyan"];
      }
      case "task.noted":
        return [event.by, `note on ${this.#label(event.task)}: ${brief(event.text)}`];
      case "task.returned":
        return [this.#owner(event.task), "got its work back to fix", "yellow"];
      case "task.merged":
        return [this.#owner(event.task), `merged ${counted(event.files.length, "file")}`];
      case "task.finished":
        return [this.#owner(event.task), `done: ${brief(event.outcome.summary)}`, "green"];
      case "task.blocked":
      case "task.dropped":
      case "task.reopened":
        return [event.by, `${event.type.slice("task.".length)} ${this.#label(event.task)}`, "yellow"];
      case "task.stranded":
        return ["system", `${this.#label(event.task)} cannot start: ${event.reason}`, "yellow"];
      case "post.added":
        return [event.by, `${event.kind}: ${brief(event.text)}`, "cyan"];
      case "board.cleaned":
        return [event.by, "cleaned up the team"];
      default:
        return undefined;
    }
  }

  #sessionNews(event: StoredEvent): News | undefined {
    switch (event.type) {
      case "run.ended":
        return ["system", `run ${event.status}${event.reason ? `: ${event.reason}` : ""}`, "dim"];
      case "session.created":
        this.#names.set(event.session, event.name);
        if (event.job) return [event.parent ?? "user", `delegated to ${event.name}: ${brief(event.job.description)}`];
        return event.kind === "named" ? [event.parent ?? "user", `spawned ${event.name} (${event.role})`] : undefined;
      case "session.prompted":
        return event.cause === "resumed" ? undefined : [event.session, `is told: ${brief(event.text)}`, "yellow"];
      case "session.stalled":
        return [event.session, `stalled: ${event.reason}`, "yellow"];
      case "session.ended": {
        const text = `${event.how}${event.reason ? `: ${event.reason}` : ""}`;
        return [event.session, text, event.how === "failed" ? "red" : undefined];
      }
      case "tool.finished": {
        const { isError, name, text } = event.result;
        return isError ? [event.session, `${name} failed: ${brief(text)}`, "yellow"] : undefined;
      }
      case "history.compacted":
        return [event.session, "compacted its context", "dim"];
      case "mail.sent":
        if (event.opening) return undefined;
        return [event.from, `to ${event.to.map((id) => this.#name(id)).join(", ")}: ${brief(event.text)}`];
      case "plan.submitted":
        return [event.session, `submitted a plan: ${brief(event.plan)}`, "cyan"];
      case "plan.reviewed": {
        const verdict = `${event.approved ? "approved" : "rejected"} ${this.#name(event.session)}'s plan`;
        return [event.by, `${verdict}${event.feedback ? `: ${brief(event.feedback)}` : ""}`, "cyan"];
      }
      case "approval.requested":
        return [event.session, `asks to ${brief(event.what)}`, "yellow"];
      case "approval.answered":
        return ["user", `said ${event.allowed ? "yes" : "no"} to ${this.#name(event.session)}`];
      case "policy.widened":
        return ["user", `allowed ${event.rules.join(", ")}`];
      default:
        return undefined;
    }
  }

  #forgetClaim(event: LiveEvent): void {
    if (!("task" in event) || !/^task\.(finished|blocked|dropped|reopened)$/.test(event.type)) return;
    const owner = this.#owner(event.task);
    if (this.#claims.get(owner) === this.#label(event.task)) this.#claims.delete(owner);
  }

  #name(id: string): string {
    return oneLine(this.#names.get(id) ?? (id === "system" ? "teamloom" : id), 40);
  }

  #label(task: string): string {
    return this.#tasks.get(task)?.label ?? task;
  }

  #owner(task: string): string {
    return this.#tasks.get(task)?.owner ?? "system";
  }
}

function retryNews({ session, progress }: LiveEvent & { type: "model.progress" }): News | undefined {
  if (progress.type !== "retry") return undefined;
  return [session, `retrying in ${durationOf(progress.delayMs)}: ${progress.reason}`, "yellow"];
}

export function describeCall({ name, input }: ToolCall): string {
  const subject = SUBJECTS.map((key) => input[key]).find((value) => typeof value === "string");
  return brief(`${name} ${subject ?? (Object.keys(input).length ? JSON.stringify(input) : "")}`);
}

function brief(text: string): string {
  return oneLine(text.slice(0, 20 * LINE_CHARS), LINE_CHARS);
}
