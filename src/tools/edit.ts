import { z } from "zod";
import { Refusal } from "../core/refusal.ts";
import { changeFile, versionOf } from "../workspace/files.ts";
import { replaceText } from "./replace-text.ts";
import { defineTool, type ToolOutput } from "./tool.ts";
import { judgedLocation, pathAccess, type WorkspaceContext } from "./workspace-context.ts";

export const edit = defineTool({
  name: "edit",
  description:
    "Replace text in a file. old_string must match exactly (without read's line numbers), and only once unless replace_all.",
  effect: "changes",
  input: z.object({
    file_path: z.string(),
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  }),
  access: (input, context: WorkspaceContext) =>
    pathAccess({ kind: "write", tool: "edit" }, input, input.file_path, context),
  async run(input, context): Promise<ToolOutput> {
    const location = await judgedLocation(input, input.file_path, context);
    const name = context.workspace.nameOf(location.path);
    let known = false;
    let count = 0;
    const version = await changeFile(location, (current) => {
      if (!current) throw new Refusal(`${name} does not exist. Use write to create it.`);
      known = versionOf(current) === context.seen(location.realPath);
      const replaced = replaceText(current, input.old_string, input.new_string, input.replace_all ?? false);
      count = replaced.count;
      return replaced.content;
    });
    return {
      text: count === 1 ? `Edited ${name}.` : `Edited ${name} in ${count} places.`,
      file: { path: location.realPath, version: known ? version : undefined, wrote: true },
    };
  },
});
