import { isCalledFor, waitsOf } from "./activity.ts";
import { clip } from "./clip.ts";
import type { Event } from "./events.ts";
import { type JobOrder, reportOf, startJob, startJobs } from "./jobs.ts";
import { type Crew, sameName } from "./role.ts";
import {
  boardLedBy,
  claimOf,
  nextSessionId,
  type Session,
  sessionOf,
  type Task,
  type TreeState,
  taskOf,
} from "./state.ts";
import { blockEvents, giveUpEvents } from "./stopping.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";

const SHARED_ANSWERS = 25;
const SHARED_ANSWER_CHARS = 8000;

/** What a `Team` does with no call of its leader. */
export function musterCrews(state: TreeState): Event[] {
  for (const leader of state.live) {
    const events = leader.crew ? MOVES[leader.crew.mode](state, leader, leader.crew) : [];
    if (events.length) return events;
  }
  return [];
}

const MOVES: Record<Crew["mode"], (state: TreeState, leader: Session, crew: Crew) => Event[]> = {
  coordinate: () => [],
  route: passOnFailure,
  collaborate: askAll,
  tasks: (state, leader, crew) => [...seatMembers(state, leader, crew), ...stopSurplusRound(state, leader, crew)],
};

/** The routed member's answer is the team's, and so is its failure. */
function passOnFailure(state: TreeState, leader: Session): Event[] {
  const [wait] = waitsOf(leader);
  const member = wait?.for === "job" && wait.relay ? sessionOf(state, wait.job) : undefined;
  return member?.ended && member.ended.how !== "finished" ? giveUpNow(state, leader, reportOf(member)) : [];
}

/** Puts each request in a collaborating leader's inbox to all its members, once. */
export function askAll(state: TreeState, leader: Session): Event[] {
  if (leader.crew?.mode !== "collaborate") return [];
  const { members } = leader.crew;
  const orders = unreadRequests(state, leader).flatMap(({ seq, prompt }) =>
    members.map((agent): JobOrder => {
      const key = `${leader.id} ${seq} ${agent.name}`;
      return { agent, prompt, job: { key, description: agent.name, reportsTo: "inbox", member: true } };
    }),
  );
  const due = orders.filter(({ job }) => !state.jobs.has(job.key));
  return startJobs(state, leader, due).flatMap(({ events }) => events);
}

/** Each request finds the whole team, even if an earlier one cost it a member. The successor takes over its tasks. */
function seatMembers(state: TreeState, leader: Session, { members }: Crew): Event[] {
  if (leader.turn !== "none" || leader.parked || !isCalledFor(state, leader)) return [];
  const board = boardLedBy(state, leader.id);
  const seated = board.members.filter(({ ended }) => !ended);
  return members
    .filter(({ name }) => seated.every((member) => member.name !== name))
    .flatMap((member, index): Event[] => {
      const session = nextSessionId(state, index);
      const inherited = board.tasks.filter(
        ({ assignee }) => assignee && sessionOf(state, assignee).name === member.name,
      );
      return [
        { type: "session.created", session, parent: leader.id, kind: "named", ...member },
        ...inherited.map(({ id }): Event => ({ type: "task.assigned", task: id, assignee: session })),
      ];
    });
}

/** A task that is posted past the last round is refused. One that is reopened is stopped here, before it starts. */
function stopSurplusRound(state: TreeState, leader: Session, { maxIterations }: Crew): Event[] {
  const board = boardLedBy(state, leader.id);
  const open = board.rounds > maxIterations ? board.tasks.filter(({ status }) => status === "open") : [];
  if (!open.length) return [];
  const reason = `The team has had its ${maxIterations} rounds.`;
  const blocked = open.flatMap((task) =>
    blockEvents(task, "system", `${reason} Give your answer, and say what is left.`),
  );
  if (board.exhausted) return [...blocked, ...giveUpNow(state, leader, reason)];
  return [...blocked, { type: "board.exhausted", board: leader.id }];
}

function giveUpNow(state: TreeState, leader: Session, reason: string): Event[] {
  return [{ type: "turn.interrupted", session: leader.id, reason }, ...giveUpEvents(state, leader, reason)];
}

function unreadRequests(state: TreeState, leader: Session): { seq: number; prompt: string }[] {
  return leader.inbox.flatMap((item) => {
    if (item.kind === "assignment") return { seq: item.seq, prompt: wordsOf(taskOf(state, item.task)) };
    return item.kind === "mail" ? { seq: item.seq, prompt: item.text } : [];
  });
}

export interface Handover {
  member: string;
  /** Absent in `route`, where the member gets the leader's own input and its answer is the team's. */
  task?: string;
  key: string;
}

export function handToMember(state: TreeState, leader: Session, { member, task, key }: Handover): Verdict {
  const { crew } = leader;
  if (!crew) return refuse("You lead no members.");
  const agent = crew.members.find(({ name }) => sameName(name, member));
  if (!agent)
    return refuse(`No member is called "${member}". Choose from: ${crew.members.map(({ name }) => name).join(", ")}.`);
  const relay = task === undefined;
  if (relay && leader.calls.some(({ wait, endsTurn }) => wait || endsTurn))
    return refuse("Only one member gets the request.");

  const claim = claimOf(state, leader);
  const request = claim ? wordsOf(claim) : (leader.brief.at(-1) ?? "");
  const prompt = relay ? request : task + (crew.shareMemberInteractions ? earlierAnswers(state, leader) : "");
  const job = { key, description: agent.name, reportsTo: "call", member: true } as const;
  const { id, events } = startJob(state, leader, { agent, prompt, job, schema: relay ? leader.schema : undefined });
  return { ...accept("", events), wait: { for: "job", job: id, relay } };
}

function earlierAnswers(state: TreeState, leader: Session): string {
  const answers = [...state.jobs.values()]
    .filter(({ parent, ended }) => parent === leader.id && ended?.how === "finished")
    .slice(-SHARED_ANSWERS)
    .map(({ name, lastWords }) => `${name}:\n${clip(lastWords, SHARED_ANSWER_CHARS)}`);
  return answers.length ? `\n\nWhat other members have answered so far:\n\n${answers.join("\n\n")}` : "";
}

function wordsOf({ title, body }: Task): string {
  return `${title}\n\n${body}`;
}
