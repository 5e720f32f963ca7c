import { z } from "zod";
import { reviewPlan as review } from "../../core/plans.ts";
import { defineTool } from "../tool.ts";
import { boardFor, optional, prose, type Rule, type TeamContext } from "./team-context.ts";

export const reviewPlan = defineTool({
  name: "review_plan",
  description: "Approve a teammate's plan, or reject it with feedback. Judge it by the user's criteria.",
  effect: "records",
  input: z.object({ name: z.string(), approve: z.boolean(), feedback: optional(prose) }),
  run({ name, approve, feedback }, context: TeamContext): Rule {
    return () => review(boardFor(context), name, { approved: approve, feedback });
  },
});
