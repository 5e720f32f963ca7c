import { z } from "zod";
import { sendMail } from "../../core/mail.ts";
import { defineTool } from "../tool.ts";
import { boardFor, type Rule, someProse, type TeamContext } from "./team-context.ts";

export const sendMessage = defineTool({
  name: "send_message",
  description:
    'Write to a member by name, or to all with "*". It costs each reader a model call, so never just acknowledge, or repeat what your summary will say.',
  effect: "records",
  input: z.object({ to: z.string(), message: someProse, wait_for_reply: z.boolean().optional() }),
  run({ to, message, wait_for_reply }, context: TeamContext): Rule {
    const letter = { to, text: message, waitForReply: wait_for_reply };
    return () => sendMail(context.state, boardFor(context), context.session, letter);
  },
});
