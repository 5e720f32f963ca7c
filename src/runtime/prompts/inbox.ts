import { mustPlan } from "../../core/activity.ts";
import { clip } from "../../core/clip.ts";
import { describeNote, marked } from "../../core/descriptions.ts";
import { reportOf } from "../../core/jobs.ts";
import { claimOf, type InboxItem, nameOf, type Session, sessionOf, type TreeState, taskOf } from "../../core/state.ts";
import { assignment, identity, notice, standingNotices } from "./briefing.ts";
import { digest } from "./digest.ts";

/**
 * A session's whole inbox as one message. The user's words stand bare and everything else is marked. `room` is the
 * number of characters that what can be looked up again may take.
 */
export function renderInbox(state: TreeState, session: Session, room: number): { text: string; fresh: boolean } {
  const { inbox } = session;
  const assigned = inbox.some(({ kind }) => kind === "assignment");
  const fresh = assigned && session.kind === "copy";
  const starts = assigned || !session.history.length;
  const notices = inbox.flatMap((item) => (item.kind === "notice" ? notice(state, item.post) : []));
  const leads = state.boards.has(session.id);

  const sections = [
    starts ? identity(state, session) : "",
    ...(starts ? standingNotices(state, session) : notices),
    leads ? digest(state, session, room) : "",
    ...inbox.map((item) => (fresh && item.kind === "aside" ? "" : renderItem(state, session, item, room))),
    starts && mustPlan(state, session)
      ? marked("runtime", {}, "You can change nothing until your plan is approved. Investigate, then call submit_plan.")
      : "",
    session.schema &&
    inbox.some((item) => item.kind === "mail" && (item.opening || item.from === "user")) &&
    session.crew?.mode !== "route"
      ? answerShape(session)
      : "",
  ];
  return { text: sections.filter(Boolean).join("\n\n"), fresh };
}

export function answerShape({ schema }: Session): string {
  return marked(
    "runtime",
    {},
    `Your final answer must be only JSON that matches this schema: ${JSON.stringify(schema)}`,
  );
}

/** Whether a session's opening message is passed on as it came, from the host program or a `Team`'s input. */
export function takesBareOpening({ job, kind }: Session): boolean {
  return kind === "root" || Boolean(job?.member) || job?.reportsTo === "host";
}

function renderItem(state: TreeState, session: Session, item: InboxItem, room: number): string {
  switch (item.kind) {
    case "mail":
      if (item.from === "user" || (item.opening && takesBareOpening(session))) return item.text;
      return marked("message", { from: nameOf(state, item.from) }, item.text);
    case "prompt":
    case "aside":
      return marked("runtime", {}, item.text);
    case "assignment":
      return assignment(state, taskOf(state, item.task), room);
    case "job": {
      const job = sessionOf(state, item.job);
      return marked("report", { from: job.name, on: job.job?.description ?? "" }, reportOf(job));
    }
    case "plan": {
      const author = sessionOf(state, item.from);
      const task = claimOf(state, author);
      const about = task && { for: `${task.label} ${task.title}` };
      return marked("plan", { from: author.name, awaits: "review_plan", ...about }, item.plan);
    }
    case "note":
      if (item.task !== session.task) return "";
      return describeNote(state, taskOf(state, item.task), { ...item.note, text: clip(item.note.text, room) });
    default:
      return "";
  }
}
