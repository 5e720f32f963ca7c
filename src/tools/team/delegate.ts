import { z } from "zod";
import { oneLine } from "../../core/clip.ts";
import { delegate as startChild, traitsOf } from "../../core/jobs.ts";
import { LIMITS } from "../../core/limits.ts";
import { defineTool } from "../tool.ts";
import { roleNamed } from "./roles.ts";
import { type Rule, someProse, type TeamContext } from "./team-context.ts";

export const delegate = defineTool({
  name: "delegate",
  description:
    "Hand one piece of work to a role and get its report. It sees only your prompt, and costs a whole agent, so do small things yourself. Several calls in one reply run together; with background, you go on meanwhile.",
  effect: "records",
  input: z.object({
    agent: z.string(),
    description: z.string().optional().describe("A few words"),
    prompt: someProse,
    background: z.boolean().optional(),
  }),
  access: ({ agent }, { roles }: TeamContext) => [{ kind: "agent", name: roleNamed(roles, agent).name }],
  run({ agent, description, prompt, background }, { state, session, roles, callKey }: TeamContext): Rule {
    const reportsTo = background ? "inbox" : "call";
    const job = { key: callKey, description: oneLine(description ?? prompt, LIMITS.titleChars), reportsTo } as const;
    return () => startChild(state, session, { agent: traitsOf(roleNamed(roles, agent)), prompt, job });
  },
});
