import { z } from "zod";
import { searchResults } from "./search-results.ts";
import { defineTool, type ToolOutput } from "./tool.ts";
import { judgedLocation, pathAccess, type WorkspaceContext } from "./workspace-context.ts";

export const grep = defineTool({
  name: "grep",
  description: "Find lines that match a regular expression, as path:line:text. Start it with (?i) to ignore case.",
  effect: "reads",
  input: z.object({
    pattern: z.string().min(1).max(10_000),
    path: z.string().optional().describe("File or folder"),
    glob: z.string().max(1_000).optional().describe("Only these files, such as *.ts"),
  }),
  access: (input, context: WorkspaceContext) =>
    pathAccess({ kind: "read", tool: "grep" }, input, input.path ?? ".", context),
  async run(input, context): Promise<ToolOutput> {
    const start = await judgedLocation(input, input.path ?? ".", context);
    return searchResults(start, { pattern: input.pattern, glob: input.glob }, context);
  },
});
