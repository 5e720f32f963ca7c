import { z } from "zod";
import { traitsOf } from "../../core/jobs.ts";
import { LIMITS } from "../../core/limits.ts";
import { postTasks, type TaskDraft } from "../../core/posting.ts";
import { Refusal } from "../../core/refusal.ts";
import { defineTool } from "../tool.ts";
import { roleNamed } from "./roles.ts";
import { boardFor, labels, optional, paths, type Rule, someProse, type TeamContext } from "./team-context.ts";

export const taskInput = z.object({
  title: z.string().trim().min(1).max(LIMITS.titleChars),
  description: someProse.describe("All that its owner needs: goal, paths, constraints, how to verify"),
  kind: optional(z.enum(["task", "explore", "review"])),
  blocked_on: optional(labels).describe("Labels of tasks that must be done first. For a review: its subjects"),
  artifacts: optional(paths).describe(
    "Files or folders that it writes. Others are kept out of them meanwhile, and they must exist when it is done",
  ),
  check: optional(z.string()).describe("Shell command that must pass before it counts as done"),
  assignee: optional(z.string()).describe("A teammate that you spawned"),
  agent: optional(z.string()).describe("A role, instead of a copy of you. Usually omitted, whatever the kind"),
  require_plan_approval: z.boolean().optional().describe("It changes nothing until its plan is approved"),
});

export async function draftOf(
  input: z.output<typeof taskInput>,
  { roles, leaseOf }: Pick<TeamContext, "roles" | "leaseOf">,
): Promise<TaskDraft> {
  const role = input.agent === undefined ? undefined : roleNamed(roles, input.agent);
  const artifacts = input.artifacts ?? [];
  return {
    kind: input.kind ?? "task",
    title: input.title,
    body: input.description,
    blockedOn: input.blocked_on ?? [],
    artifacts,
    lease: await leaseOf(artifacts),
    check: input.check,
    assignee: input.assignee,
    agent: role?.name,
    isolated: role && traitsOf(role).isolated,
    needsPlan: input.require_plan_approval || undefined,
  };
}

export const createTask = defineTool({
  name: "create_task",
  description:
    "Post a task. A teammate starts on it as soon as it can. Tasks are labelled T1, T2, … in call order, so one reply can post a whole graph.",
  effect: "records",
  input: taskInput,
  access: ({ agent }, { roles }: TeamContext) => (agent ? [{ kind: "agent", name: roleNamed(roles, agent).name }] : []),
  async run(input, context: TeamContext): Promise<Rule> {
    const { state, session } = context;
    // The labels that the model has counted on are off by one from here on.
    const shifted = session.calls.some(({ call, result }) => call.name === "create_task" && result?.isError);
    if (shifted && input.blocked_on?.length) {
      throw new Refusal(
        "Not posted: an earlier task in this reply was refused, so check your labels and post this again.",
      );
    }
    const draft = await draftOf(input, context);
    const objection = await context.objectionTo(draft);
    if (objection) throw new Refusal(`Not posted: ${objection}`);
    return () => postTasks(state, boardFor(context), session.id, [draft]);
  },
});
