import type { ReactNode } from "react";
import { Link, Redirect } from "wouter";
import { isPassing } from "../api/client.ts";
import { useOne } from "../api/queries.ts";
import type { Session } from "../api/shapes.ts";
import { statusOf } from "../sessions/use-sessions.ts";
import { TranscriptTab } from "../transcript/transcript-tab.tsx";
import { costOf, dollars } from "../ui/format.ts";
import { Page, Tabs } from "../ui/page.tsx";
import { Callout, Loaded } from "../ui/states.tsx";
import { STATUSES, StatusBadge } from "../ui/status.tsx";
import { Ago } from "../ui/time.tsx";
import { TaskDrawer } from "../work/task-drawer.tsx";
import { WorkTab } from "../work/work-tab.tsx";
import { Approvals } from "./approvals.tsx";
import { DeliverablesTab } from "./deliverables-tab.tsx";
import { SessionActions } from "./session-actions.tsx";
import { TeamProvider } from "./team.tsx";
import { UsageTab } from "./usage-tab.tsx";
import { useLive } from "./use-live.ts";
import { Warnings } from "./warnings.tsx";

const TABS = [
  { name: "work", label: "Work", Tab: WorkTab },
  { name: "transcript", label: "Transcript", Tab: TranscriptTab },
  { name: "deliverables", label: "Deliverables", Tab: DeliverablesTab },
  { name: "usage", label: "Usage and cost", Tab: UsageTab },
];

export function SessionPage({ id, tab }: { id: string; tab?: string }): ReactNode {
  const query = useOne<Session>(`/sessions/${id}`);
  const session = query.data;
  if (!session)
    return (
      <Page title="Session" parent="sessions" layout="wide">
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  if (session.id !== id) return <Redirect replace to={`/sessions/${session.id}/transcript?member=${id}`} />;
  return (
    <TeamProvider session={session}>
      <LiveSession session={session} tab={tab} />
    </TeamProvider>
  );
}

function LiveSession({ session, tab }: { session: Session; tab?: string }): ReactNode {
  const path = `/sessions/${session.id}`;
  const broken = useLive(path);
  const tabs = session.team.mode === "off" ? TABS.slice(1) : TABS;
  const { name, Tab } = (tabs.find(({ name }) => name === tab) ?? tabs[0]) as (typeof TABS)[number];
  return (
    <Page
      title={session.title || "Untitled"}
      parent="sessions"
      layout={name === "transcript" ? "filled" : "wide"}
      about={<Facts session={session} />}
      actions={session.can_steer && <SessionActions session={session} />}
      tabs={
        <Tabs
          label="Session"
          current={name}
          hrefOf={(to) => `${path}/${to}`}
          choices={tabs.map(({ name, label }) => [name, label])}
        />
      }
    >
      {broken &&
        (isPassing(broken) ? (
          <Callout tone="attention">
            <b>Reconnecting.</b> What happens meanwhile will appear here.
          </Callout>
        ) : (
          <Callout tone="bad">{broken.message}</Callout>
        ))}
      {session.reason && session.status !== "awaiting_human" && session.status !== "cancelled" && (
        <Callout tone={session.status === "failed" ? "bad" : "attention"}>
          <b>{STATUSES[session.status].label}.</b> {session.reason}
        </Callout>
      )}

      <Approvals session={session} />
      <Tab session={session} />
      <TaskDrawer />
    </Page>
  );
}

function Facts({ session }: { session: Session }): ReactNode {
  const { agent, environment, usage, budget } = session;
  return (
    <>
      <StatusBadge status={statusOf(session)} />
      <span>
        <b>{costOf(usage)}</b>
        {budget.usd && ` of ${dollars(budget.usd)}`}
      </span>
      {agent ? (
        <Link className="extra" href={`/agents/${agent.id}`}>
          {agent.name}
        </Link>
      ) : (
        <span>Command line</span>
      )}
      {environment && (
        <Link className="extra" href={`/environments/${environment.id}`}>
          {environment.name}
        </Link>
      )}
      <span className="extra">{session.model}</span>
      <span className="extra">
        Started <Ago time={session.created_at} />
      </span>
      <Warnings problems={session.problems} />
    </>
  );
}
