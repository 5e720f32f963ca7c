import { clip } from "../core/clip.ts";
import type { Event } from "../core/events.ts";
import { type JobOrder, mayDelegate, startJobs, traitsOf } from "../core/jobs.ts";
import { LIMITS } from "../core/limits.ts";
import type { Role } from "../core/role.ts";
import { rootOf, type Session, type TreeState } from "../core/state.ts";
import { findRole } from "../definitions/roles.ts";
import { decide } from "../permissions/decide.ts";
import { homesOf } from "./homes.ts";
import { mentionsIn } from "./mentions.ts";
import type { SessionOptions } from "./options.ts";
import type { Setup } from "./setup.ts";

const EARLIER_CHARS = 8000;

/**
 * The jobs that a message starts by itself: one for each role that it names with `@`, or else the plan that
 * `planningMode` asks for. The leader gets the message together with their reports.
 */
export function forerunners(state: TreeState, text: string, setup: Setup, options: SessionOptions): Event[] {
  const root = rootOf(state);
  if (root.crew) return [];
  const order = (role: Role, description: string, prompt: string): JobOrder => ({
    agent: traitsOf(role),
    prompt,
    job: { key: `${state.seq} ${role.name}`, description, reportsTo: "inbox", ahead: true },
  });
  const orders = mentioned(state, text, setup, options).map((role) => order(role, "the user's message", text));
  const planner = findRole(setup.definitions.roles, "plan");
  if (!orders.length && planner && options.planningMode === "enabled") {
    orders.push(order(planner, "a plan for you to follow", planRequest(root, text)));
  }
  return startJobs(state, root, orders).flatMap(({ events }) => events);
}

/** A mention is held to the rules that the leader's own `delegate` call would be. */
function mentioned(state: TreeState, text: string, { config, definitions }: Setup, { env }: SessionOptions): Role[] {
  const leader = findRole(definitions.roles, config.agent);
  if (!text.includes("@") || !leader || !mayDelegate({ ...state, config }, rootOf(state))) return [];
  const caller = { role: leader, root: config.cwd, ...homesOf(env), readable: [], sandboxed: false };
  const names = mentionsIn(text);
  return definitions.roles
    .filter(({ name, hidden }) => !hidden && names.has(name.toLowerCase()))
    .filter(({ name }) => decide({ kind: "agent", name }, config.policy, caller).verdict === "allow")
    .slice(0, config.delegation.maxPerTurn ?? LIMITS.jobs);
}

function planRequest({ brief, lastWords }: Session, text: string): string {
  const earlier = brief.length
    ? `The user asked earlier:\n${clip(brief.join("\n\n"), EARLIER_CHARS)}\n\nThe last answer was:\n${clip(lastWords, EARLIER_CHARS)}\n\n`
    : "";
  return `${earlier}Plan how to carry out this request, and do not carry it out:\n\n${text}`;
}
