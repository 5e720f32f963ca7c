import { z } from "zod";
import { Refusal } from "../core/refusal.ts";
import { changeFile, versionOf } from "../workspace/files.ts";
import { defineTool, type ToolOutput } from "./tool.ts";
import { judgedLocation, pathAccess, type WorkspaceContext } from "./workspace-context.ts";

export const write = defineTool({
  name: "write",
  description: "Create a file, with its folders, or overwrite one that you have read. To change part of one, use edit.",
  effect: "changes",
  input: z.object({ file_path: z.string(), content: z.string() }),
  access: (input, context: WorkspaceContext) =>
    pathAccess({ kind: "write", tool: "write" }, input, input.file_path, context),
  async run(input, context): Promise<ToolOutput> {
    const location = await judgedLocation(input, input.file_path, context);
    const name = context.workspace.nameOf(location.path);
    if (input.file_path.endsWith("/")) throw new Refusal(`${name}/ names a folder. Give the path of a file.`);
    const content = Buffer.from(input.content);
    const seen = context.seen(location.realPath);
    const version = await changeFile(location, (current) => {
      if (!current || versionOf(current) === seen) return content;
      throw new Refusal(
        seen
          ? `${name} has changed since you read it. Read it again, or use edit.`
          : `${name} exists and you have not read it as it is now. Read it first, or use edit.`,
      );
    });
    return {
      text: `Wrote ${name} (${content.length} bytes).`,
      file: { path: location.realPath, version, wrote: true },
    };
  },
});
