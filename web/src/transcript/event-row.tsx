import {
  ClipboardList,
  Gavel,
  Hand,
  Lightbulb,
  Mail,
  Megaphone,
  MessageSquare,
  Settings2,
  Shrink,
  UserPlus,
} from "lucide-react";
import type { ReactNode } from "react";
import type { SessionEvent, Task } from "../api/shapes.ts";
import { Name, TaskLink, useTeam } from "../session/team.tsx";
import { capitalised, counted, revealed } from "../ui/format.ts";
import { StatusIcon } from "../ui/status.tsx";
import { Fold, type Toggle } from "./fold.tsx";
import { Letter, Line, Marked } from "./marked.tsx";

type View<Event> = (event: Event, toggle: Toggle) => ReactNode;
type Views = { [Type in SessionEvent["type"]]?: View<SessionEvent & { type: Type }> };

const runtime = <Settings2 />;
const POST_ICONS = { notice: Megaphone, recommendation: Lightbulb, decision: Gavel };

/** In a member's conversation, its tasks and its mail arrive through its inbox. */
const CONVERSATION: Views = {
  "inbox.delivered": ({ text }) => <Marked text={text} />,
  "history.compacted": ({ text }, toggle) => (
    <Fold icon={Shrink} title="Earlier messages were summarised" {...toggle}>
      <div className="padded stack tight">
        <Marked text={text} />
      </div>
    </Fold>
  ),
  "approval.requested": ({ what }) => (
    <Line icon={<Hand className="toned attention" />}>Asked for approval to {revealed(what)}</Line>
  ),
  "approval.missed": ({ what }) => <Line icon={<Hand />}>Nobody could be asked for approval to {revealed(what)}</Line>,
  "approval.answered": ({ allowed, reason }) => (
    <Line icon={<Hand />}>
      {allowed ? "Allowed" : "Denied"}
      {reason && `: ${reason}`}
    </Line>
  ),
  "turn.interrupted": ({ reason }) => <Line icon={runtime}>{reason}</Line>,
  "session.stalled": ({ session, reason }) => (
    <Line icon={runtime}>
      <Actor id={session} /> stalled: {reason}
    </Line>
  ),
  "session.ended": ({ session, how, reason }) => (
    <Line icon={runtime}>
      <Actor id={session} /> {how}
      {reason && `: ${reason}`}
    </Line>
  ),
};

const TEAM: Views = {
  "session.created": ({ session }) => (
    <Line icon={<UserPlus />}>
      <Actor id={session} /> joined
    </Line>
  ),
  "session.ended": CONVERSATION["session.ended"],
  "mail.sent": ({ from, to, text }) => (
    <Letter
      icon={Mail}
      className={from === "user" ? "from-user" : ""}
      title={<Name id={from} />}
      aside={<>to {to.length > 1 ? counted(to.length, "member") : <Name id={to[0] ?? ""} />}</>}
      text={text}
    />
  ),
  "post.added": ({ kind, by, text }) => (
    <Letter
      icon={POST_ICONS[kind]}
      title={capitalised(kind)}
      aside={
        <>
          from <Name id={by} />
        </>
      }
      text={text}
    />
  ),
  "task.noted": ({ task, by, text }) => (
    <Letter
      icon={MessageSquare}
      title={
        <>
          Note on <TaskLink id={task} />
        </>
      }
      aside={
        <>
          from <Name id={by} />
        </>
      }
      text={text}
    />
  ),
  "plan.submitted": ({ session, plan }) => (
    <Letter
      icon={ClipboardList}
      title="Plan"
      aside={
        <>
          from <Name id={session} />
        </>
      }
      text={plan}
    />
  ),
  "plan.reviewed": ({ session, by, approved, feedback }) => (
    <Line icon={<ClipboardList />}>
      <Actor id={by} /> {approved ? "approved" : "sent back"} the plan of <Actor id={session} />
      {feedback && `: ${feedback}`}
    </Line>
  ),
  "task.posted": (event) => <Change {...event} status="open" verb="posted" />,
  "task.claimed": (event) => <Change {...event} by={event.session} status="claimed" verb="claimed" />,
  "task.finished": (event) => <Change {...event} status="done" verb="Done:" detail={event.outcome.summary} />,
  "task.blocked": (event) => <Change {...event} status="blocked" verb="blocked" />,
  "task.dropped": (event) => <Change {...event} status="dropped" verb="dropped" />,
  "task.reopened": (event) => <Change {...event} status="open" verb="reopened" />,
  "task.assigned": (event) => <Change {...event} status="open" verb="Reassigned:" />,
  "task.returned": (event) => <Change {...event} status="claimed" verb="Sent back to its owner:" />,
  "task.merged": (event) => <Change {...event} status="done" verb={`Merged ${counted(event.files.length, "file")}:`} />,
  "task.stranded": (event) => <Change {...event} status="blocked" verb="Cannot start:" detail={event.reason} />,
};

const VIEWS: Partial<Record<string, unknown>> = { ...CONVERSATION, ...TEAM };

export function isShown({ type }: SessionEvent, teamFilter: boolean): boolean {
  return type in (teamFilter ? TEAM : CONVERSATION);
}

export function EventRow({ event, ...toggle }: { event: SessionEvent } & Toggle): ReactNode {
  return (VIEWS[event.type] as View<SessionEvent> | undefined)?.(event, toggle);
}

function Actor({ id }: { id: string }): ReactNode {
  return (
    <b>
      <Name id={id} />
    </b>
  );
}

interface ChangeProps {
  task: string;
  by?: string;
  status: Task["status"];
  verb: string;
  detail?: string;
}

function Change({ task, by, status, verb, detail }: ChangeProps): ReactNode {
  const title = useTeam().tasks.get(task)?.title;
  return (
    <Line icon={<StatusIcon status={status} />}>
      {by && <Actor id={by} />} {verb} <TaskLink id={task} /> <b>{title}</b>
      {detail && `\n${detail}`}
    </Line>
  );
}
