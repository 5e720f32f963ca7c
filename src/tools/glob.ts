import { isAbsolute, join } from "node:path";
import { z } from "zod";
import { searchResults } from "./search-results.ts";
import { defineTool, type ToolOutput } from "./tool.ts";
import { judgedLocation, pathAccess, type WorkspaceContext } from "./workspace-context.ts";

const input = z.object({ pattern: z.string().min(1).max(1_000), path: z.string().optional().describe("Folder") });

export const glob = defineTool({
  name: "glob",
  description: "List files that match a glob, such as src/**/*.ts. One without a slash matches names at any depth.",
  effect: "reads",
  input,
  access: (input, context: WorkspaceContext) =>
    pathAccess({ kind: "read", tool: "glob" }, input, split(input).folder, context),
  async run(input, context): Promise<ToolOutput> {
    const { folder, rest } = split(input);
    const start = await judgedLocation(input, folder, context);
    if (!(await context.workspace.exists(folder))) return { text: `No matches: ${folder} does not exist.` };
    return searchResults(start, { glob: rest }, context);
  },
});

/** The plain folders that a pattern starts with, such as `../lib/`, decide where the search is, and so its access. */
function split({ pattern, path }: z.infer<typeof input>): { folder: string; rest: string } {
  const plain = /^[^*?[{!\\]*\//.exec(pattern)?.[0];
  if (!plain) return { folder: path || ".", rest: pattern };
  const folder = isAbsolute(plain) || plain.startsWith("~/") ? plain : join(path || ".", plain);
  return { folder, rest: `./${pattern.slice(plain.length) || "**"}` };
}
