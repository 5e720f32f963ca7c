import { clip } from "./clip.ts";
import type { Event } from "./events.ts";
import { startJob } from "./jobs.ts";
import { sameName } from "./role.ts";
import { claimOf, nextSessionId, type Session, type Task, type TreeState, taskOf } from "./state.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";

const SHARED_ANSWER_CHARS = 8000;

/** What a `Team` does with no call of its leader: `tasks` seats its members, and `collaborate` asks them all. */
export function musterCrews(state: TreeState): Event[] {
  for (const leader of state.live) {
    const { crew } = leader;
    if (crew?.mode === "tasks" && !state.boards.get(leader.id)?.members.length) {
      return crew.members.map((member, index) => {
        const session = nextSessionId(state, index);
        return { type: "session.created", session, parent: leader.id, kind: "named", ...member };
      });
    }
    if (crew?.mode !== "collaborate") continue;
    for (const { seq, prompt } of unreadRequests(state, leader)) {
      for (const agent of crew.members) {
        const key = `${leader.id} ${seq} ${agent.name}`;
        const job = { key, description: agent.name, reportsTo: "inbox", member: true } as const;
        if (!state.jobs.has(key)) return startJob(state, leader, { agent, prompt, job }).events;
      }
    }
  }
  return [];
}

function unreadRequests(state: TreeState, leader: Session): { seq: number; prompt: string }[] {
  return leader.inbox.flatMap((item) => {
    if (item.kind === "assignment") return { seq: item.seq, prompt: wordsOf(taskOf(state, item.task)) };
    return item.kind === "mail" && (item.opening || item.from === "user") ? { seq: item.seq, prompt: item.text } : [];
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
    .map(({ name, lastWords }) => `${name}:\n${clip(lastWords, SHARED_ANSWER_CHARS)}`);
  return answers.length ? `\n\nWhat other members have answered so far:\n\n${answers.join("\n\n")}` : "";
}

function wordsOf({ title, body }: Task): string {
  return `${title}\n\n${body}`;
}
