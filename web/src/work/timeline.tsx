import { ChartGantt } from "lucide-react";
import type { ReactNode } from "react";
import type { Session, Task } from "../api/shapes.ts";
import { TaskLink, useTeam, Who } from "../session/team.tsx";
import { durationOf } from "../ui/format.ts";
import { Empty } from "../ui/states.tsx";
import { STATUSES, StatusIcon } from "../ui/status.tsx";
import { useNow } from "../ui/time.tsx";

const STEPS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const MOST_TICKS = 8;

/** A lane for each teammate, with a bar for each time that it held a task. */
export function Timeline({ session, tasks }: { session: Session; tasks: Task[] }): ReactNode {
  const { members } = useTeam();
  const clock = useNow(1000);
  const now = Math.max(Date.parse(session.updated_at), session.status === "running" ? clock : 0);
  const bars = tasks.flatMap((task) =>
    task.claims.map((claim, index) => {
      const from = Date.parse(claim.from);
      // An earlier claim did not end as the task now stands.
      const status = index === task.claims.length - 1 ? task.status : "open";
      return {
        task,
        status,
        member: claim.session_id,
        from,
        to: claim.to ? Date.parse(claim.to) : Math.max(now, from),
      };
    }),
  );
  if (!bars.length)
    return (
      <Empty icon={ChartGantt} title="Nobody has started yet">
        A lane appears for each teammate that claims a task.
      </Empty>
    );

  const start = Math.min(...bars.map(({ from }) => from));
  const span = Math.max(100, ...bars.map(({ to }) => to - start)) * 1.03;
  const percent = (ms: number): string => `${(100 * ms) / span}%`;
  const lanes = [...members.keys()].filter((id) => bars.some(({ member }) => member === id));
  return (
    <section className="timeline card" aria-label="Timeline">
      <div className="lanes">
        <div className="ticks" aria-hidden>
          {ticksOf(span).map((ms) => (
            <span key={ms} style={{ left: percent(ms) }}>
              {durationOf(ms)}
            </span>
          ))}
        </div>
        {lanes.map((id) => (
          <div key={id} className="lane">
            <Who id={id} />
            <ul>
              {bars
                .filter(({ member }) => member === id)
                .map(({ task, status, from, to }) => (
                  <li key={`${task.id} ${from}`} style={{ left: percent(from - start), width: percent(to - from) }}>
                    <TaskLink id={task.id} className={`bar ${STATUSES[status].tone}`}>
                      <StatusIcon status={status} />
                      <b>{task.label}</b>
                      <span className="clipped">{task.title}</span>
                      <span className="unseen">
                        {STATUSES[status].label}, {durationOf(to - from)}
                      </span>
                    </TaskLink>
                  </li>
                ))}
            </ul>
          </div>
        ))}
      </div>
    </section>
  );
}

function ticksOf(span: number): number[] {
  const least = span / 1000 / MOST_TICKS;
  const step = 1000 * (STEPS_S.find((seconds) => seconds >= least) ?? Math.ceil(least / 3600) * 3600);
  return Array.from({ length: Math.ceil((span * 0.95) / step) }, (_, index) => index * step);
}
