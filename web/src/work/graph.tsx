import { type ReactNode, useMemo } from "react";
import type { Task } from "../api/shapes.ts";
import { TaskLink, Who } from "../session/team.tsx";
import { STATUSES, StatusIcon } from "../ui/status.tsx";
import { layOut, NODE } from "./graph-layout.ts";

/** Each task to the right of those that it waits for. */
export function Graph({ tasks }: { tasks: Task[] }): ReactNode {
  // A change of status must not lay the graph out again.
  const shape = JSON.stringify(tasks.map((task) => [task.id, task.blocked_on ?? []]));
  const { size, places, edges } = useMemo(() => layOut(new Map(JSON.parse(shape))), [shape]);
  const done = new Set(tasks.flatMap((task) => (task.status === "done" ? task.id : [])));
  return (
    <section className="graph card" aria-label="Graph">
      <div style={size}>
        <svg {...size} aria-hidden="true">
          <marker id="arrow" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" orient="auto">
            <path d="M0 0 6 3 0 6z" />
          </marker>
          {edges.map(({ from, to, path }) => (
            <path
              key={from + to}
              d={path}
              className={done.has(from) ? "edge" : "edge awaited"}
              markerEnd="url(#arrow)"
            />
          ))}
        </svg>
        <ul>
          {tasks.map((task) => (
            <li key={task.id} style={{ ...NODE, ...places.get(task.id) }}>
              <TaskLink id={task.id} className="task card">
                <b className="clipped">{task.title}</b>
                <span className="task-foot">
                  <span className="task-label">{task.label}</span>
                  <span className="with-icon">
                    <StatusIcon status={task.status} />
                    {STATUSES[task.status].label}
                  </span>
                  {task.owner_session_id && <Who id={task.owner_session_id} />}
                </span>
              </TaskLink>
            </li>
          ))}
        </ul>
      </div>
    </section>
  );
}
