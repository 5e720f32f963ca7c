import { z } from "zod";
import { mustPlan } from "../../core/activity.ts";
import { submitPlan as submit } from "../../core/plans.ts";
import { defineTool } from "../tool.ts";
import { type Rule, someProse, type TeamContext } from "./team-context.ts";

export interface PlanContext extends TeamContext {
  askUser(plan: string): Rule;
}

export const submitPlan = defineTool({
  name: "submit_plan",
  description: "Only when told that you need approval: submit your plan and wait for the verdict.",
  effect: "records",
  input: z.object({ plan: someProse }),
  run({ plan }, { state, session, askUser }: PlanContext): Rule {
    if (state.config.planApproval === "user" && mustPlan(state, session)) return askUser(plan);
    return () => submit(state, session, plan);
  },
});
