import { isIdle } from "./activity.ts";
import type { Event } from "./events.ts";
import { LIMITS } from "./limits.ts";
import { sameName } from "./role.ts";
import type { Board, Session, TreeState } from "./state.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";
import { wouldCloseCycle } from "./waits.ts";

/** A board's member by name, `@name` or id. Its leader also answers to `leader`, `lead` and `team-lead`. */
export function findMember(board: Board, reference: string): Session | undefined {
  const name = reference.trim().replace(/^@/, "");
  const member = [board.leader, ...board.members].findLast((one) => one.id === name || sameName(one.name, name));
  return member ?? (/^(team[ _-]?)?lead(er)?$/i.test(name) ? board.leader : undefined);
}

export function noSuchMember(board: Board, name: string): string {
  const names = [board.leader, ...board.members].filter(({ ended }) => !ended).map((member) => member.name);
  return `Nobody here is called "${name}". The members are: ${names.join(", ")}.`;
}

export interface Letter {
  to: string;
  text: string;
  waitForReply?: boolean;
}

export function sendMail(state: TreeState, board: Board, sender: Session, { to, text, waitForReply }: Letter): Verdict {
  const everyone = [board.leader, ...board.members].filter(({ ended }) => !ended);
  const broadcast = to.trim() === "*";
  const named = broadcast ? undefined : findMember(board, to);
  if (!broadcast && !named) return refuse(noSuchMember(board, to));
  if (named === sender) return refuse("That is you.");
  if (named?.ended) return refuse(`Not sent: ${named.name} has ${named.ended.how}.`);
  // An idle copy has nothing to apply a broadcast to, and starts its next task afresh.
  const listening = everyone.filter((member) => member !== sender && !(member.kind === "copy" && isIdle(member)));
  const recipients = named ? [named] : listening;
  if (!recipients.length) return refuse("Nobody else is here to read it. Post a notice for those who join later.");

  if (board.chatter >= LIMITS.chatterPerMember * everyone.length) {
    return refuse("Not sent: the team has talked at length without progress. Finish your work with what you know.");
  }
  const toTeammates = sender !== board.leader && named !== board.leader;
  if (toTeammates && sender.allowance.messages >= LIMITS.messagesPerAssignment) {
    return refuse(
      `Not sent: you have used this assignment's ${LIMITS.messagesPerAssignment} messages to teammates. Add a note to a task, or write to the leader.`,
    );
  }

  const events: Event[] = [{ type: "mail.sent", from: sender.id, to: recipients.map(({ id }) => id), text }];
  const sent = `Sent to ${recipients.map(({ name }) => name).join(", ")}.`;
  if (!waitForReply) return accept(sent, events);
  if (!named) return accept(`${sent} A broadcast does not wait; replies come to you as they are sent.`, events);
  if (wouldCloseCycle(state, sender, named))
    return accept(`${sent} It is waiting on you, so you cannot wait on it.`, events);
  return { ...accept(sent, events), wait: { for: "reply", from: named.id } };
}
