import type { ReactNode } from "react";
import type { Member, Session } from "../api/shapes.ts";
import { Doing, Roster } from "../session/roster.tsx";
import { hasEnded, useTeam } from "../session/team.tsx";
import { command } from "../session/use-command.ts";
import { useRole } from "../shell/me.ts";
import { useParameter } from "../ui/address.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Tabs } from "../ui/page.tsx";
import { toast } from "../ui/toasts.tsx";
import { Composer } from "./composer.tsx";
import { Feed } from "./feed.tsx";

export function TranscriptTab({ session }: { session: Session }): ReactNode {
  const { path, members } = useTeam();
  const id = useParameter("member")[0] ?? session.id;
  const [filter, withFilter] = useParameter("filter");
  const team = filter === "team";
  const member = members.get(id);
  // An Admin may steer whatever can be steered.
  const needsProgram = useRole("admin") && !session.can_steer;
  return (
    <div className="split transcript">
      <nav className="picker" aria-label="Members">
        <Roster current={team ? null : id} />
      </nav>
      <section className="card framed" aria-label="Transcript">
        <div className="pane-head">
          <h2 className="clipped">{team ? "Board and mail" : member?.name}</h2>
          {member && !team && (
            <span className="extra clipped">
              <Doing member={member} />
            </span>
          )}
          <div className="actions">
            {member && !team && session.can_steer && <MemberActions member={member} />}
            {session.team.mode !== "off" && (
              <Tabs
                label="Filter"
                look="segments"
                current={filter}
                hrefOf={withFilter}
                choices={[
                  [null, "Conversation"],
                  ["team", "Team"],
                ]}
              />
            )}
          </div>
        </div>
        <Feed key={team ? "team" : `of ${id}`} path={path} member={team ? null : id} />
        {session.can_steer && member && <Composer key={id} member={member} />}
        {needsProgram && <p className="composer hint">Only the program that started this session can go on with it.</p>}
      </section>
    </div>
  );
}

function MemberActions({ member }: { member: Member }): ReactNode {
  const path = `${useTeam().path}/members/${member.id}`;
  const interrupt = (): Promise<void> => command(`${path}/interrupt`).catch((error: Error) => toast(error.message));
  return (
    <>
      {member.state === "running" && (
        <button
          type="button"
          className="button quiet"
          title="Cut this step short. It goes on with your next message."
          onClick={interrupt}
        >
          Interrupt
        </button>
      )}
      {member.kind !== "root" && !hasEnded(member) && (
        <DialogButton
          label="Stop"
          className="quiet"
          title={`Stop ${member.name}?`}
          action="Stop member"
          danger
          onSubmit={() => command(`${path}/stop`)}
        >
          <p>It leaves the team. A task that it holds is opened for someone else.</p>
        </DialogButton>
      )}
    </>
  );
}
