import { isIdle, roundIsOn } from "./activity.ts";
import type { Author, SessionSpec } from "./events.ts";
import { LIMITS } from "./limits.ts";
import { findMember, noSuchMember } from "./mail.ts";
import { sameName } from "./role.ts";
import { type Board, nextSessionId, type TreeState } from "./state.ts";
import { blockUnstarted, stopEvents } from "./stopping.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";

const NAME = /^[\p{L}\p{N}][\p{L}\p{N} _.'-]{0,39}$/u;
const RESERVED = /^(user|system|teamloom|self-\d+)$/i;

export type Recruit = Omit<SessionSpec, "parent" | "kind" | "job"> & { prompt: string };

export function spawnTeammate(state: TreeState, board: Board, { prompt, ...spec }: Recruit): Verdict {
  const name = spec.name.trim();
  if (!NAME.test(name) || RESERVED.test(name)) {
    return refuse(`"${name}" cannot be a name. Use up to 40 letters, digits and dashes, such as "api-designer".`);
  }
  const namesake = findMember(board, name);
  if (namesake && sameName(namesake.name, name)) {
    return refuse(
      `The name ${name} is taken. ${namesake.ended ? "Choose another." : "Message it, or choose another."}`,
    );
  }
  if (board.members.filter(({ kind, ended }) => kind === "named" && !ended).length >= LIMITS.namedTeammates) {
    return refuse(`A team has at most ${LIMITS.namedTeammates} named teammates. Shut one down, or post a task.`);
  }
  const [session, parent] = [nextSessionId(state), board.leader.id];
  return accept(`${name} has joined.`, [
    { type: "session.created", session, parent, kind: "named", ...spec, name },
    { type: "mail.sent", from: parent, to: [session], text: prompt, opening: true },
  ]);
}

/** Stops one teammate and reopens its task, or, with `*`, stops all and leaves their tasks blocked. */
export function shutDown(state: TreeState, board: Board, name: string, by: Author): Verdict {
  if (name.trim() === "*") return shutDownAll(state, board, by);
  const member = findMember(board, name);
  if (!member) return refuse(noSuchMember(board, name));
  if (member === board.leader) return refuse("The leader is no teammate. To end the run, cancel it.");
  if (member.ended) return accept(`${member.name} has already ${member.ended.how}.`);
  const reopened = member.task ? " Its task is open again." : "";
  return accept(`${member.name} has stopped.${reopened}`, stopEvents(state, member, by, "reopen"));
}

function shutDownAll(state: TreeState, board: Board, by: Author): Verdict {
  const members = board.members.filter(({ ended }) => !ended);
  const events = [...members.flatMap((member) => stopEvents(state, member, by, "block")), ...blockUnstarted(board, by)];
  const blocked = board.tasks.filter(({ status }) => status === "open" || status === "claimed").length;
  return accept(
    `Stopped ${members.length} teammates.${blocked ? ` ${blocked} unfinished tasks are blocked.` : ""}`,
    events,
  );
}

/** Dissolves a team that has nothing under way. Tasks, posts and transcripts stay, and the names are free again. */
export function cleanUp(state: TreeState, board: Board, by: Author): Verdict {
  const members = board.members.filter(({ ended }) => !ended);
  if (roundIsOn(state, board)) {
    const busy = members.filter((member) => !isIdle(member)).map(({ name }) => name);
    const who = busy.length
      ? `${busy.join(", ")} still ${busy.length > 1 ? "have" : "has"} work`
      : "tasks are about to start";
    return refuse(`Not cleaned up: ${who}. Wait for the team, or stop it first.`);
  }
  const events = members.flatMap((member) => stopEvents(state, member, "system", "block"));
  return accept("The team is cleaned up. Its history stays.", [
    ...events,
    { type: "board.cleaned", board: board.leader.id, by },
  ]);
}
