import { Columns3 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useOne } from "../api/queries.ts";
import type { Board, Session } from "../api/shapes.ts";
import { Roster } from "../session/roster.tsx";
import { useTeam } from "../session/team.tsx";
import { useParameter } from "../ui/address.ts";
import { Scroller } from "../ui/code.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Tabs } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Columns } from "./columns.tsx";
import { Graph } from "./graph.tsx";
import { Decision, Posts } from "./posts.tsx";
import { Timeline } from "./timeline.tsx";

export function WorkTab({ session }: { session: Session }): ReactNode {
  const { path } = useTeam();
  const board = useOne<Board>(`${path}/board`);
  return (
    <Loaded query={board}>
      {({ tasks, posts }) => (
        <>
          <nav className="roster" aria-label="Members">
            <Roster />
          </nav>
          <div className="results">
            {session.status === "completed" && session.output && (
              <section className="card padded stack tight" aria-label="Answer">
                <h2>Answer</h2>
                <Scroller className="answer">
                  <Markdown text={session.output} />
                </Scroller>
              </section>
            )}
            <Decision posts={posts} />
          </div>
          {tasks.length ? (
            <Views session={session} tasks={tasks} />
          ) : (
            <Empty
              icon={Columns3}
              title="No tasks on the board"
              action={
                <Link className="button" href={`${path}/transcript`}>
                  Read the transcript
                </Link>
              }
            >
              {session.team.mode === "auto"
                ? "The agent works alone until it posts a task."
                : "Tasks appear as the leader posts them."}
            </Empty>
          )}
          <Posts posts={posts} />
        </>
      )}
    </Loaded>
  );
}

function Views({ session, tasks }: { session: Session; tasks: Board["tasks"] }): ReactNode {
  const [view, withView] = useParameter("view");
  const wanted = tasks.filter(({ status }) => status !== "dropped").length;
  const done = tasks.filter(({ status }) => status === "done").length;
  return (
    <>
      <div className="toolbar">
        <Tabs
          label="View"
          look="segments"
          current={view}
          hrefOf={withView}
          choices={[
            [null, "Board"],
            ["timeline", "Timeline"],
            ["graph", "Graph"],
          ]}
        />
        <small>
          {done} of {wanted} done
        </small>
        <progress className="good extra" value={done} max={wanted || 1} aria-label="Tasks done" />
      </div>
      {view === "timeline" ? (
        <Timeline session={session} tasks={tasks} />
      ) : view === "graph" ? (
        <Graph tasks={tasks} />
      ) : (
        <Columns tasks={tasks} />
      )}
    </>
  );
}
