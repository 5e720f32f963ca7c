import type { JsonObject } from "../core/messages.ts";
import { setUp } from "../workspace/workspace.fixture.ts";
import type { Tool } from "./tool.ts";
import type { WorkspaceContext } from "./workspace-context.ts";

/** A workspace, and sessions that call tools in it as the runtime does. */
export function setUpTools(...change: Parameters<typeof setUp>) {
  const made = setUp(...change);
  function session(more: Partial<WorkspaceContext> = {}) {
    const versions = new Map<string, string | undefined>();
    const context: WorkspaceContext = {
      workspace: made.workspace,
      confinement: made.confinement,
      signal: new AbortController().signal,
      outputLimit: 10_000,
      takesImages: true,
      seen: (path) => versions.get(path),
      ...more,
    };
    async function call(tool: Tool<WorkspaceContext>, raw: JsonObject, afterAccess = () => {}) {
      const input = await tool.parse(raw);
      const access = await tool.access?.(input, context);
      afterAccess();
      const output = await tool.run(input, context);
      if (output.file) versions.set(output.file.path, output.file.version);
      return { ...output, access };
    }
    return call;
  }
  return { ...made, session, call: session() };
}
