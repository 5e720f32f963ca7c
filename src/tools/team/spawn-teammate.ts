import { z } from "zod";
import { traitsOf } from "../../core/jobs.ts";
import { Refusal } from "../../core/refusal.ts";
import { spawnTeammate as spawn } from "../../core/roster.ts";
import { narrowerMode, parseMode } from "../../permissions/rule.ts";
import { defineTool } from "../tool.ts";
import { roleNamed } from "./roles.ts";
import { boardFor, optional, type Rule, someProse, type TeamContext } from "./team-context.ts";

export const spawnTeammate = defineTool({
  name: "spawn_teammate",
  description:
    "Start a named teammate that keeps its conversation, for a standing viewpoint or a debate. It starts on the prompt at once, and its closing words come to you.",
  effect: "records",
  input: z.object({
    name: z.string(),
    prompt: someProse.describe("Its part, the context it needs, and whom to talk to"),
    agent: optional(z.string()).describe("A role"),
    model: optional(z.string()).describe("Only if the user names one"),
    permission_mode: optional(z.string()).describe("plan (read-only), ask or default"),
    require_plan_approval: z.boolean().optional(),
  }),
  access: ({ agent }, { roles }: TeamContext) => (agent ? [{ kind: "agent", name: roleNamed(roles, agent).name }] : []),
  async run(input, context: TeamContext): Promise<Rule> {
    const { state, session, roles } = context;
    const mode = input.permission_mode === undefined ? undefined : parseMode(input.permission_mode);
    if (input.permission_mode && !mode) throw new Refusal("permission_mode is one of plan, ask and default.");
    const widest = state.config.policy.mode;
    if (mode && narrowerMode(mode, widest) !== mode) {
      throw new Refusal(
        `This run's mode is ${widest}, and no teammate can have a wider one. Leave permission_mode out.`,
      );
    }
    const recruit = {
      ...(input.agent === undefined ? { role: session.role } : traitsOf(roleNamed(roles, input.agent))),
      name: input.name,
      prompt: input.prompt,
      model: input.model === undefined ? undefined : await context.usableModel(input.model),
      // Plan mode would outlast the approval that is meant to end it.
      mode: mode === "plan" && input.require_plan_approval ? undefined : mode,
      needsPlan: input.require_plan_approval || undefined,
    };
    return () => spawn(state, boardFor(context), recruit);
  },
});
