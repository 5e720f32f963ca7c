import { MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import type { Task } from "../api/shapes.ts";
import { TaskLink, useTeam, Who } from "../session/team.tsx";
import { capitalised } from "../ui/format.ts";
import { STATUSES, StatusIcon } from "../ui/status.tsx";
import { useMore } from "../ui/use-more.tsx";

const ORDER = ["open", "claimed", "blocked", "done", "dropped"] as const;

export function Columns({ tasks }: { tasks: Task[] }): ReactNode {
  // Columns keep their widths while cards move between them. Afterwards, the empty ones give up their room.
  const settled = tasks.every(({ status }) => status === "done" || status === "dropped");
  return (
    <div className={settled ? "board settled" : "board"}>
      {ORDER.map((status) => (
        <Column key={status} status={status} tasks={tasks.filter((task) => task.status === status)} />
      ))}
    </div>
  );
}

function Column({ status, tasks }: { status: Task["status"]; tasks: Task[] }): ReactNode {
  const [shown, more] = useMore(tasks, 25);
  if (status === "dropped" && !tasks.length) return null;
  return (
    <section className="column" aria-label={STATUSES[status].label}>
      <h2 className="with-icon">
        <StatusIcon status={status} />
        {STATUSES[status].label}
        <small>{tasks.length}</small>
      </h2>
      {tasks.length > 0 && (
        <ul>
          {shown.map((task) => (
            <Card key={task.id} task={task} />
          ))}
        </ul>
      )}
      {more}
    </section>
  );
}

function Card({ task }: { task: Task }): ReactNode {
  const { tasks } = useTeam();
  const awaited = (task.blocked_on ?? [])
    .flatMap((id) => tasks.get(id) ?? [])
    .filter(({ status }) => status !== "done");
  const details: Partial<Record<Task["status"], string>> = {
    open: awaited.length ? `Waits for ${awaited.map(({ label }) => label).join(", ")}` : undefined,
    blocked: task.notes.at(-1)?.text,
    done: task.outcome?.summary,
  };
  const detail = details[task.status];
  return (
    <li>
      <TaskLink id={task.id} className="task card">
        <b>{task.title}</b>
        {detail && <small className="detail">{detail.slice(0, 300)}</small>}
        <span className="task-foot">
          <span className="task-label">{task.label}</span>
          {task.kind !== "task" && <span>{capitalised(task.kind)}</span>}
          {task.notes.length > 0 && (
            <span className="with-icon">
              <MessageSquare aria-label="Notes" role="img" />
              {task.notes.length}
            </span>
          )}
          {task.owner_session_id && <Who id={task.owner_session_id} />}
        </span>
      </TaskLink>
    </li>
  );
}
