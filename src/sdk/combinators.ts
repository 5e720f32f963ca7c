import { randomUUID } from "node:crypto";
import { z } from "zod";
import { derivedId } from "../core/state.ts";
import { UsageError } from "../core/usage-error.ts";
import type { SessionView } from "../core/views.ts";
import { callOptions, checked, count } from "./checked.ts";
import type {
  AgentStepSpec,
  BudgetedOutcomes,
  CallOptions,
  StepOutcome,
  TaskOptions,
  ToolResult,
} from "./delegation.ts";
import {
  type Lane,
  laneOf,
  MAX_LANES,
  outcomesOf,
  type Started,
  startLanes,
  stepSpec,
  success,
  taskOptions,
} from "./lanes.ts";
import type { Launcher } from "./launcher.ts";

const stepSpecs = z.array(stepSpec).max(MAX_LANES);

export async function task(
  launcher: Launcher,
  wanted: TaskOptions & { background?: boolean },
  options: CallOptions,
): Promise<ToolResult> {
  const { background, ...spec } = checked("task", taskOptions.extend({ background: z.boolean().optional() }), wanted);
  if (!background) return tasks(launcher, [spec], options);

  const { signal } = checked("option", callOptions, options);
  const started = await startLanes(launcher, [laneOf(launcher, spec, 0, { key: randomUUID() })], signal);
  const child = started.lanes[0]?.child ?? "";
  if (typeof child === "string") return { name: "task", output: child, exitCode: 1, taskIds: [] };
  // Nobody awaits its outcome, but the signal can still cancel it.
  if (signal) outcomesOf(launcher, started, signal).catch(() => {});
  return { name: "task", output: `${child.name} has started.`, exitCode: 0, taskIds: [child.id] };
}

export async function tasks(launcher: Launcher, wanted: TaskOptions[], options: CallOptions): Promise<ToolResult> {
  const specs = checked("tasks", z.array(taskOptions).min(1).max(MAX_LANES), wanted);
  const { signal } = checked("option", callOptions, options);
  const lanes = specs.map((spec, place) => laneOf(launcher, spec, place));
  const outcomes = await outcomesOf(launcher, await startLanes(launcher, lanes, signal), signal);
  const sections = outcomes.map(({ agent, output, success }, place) => {
    const heading = `## ${lanes[place]?.job.description} (${agent}${success ? "" : ", failed"})`;
    return outcomes.length > 1 ? `${heading}\n\n${output}` : output;
  });
  return {
    name: "task",
    output: sections.join("\n\n"),
    exitCode: outcomes.every(({ success }) => success) ? 0 : 1,
    taskIds: outcomes.flatMap(({ sessionId }) => sessionId ?? []),
  };
}

export async function parallel<Structured>(
  launcher: Launcher,
  specs: AgentStepSpec<Structured>[],
  options: number | (CallOptions & { budgetTokens?: number }),
): Promise<StepOutcome<Structured>[] | BudgetedOutcomes<Structured>> {
  checked("lanes", stepSpecs, specs);
  const given = typeof options === "number" ? { budgetTokens: options } : options;
  const { signal, budgetTokens } = checked("option", callOptions.extend({ budgetTokens: count.optional() }), given);
  const cap = budgetTokens === undefined ? undefined : { key: randomUUID(), tokens: budgetTokens };
  const lanes = specs.map((spec, place) => laneOf(launcher, spec, place, { cap }));
  const started = lanes.length ? await startLanes(launcher, lanes, signal) : undefined;
  const outcomes = started ? await outcomesOf<Structured>(launcher, started, signal) : [];
  if (!cap) return outcomes;
  const consumedTokens = started?.run.tree.state.caps.get(cap.key) ?? 0;
  return { outcomes, budget: { consumedTokens, limitTokens: cap.tokens } };
}

/** A lane's key follows from its workflow, its folder and its spec, so the journals are the only checkpoint. */
export async function parallelResumable<Structured>(
  launcher: Launcher,
  specs: AgentStepSpec<Structured>[],
  workflowId: string,
  options: CallOptions,
): Promise<StepOutcome<Structured>[]> {
  checked("lanes", stepSpecs, specs);
  checked("workflowId", z.string().min(1), workflowId);
  const { signal } = checked("option", callOptions, options);
  const { lanes, earlier, started } = await launcher.approach(startWorkflow(launcher, specs, workflowId, signal));
  const fresh = started ? await outcomesOf<Structured>(launcher, started, signal) : [];
  return Promise.all(
    lanes.flatMap((lane): (StepOutcome<Structured> | Promise<StepOutcome<Structured>>)[] => {
      const view = earlier.get(lane.job.key);
      return view ? [success(launcher, lane, view.session_id, view.job?.output ?? "")] : fresh.splice(0, 1);
    }),
  );
}

async function startWorkflow(
  launcher: Launcher,
  specs: AgentStepSpec[],
  workflowId: string,
  signal: AbortSignal | undefined,
): Promise<{ lanes: Lane[]; earlier: Map<string | undefined, SessionView>; started?: Started }> {
  const { config } = await launcher.prepare();
  const workflow = derivedId("workflow", workflowId, config.cwd ?? "");
  const lanes = specs.map((spec, place) => keyed(laneOf(launcher, spec, place), workflow));
  const twin = lanes.find((lane, place) => lanes.findIndex(({ job }) => job.key === lane.job.key) < place);
  if (twin) throw new UsageError(`Lane ${twin.taskId} is the same as an earlier one. Give each its own taskId.`);

  const finished = await (await launcher.runtime()).store.catalogue.finishedJobs(workflow);
  const earlier = new Map(finished.map((view) => [view.job?.key, view]));
  const due = lanes.filter(({ job }) => !earlier.has(job.key));
  return { lanes, earlier, started: due.length ? await startLanes(launcher, due, signal) : undefined };
}

function keyed(lane: Lane, workflow: string): Lane {
  const { name, agent, prompt, schema, job } = lane;
  const spec = JSON.stringify([name, agent, job.description, prompt, job.maxTurns, schema]);
  return { ...lane, job: { ...job, key: `${workflow}-${derivedId(spec)}` } };
}
