import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { withQuery } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import type { Deliverable, Task } from "../api/shapes.ts";
import { TaskLink, useTeam, Who } from "../session/team.tsx";
import { useParameter } from "../ui/address.ts";
import { Dialog } from "../ui/dialog.tsx";
import { capitalised } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { StatusBadge } from "../ui/status.tsx";
import { Ago } from "../ui/time.tsx";
import { Remark } from "./posts.tsx";

/** The task that the address names, by id or by label. */
export function TaskDrawer(): ReactNode {
  const [, navigate] = useLocation();
  const [name, withTask] = useParameter("task");
  const { tasks } = useTeam();
  const task = name && (tasks.get(name) ?? [...tasks.values()].find(({ label }) => label === name));
  if (!task) return null;
  return (
    <Dialog
      drawer
      title={
        <>
          <span className="task-label">{task.label}</span> {task.title}
        </>
      }
      onClose={() => navigate(withTask(null))}
    >
      <div className="stack">
        <Facts task={task} />
        {task.outcome && (
          <section className="card padded stack tight">
            <h3 className="with-icon">
              {task.status === "done" ? "Result summary" : "Earlier result"}
              <span className={`badge ${task.outcome.confidence === "low" ? "attention" : "neutral"}`}>
                {capitalised(task.outcome.confidence)} confidence
              </span>
            </h3>
            <Markdown text={task.outcome.summary} />
          </section>
        )}
        <section className="stack tight">
          <h3>Body</h3>
          <Markdown text={task.body} />
        </section>
        <OutputPaths task={task} />
        {task.notes.length > 0 && (
          <section className="stack tight">
            <h3>Notes</h3>
            <ul className="remarks card">
              {task.notes.map((note, index) => (
                <Remark key={index} {...note} />
              ))}
            </ul>
          </section>
        )}
      </div>
    </Dialog>
  );
}

function Facts({ task }: { task: Task }): ReactNode {
  const { path } = useTeam();
  const owner = task.owner_session_id;
  const facts: Record<string, ReactNode> = {
    Status: <StatusBadge status={task.status} />,
    Kind: capitalised(task.kind),
    Owner: owner && (
      <Link href={`${path}/transcript?member=${owner}`}>
        <Who id={owner} />
      </Link>
    ),
    For: task.assignee_session_id ? <Who id={task.assignee_session_id} /> : task.agent,
    After: task.blocked_on?.length ? task.blocked_on.map((id) => <TaskLink key={id} id={id} />) : null,
    Check: task.check && <code>{task.check}</code>,
    Updated: <Ago time={task.updated_at} />,
  };
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function OutputPaths({ task }: { task: Task }): ReactNode {
  const { path } = useTeam();
  const files = useAll<Deliverable>(`${path}/deliverables`).data;
  const outputs = [...new Set([...(task.artifacts ?? []), ...(task.outcome?.artifacts ?? [])])];
  if (!outputs.length) return null;
  return (
    <section className="stack tight">
      <h3>Output paths</h3>
      <ul className="mono">
        {outputs.map((output) => {
          const file = files?.find((file) => file.path === output.replace(/^(\/workspace|\.)\//, ""));
          return (
            <li key={output}>
              {file ? (
                <Link className="link" href={withQuery(`${path}/deliverables`, { file: file.path })}>
                  {output}
                </Link>
              ) : (
                output
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
