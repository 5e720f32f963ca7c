import { z } from "zod";
import { addPost, findTask } from "../../core/posting.ts";
import type { Verdict } from "../../core/verdict.ts";
import { defineTool } from "../tool.ts";
import { boardFor, labels, optional, type Rule, someProse, type TeamContext } from "./team-context.ts";

export const post = defineTool({
  name: "post",
  description:
    "Post a notice (a fact that every member must know), a recommendation (your pick and why), or, as leader, the decision (task_ids: the winners).",
  effect: "records",
  input: z.object({
    kind: z.enum(["notice", "recommendation", "decision"]),
    text: someProse,
    task_ids: optional(labels),
  }),
  async run({ kind, text, task_ids: tasks = [] }, context: TeamContext): Promise<Rule> {
    const { state, session } = context;
    const board = boardFor(context);
    const rule = (): Verdict => addPost(state, board, session.id, { kind, text, tasks });
    if (kind !== "decision" || !rule().ok) return rule;

    const conflict = await context.mergeWinners(tasks.flatMap((reference) => findTask(board, reference) ?? []));
    const answered = session.calls.length === 1 && session.lastWords.trim() !== "";
    if (conflict) return conflict;
    return () => {
      const verdict = rule();
      if (!tasks.length && board.tasks.some(({ status, unmerged }) => status === "done" && unmerged)) {
        const advice = "It names no winner, so nothing was merged. To adopt one, decide again with task_ids.";
        return { ...verdict, text: `${verdict.text} ${advice}` };
      }
      return { ...verdict, endsTurn: verdict.ok && answered };
    };
  },
});
