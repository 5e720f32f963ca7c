import { randomUUID } from "node:crypto";
import { z } from "zod";
import { oneLine } from "../core/clip.ts";
import type { Event, Job } from "../core/events.ts";
import { type JobOrder, reportOf, startJobs, traitsOf } from "../core/jobs.ts";
import { LIMITS } from "../core/limits.ts";
import type { JsonObject } from "../core/messages.ts";
import { rootOf, type Session, sessionOf, type TreeState } from "../core/state.ts";
import { stopEvents } from "../core/stopping.ts";
import { accept } from "../core/verdict.ts";
import { findRole } from "../definitions/roles.ts";
import type { Run } from "../runtime/run.ts";
import { noSuchRole } from "./cast.ts";
import { count, displayName } from "./checked.ts";
import type { AgentStepSpec, StepOutcome } from "./delegation.ts";
import { FOR_ONE_CALL, startWork, watch } from "./host-work.ts";
import type { Launcher } from "./launcher.ts";

export const MAX_LANES = 1000;

export const taskOptions = z.strictObject({
  agent: z.string(),
  description: z.string().optional(),
  prompt: z.string().max(LIMITS.briefChars).regex(/\S/, "must not be empty"),
  maxSteps: count.optional(),
});

export const stepSpec = taskOptions.extend({ taskId: displayName.optional(), outputSchema: z.unknown().optional() });

/** A job that the program wants done. */
export interface Lane {
  taskId: string;
  agent: string;
  name?: string;
  prompt: string;
  schema?: JsonObject;
  job: Job;
}

export function laneOf(launcher: Launcher, spec: AgentStepSpec, place: number, job: Partial<Job> = {}): Lane {
  const { taskId, agent, prompt, description = oneLine(prompt.slice(0, 1000), 60), maxSteps, outputSchema } = spec;
  return {
    taskId: taskId ?? String(place + 1),
    agent,
    name: taskId,
    prompt,
    schema: outputSchema && launcher.register(outputSchema),
    job: {
      key: `${FOR_ONE_CALL}${randomUUID()}`,
      description: oneLine(description, LIMITS.titleChars),
      reportsTo: "host",
      maxTurns: maxSteps,
      ...job,
    },
  };
}

/** Lanes at work. One that could not start has the reason in place of a child. */
export interface Started {
  run: Run;
  lanes: { lane: Lane; child: Session | string }[];
}

export async function startLanes(launcher: Launcher, lanes: Lane[], signal?: AbortSignal): Promise<Started> {
  const refusals = new Map<Lane, string>();
  const ids = new Map<string, string>();
  const run = await startWork(launcher, {
    title: lanes.map(({ job }) => job.description).join("; "),
    signal,
    open(state, _live, { definitions: { roles } }) {
      const orders = lanes.flatMap((lane): JobOrder[] => {
        const role = findRole(roles, lane.agent);
        if (role) return [{ ...lane, agent: { ...traitsOf(role), name: lane.name } }];
        refusals.set(lane, noSuchRole(roles, lane.agent));
        return [];
      });
      const started = startJobs(state, rootOf(state), orders);
      for (const { key, id } of started) ids.set(key, id);
      return accept(
        "",
        started.flatMap(({ events }) => events),
      );
    },
  });
  const childOf = (lane: Lane): Session | string =>
    refusals.get(lane) ?? sessionOf(run.tree.state, ids.get(lane.job.key) ?? "");
  return { run, lanes: lanes.map((lane) => ({ lane, child: childOf(lane) })) };
}

/** How many calls await each child. Two calls of one workflow share their children. */
const awaitedBy = new WeakMap<Session, number>();

/** Each lane's outcome, once all have ended, the run has stopped, or `signal` has cancelled them. */
export async function outcomesOf<Structured>(
  launcher: Launcher,
  { run, lanes }: Started,
  signal?: AbortSignal,
): Promise<StepOutcome<Structured>[]> {
  const { state } = run.tree;
  const children = lanes.flatMap(({ child }) => (typeof child === "string" ? [] : child));
  const tally = (change: number): void => {
    for (const child of children) awaitedBy.set(child, (awaitedBy.get(child) ?? 0) + change);
  };
  const cancel = (): Event[] =>
    children
      .filter((child) => !child.ended && awaitedBy.get(child) === 1)
      .flatMap((child) => stopEvents(state, child, "user", "reopen"));
  const isOver = (): boolean => children.every(({ ended }) => ended);
  tally(1);
  await watch(launcher, run, { topic: "session.ended", isOver, signal, cancel }).finally(() => tally(-1));

  return Promise.all(
    lanes.map(({ lane, child }) => {
      if (typeof child === "string") return failure(lane, child);
      if (child.ended?.how === "finished") return success<Structured>(launcher, lane, child.id, child.lastWords);
      return { ...failure(lane, child.ended ? reportOf(child) : whyUnfinished(state)), sessionId: child.id };
    }),
  );
}

export async function success<Structured>(
  launcher: Launcher,
  { taskId, agent, schema }: Lane,
  sessionId: string,
  output: string,
): Promise<StepOutcome<Structured>> {
  return {
    taskId,
    sessionId,
    agent,
    output,
    success: true,
    ...(await launcher.structured<Structured>(output, schema)),
  };
}

export function failure({ taskId, agent }: Pick<Lane, "taskId" | "agent">, output: string): StepOutcome<never> {
  return { taskId, sessionId: null, agent, output, success: false };
}

function whyUnfinished({ status, reason }: TreeState): string {
  return status === "running" ? "The call was cancelled." : `The run is ${status}: ${reason}`;
}
