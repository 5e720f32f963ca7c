import { z } from "zod";
import { describeBoard, describeTask } from "../../core/descriptions.ts";
import { findTask, noSuchTask } from "../../core/posting.ts";
import { Refusal } from "../../core/refusal.ts";
import { defineTool, type ToolOutput } from "../tool.ts";
import { boardFor, label, optional, type TeamContext } from "./team-context.ts";

export const listTasks = defineTool({
  name: "list_tasks",
  description: "Show the board and who is doing what, or one task in full. Never poll with it: news comes to you.",
  effect: "reads",
  input: z.object({ task_id: optional(label) }),
  run({ task_id }, context: TeamContext): ToolOutput {
    const board = boardFor(context);
    if (task_id === undefined) return { text: describeBoard(context.state, board) };
    const task = findTask(board, task_id);
    if (!task) throw new Refusal(noSuchTask(board, task_id));
    return { text: describeTask(context.state, task) };
  },
});
