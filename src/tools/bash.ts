import { z } from "zod";
import { defineTool, type ToolOutput } from "./tool.ts";
import type { WorkspaceContext } from "./workspace-context.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 3_600_000;
/** Room for the lines that say how the command ended. */
const FOOTER = 250;

const NO_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|Could not resolve|failure in name resolution|Network is unreachable|dns error/i;
const READ_ONLY = /Read-only file system|EROFS/i;

export const bash = defineTool({
  name: "bash",
  description:
    "Run a shell command in the workspace. Each call is a fresh shell with no input. Background processes and /tmp may not outlast it, so start a server and use it in one call.",
  effect: "changes",
  input: z.object({
    command: z.string().min(1),
    timeout: z
      .number()
      .min(100, "is in milliseconds, and at least 100")
      .optional()
      .describe(`Milliseconds, default ${DEFAULT_TIMEOUT_MS}`),
    network: z.boolean().optional().describe("Ask for network access, as to install packages"),
    unsandboxed: z.boolean().optional().describe("Ask to leave the sandbox, as a last resort"),
  }),
  access: ({ command, network = false, unsandboxed = false }) => [{ kind: "shell", command, network, unsandboxed }],
  async run({ command, timeout, network, unsandboxed }, context: WorkspaceContext): Promise<ToolOutput> {
    const { workspace, confinement, signal, outputLimit } = context;
    const timeoutMs = Math.min(timeout ?? DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
    const { exitCode, timedOut, output } = await workspace.run(command, {
      confinement,
      signal,
      timeoutMs,
      network,
      unsandboxed,
      outputLimit: Math.max(FOOTER, outputLimit - FOOTER),
    });
    const lines = [output.trimEnd()];
    if (timedOut) lines.push(`[Killed after ${timeoutMs} ms. timeout can be up to ${MAX_TIMEOUT_MS}.]`);
    else if (exitCode !== 0) lines.push(`[Exit code ${exitCode}]`);
    if (exitCode !== 0 && workspace.sandboxed && !unsandboxed) {
      if (!network && NO_NETWORK.test(output))
        lines.push("[The sandbox has no network. Ask for it with network: true.]");
      if (READ_ONLY.test(output)) {
        lines.push(
          confinement.readOnly
            ? "[The workspace is read-only for you now. Only /tmp can be written.]"
            : "[The sandbox keeps .git, settings, denied paths and all outside the workspace read-only.]",
        );
      }
    }
    return { text: lines.filter(Boolean).join("\n") || "[No output]", isError: exitCode !== 0 };
  },
});
