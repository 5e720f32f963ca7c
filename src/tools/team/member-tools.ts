import { z } from "zod";
import { handToMember } from "../../core/crew.ts";
import { defineTool } from "../tool.ts";
import { type Rule, someProse, type TeamContext } from "./team-context.ts";

export const delegateToMember = defineTool({
  name: "delegate_to_member",
  description:
    "Give a member a task and get its answer. It sees only the task. Several calls in one reply run together.",
  effect: "records",
  input: z.object({ member_name: z.string(), task: someProse }),
  run({ member_name, task }, { state, session, callKey }: TeamContext): Rule {
    return () => handToMember(state, session, { member: member_name, task, key: callKey });
  },
});

export const routeToMember = defineTool({
  name: "route_to_member",
  description: "Pass the request, as it is, to the one member who fits best. That member's answer is the team's.",
  effect: "records",
  input: z.object({ member_name: z.string() }),
  run({ member_name }, { state, session, callKey }: TeamContext): Rule {
    return () => handToMember(state, session, { member: member_name, key: callKey });
  },
});
