import { Crown, Settings2, User } from "lucide-react";
import { createContext, type ReactNode, use, useMemo } from "react";
import { Link } from "wouter";
import { useAll, useOne } from "../api/queries.ts";
import type { Board, Member, Session, Task } from "../api/shapes.ts";
import { useParameter } from "../ui/address.ts";

const HUES = 8;

/** Who and what a session's ids stand for. It is empty until they have loaded. */
interface Team {
  /** The session's path, in the API and in the console. */
  path: string;
  members: Map<string, Member & { hue: number }>;
  tasks: Map<string, Task>;
}

const TeamContext = createContext<Team | null>(null);

export function TeamProvider({ session, children }: { session: Session; children: ReactNode }): ReactNode {
  const path = `/sessions/${session.id}`;
  const members = useAll<Member>(`${path}/members`).data;
  const tasks = useOne<Board>(`${path}/board`, session.team.mode !== "off").data?.tasks;
  const team = useMemo(
    () => ({
      path,
      members: new Map(members?.map((member, index) => [member.id, { ...member, hue: index % HUES }])),
      tasks: new Map(tasks?.map((task) => [task.id, task])),
    }),
    [path, members, tasks],
  );
  return <TeamContext value={team}>{children}</TeamContext>;
}

export function useTeam(): Team {
  return use(TeamContext) as Team;
}

export function hasEnded({ state }: Member): boolean {
  return state === "finished" || state === "stopped" || state === "failed";
}

/** `id` is a member's, or `user` or `system`. */
export function Avatar({ id }: { id: string }): ReactNode {
  const member = useTeam().members.get(id);
  if (!member)
    return (
      <span className="avatar neutral" aria-hidden>
        {id === "user" ? <User /> : id === "system" && <Settings2 />}
      </span>
    );
  const mark = /\d{1,2}$/.exec(member.name)?.[0] ?? [...member.name][0]?.toUpperCase();
  return (
    <span className={`avatar hue-${member.hue}`} aria-hidden data-mark={member.kind === "root" ? "" : mark}>
      {member.kind === "root" && <Crown />}
    </span>
  );
}

export function Name({ id }: { id: string }): ReactNode {
  return useTeam().members.get(id)?.name ?? { user: "User", system: "Teamloom" }[id] ?? "…";
}

export function Who({ id }: { id: string }): ReactNode {
  return (
    <span className="who">
      <Avatar id={id} />
      <span className="clipped">
        <Name id={id} />
      </span>
    </span>
  );
}

/** Opens a task over whatever tab is showing. */
export function TaskLink({
  id,
  className = "task-label",
  children,
}: {
  id: string;
  className?: string;
  children?: ReactNode;
}): ReactNode {
  const task = useTeam().tasks.get(id);
  const [, withTask] = useParameter("task");
  return (
    task && (
      <Link className={className} href={withTask(id)} title={task.title}>
        {children ?? task.label}
      </Link>
    )
  );
}
