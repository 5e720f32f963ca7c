import { Layers, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Session } from "../api/shapes.ts";
import { useRole } from "../shell/me.ts";
import { useParameter } from "../ui/address.ts";
import { costOf } from "../ui/format.ts";
import { Page, Tabs } from "../ui/page.tsx";
import { Callout, Empty, Loaded } from "../ui/states.tsx";
import { STATUSES, StatusBadge } from "../ui/status.tsx";
import { Table } from "../ui/table.tsx";
import { Ago } from "../ui/time.tsx";
import { statusOf, useSessions } from "./use-sessions.ts";

const FILTERS = ["running", "awaiting_human", "paused", "completed", "incomplete", "failed"] as const;

export function SessionsPage(): ReactNode {
  const [status, withStatus] = useParameter("status");
  const sessions = useSessions(status);
  const launch = useRole("developer") && (
    <Link href="/sessions/new" className="button primary">
      <Plus />
      Launch session
    </Link>
  );
  return (
    <Page title="Sessions" about="What each agent or team is working on, and what it has cost." actions={launch}>
      <Tabs
        label="Status"
        look="segments"
        current={status}
        hrefOf={withStatus}
        choices={[[null, "All"], ...FILTERS.map((value): [string, string] => [value, STATUSES[value].label])]}
      />
      {sessions.isRefetchError && (
        <Callout tone="attention">{sessions.error.message} This list may be out of date.</Callout>
      )}
      <Loaded query={sessions}>
        {(rows) =>
          rows.length ? (
            <SessionTable rows={rows} />
          ) : (
            <Empty icon={Layers} title={status ? "No session has this status" : "No sessions yet"}>
              A session is one brief, worked on by an agent or its team. Each one appears here as it starts.
            </Empty>
          )
        }
      </Loaded>
      {sessions.hasNextPage && (
        <button type="button" className="button quiet more" onClick={() => sessions.fetchNextPage()}>
          Show older sessions
        </button>
      )}
    </Page>
  );
}

function SessionTable({ rows }: { rows: Session[] }): ReactNode {
  return (
    <Table
      label="Sessions"
      rows={rows}
      keyOf={({ id }) => id}
      columns={[
        {
          title: "Session",
          className: "main",
          cell: ({ id, title, agent, environment, reason }) => (
            <>
              <Link className="row-link clipped" href={`/sessions/${id}`}>
                {title || "Untitled"}
              </Link>
              <small className="clipped">
                {[agent?.name ?? "Command line", environment?.name, reason].filter(Boolean).join(" · ")}
              </small>
            </>
          ),
        },
        {
          title: "Status",
          cell: (session) => (
            <>
              <StatusBadge status={statusOf(session)} />
              <small className="phone-only">{costOf(session.usage)}</small>
            </>
          ),
        },
        { title: "Cost", className: "number extra", cell: ({ usage }) => costOf(usage) },
        { title: "Started", className: "number extra", cell: (session) => <Ago time={session.created_at} /> },
      ]}
    />
  );
}
