import { clip } from "./clip.ts";
import type { Event, Job, SessionId, SessionSpec } from "./events.ts";
import { LIMITS } from "./limits.ts";
import type { JsonObject } from "./messages.ts";
import type { Role } from "./role.ts";
import { nextSessionId, type Session, type TreeState } from "./state.ts";
import { accept, refuse, type Verdict } from "./verdict.ts";

/** What a new session takes from its role, so that rules need no definitions. */
export type Traits = Pick<SessionSpec, "role" | "isolated" | "crew">;

export function traitsOf(role: Role): Traits {
  return { role: role.name, isolated: role.isolation === "worktree" || undefined, crew: role.crew };
}

export interface JobOrder {
  agent: Traits & { name?: string };
  prompt: string;
  job: Job;
  schema?: JsonObject;
}

interface StartedJob {
  key: string;
  id: SessionId;
  events: Event[];
}

/** Starts a job, unless its key has one that is under way or has finished. `offset` sessions are created before it. */
export function startJob(state: TreeState, parent: Session, order: JobOrder, offset = 0): StartedJob {
  const { agent, prompt, job, schema } = order;
  const { key } = job;
  const earlier = state.jobs.get(key);
  if (earlier && (!earlier.ended || earlier.ended.how === "finished")) return { key, id: earlier.id, events: [] };
  const id = nextSessionId(state, offset);
  const name = agent.name ?? `${agent.role}#${state.sessions.size + offset}`;
  return {
    key,
    id,
    events: [
      { type: "session.created", session: id, parent: parent.id, kind: "job", ...agent, name, job },
      { type: "mail.sent", from: parent.id, to: [id], text: prompt, opening: true, schema },
    ],
  };
}

/** Starts several jobs in one append. Their keys must differ. */
export function startJobs(state: TreeState, parent: Session, orders: JobOrder[]): StartedJob[] {
  let created = 0;
  return orders.map((order) => {
    const started = startJob(state, parent, order, created);
    if (started.events.length) created++;
    return started;
  });
}

export function mayDelegate(state: TreeState, session: Session): boolean {
  return session.depth < state.config.delegation.maxDepth;
}

/** A model hands work to a child. */
export function delegate(state: TreeState, parent: Session, order: JobOrder): Verdict {
  const { maxPerTurn } = state.config.delegation;
  if (!mayDelegate(state, parent)) return refuse("Delegation goes no deeper. Do this yourself.");
  if (state.delegated >= LIMITS.jobs) return refuse(`This run has started its ${LIMITS.jobs} jobs. Do this yourself.`);
  if (maxPerTurn !== undefined && parent.allowance.jobs >= maxPerTurn) {
    return refuse(`You may start ${maxPerTurn} jobs for one request. Do the rest yourself.`);
  }
  const { id, events } = startJob(state, parent, order);
  const verdict = accept(
    "Started. Its report will come to you; end your turn when you have nothing else to do.",
    events,
  );
  return order.job.reportsTo === "call" ? { ...verdict, wait: { for: "job", job: id } } : verdict;
}

/** What an ended job has to say to its parent. */
export function reportOf({ name, ended, lastWords }: Session): string {
  if (ended?.how === "finished") return lastWords;
  const words = lastWords && `\nIts last words: ${clip(lastWords, 2000)}`;
  return `${name} ${ended?.how === "failed" ? "failed" : "was stopped"}${ended?.reason ? `: ${ended.reason}` : "."}${words}`;
}
