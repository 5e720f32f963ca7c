import type { Location } from "../workspace/paths.ts";
import { type Search, search } from "../workspace/search.ts";
import type { ToolOutput } from "./tool.ts";
import type { WorkspaceContext } from "./workspace-context.ts";

const MAX_RESULTS = 500;
const MORE = "[There is more. Narrow the pattern or the path.]";

/** What `glob` and `grep` answer: one result a line, as many as fit. */
export async function searchResults(
  start: Location,
  query: Pick<Search, "pattern" | "glob">,
  { workspace, confinement, outputLimit, signal }: WorkspaceContext,
): Promise<ToolOutput> {
  const results: string[] = [];
  let room = outputLimit - MORE.length;
  const hits = search({ ...query, start, hidden: confinement.hidden, stateHome: workspace.stateHome, signal });
  for await (const { path, line } of hits) {
    const result = line ? `${workspace.nameOf(path)}:${line}` : workspace.nameOf(path);
    room -= result.length + 1;
    if (room < 0 || results.length === MAX_RESULTS) return { text: [...results, MORE].join("\n") };
    results.push(result);
  }
  return {
    text: results.join("\n") || "No matches. Ignored files are skipped unless path names them or their folder.",
  };
}
