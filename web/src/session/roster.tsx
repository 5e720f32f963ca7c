import type { ReactNode } from "react";
import { Link } from "wouter";
import { useOne } from "../api/queries.ts";
import type { Member, UsageReport } from "../api/shapes.ts";
import { capitalised, costOf } from "../ui/format.ts";
import { useMore } from "../ui/use-more.tsx";
import { Avatar, hasEnded, useTeam } from "./team.tsx";

/** Each member with what it is doing and what it has cost, as links to their transcripts. */
export function Roster({ current }: { current?: string | null }): ReactNode {
  const { path, members } = useTeam();
  const usage = useOne<UsageReport>(`${path}/usage`).data?.sessions;
  const endedLast = [...members.values()].toSorted(
    (a, b) => Number(a.kind !== "root" && hasEnded(a)) - Number(b.kind !== "root" && hasEnded(b)),
  );
  const [shown, more] = useMore(endedLast, 30);
  return (
    <>
      {shown.map((member) => {
        const spent = usage?.find((row) => row.session_id === member.id);
        return (
          <Link
            key={member.id}
            className="member"
            href={`${path}/transcript?member=${member.id}`}
            aria-current={member.id === current ? "true" : undefined}
          >
            <Avatar id={member.id} />
            <b className="clipped">{member.name}</b>
            <small className="spent">{Boolean(spent?.known_cost_usd) && spent && costOf(spent)}</small>
            <Doing member={member} />
          </Link>
        );
      })}
      {more}
    </>
  );
}

export function Doing({ member }: { member: Member }): ReactNode {
  const { state, reason = "" } = member;
  const task = useTeam().tasks.get(member.task_id ?? "");
  const asks = state === "waiting" && /^for (approval|the user)/.test(reason);
  const tone = asks ? "attention" : state === "running" ? "active" : state === "failed" ? "bad" : "neutral";
  const verb = state === "running" ? "Working" : capitalised(state);
  const text =
    state === "waiting"
      ? `${verb} ${reason.replace(/^(for approval).*/s, "$1")}`
      : task
        ? `${verb} on ${task.label}`
        : verb;
  return (
    <small className={`doing clipped ${tone}`} title={reason || task?.title}>
      {text}
    </small>
  );
}
