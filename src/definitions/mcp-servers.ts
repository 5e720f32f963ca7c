import type { McpServer } from "./definitions.ts";
import type { Source } from "./origin.ts";
import type { WrittenServer } from "./settings-schema.ts";

/** The server that a file describes, unless it is turned off or needs trust that the file lacks. */
export function admitServer(
  name: string,
  written: WrittenServer,
  { path, origin }: Source,
  shared: boolean,
): McpServer | undefined {
  const { type, command = "", args = [], env = {}, url = "", headers = {}, timeoutSeconds, disabled } = written;
  if (disabled) return undefined;
  const common = { shared, ...(timeoutSeconds && { timeoutSeconds }) };
  const server: McpServer = (type ? type === "stdio" : command)
    ? { ...common, type: "stdio", command, args, env }
    : { ...common, type: type === "sse" ? "sse" : "http", url, headers };
  const what =
    server.type === "stdio"
      ? `starts the MCP server "${name}": ${[command, ...args].map(quoted).join(" ")}${listed("variables", env)}`
      : `connects to the MCP server "${name}" at ${url}${listed("headers", headers)}`;
  return origin.permits(path, what, server) ? server : undefined;
}

/** Variables or headers, for the user to judge. A secret is left out, but a reference to one of theirs is shown. */
export function listed(kind: string, values: Record<string, string> = {}): string {
  const shown = Object.entries(values).map(([name, value]) => {
    const secret = /key|token|secret|auth|password|cookie/i.test(name) && !value.includes("${");
    return `${name}=${secret ? "…" : quoted(value)}`;
  });
  return shown.length > 0 ? `, with the ${kind} ${shown.join(" ")}` : "";
}

function quoted(word: string): string {
  return /^[^\s"']+$/.test(word) ? word : JSON.stringify(word);
}
