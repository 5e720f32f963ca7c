import { createHash } from "node:crypto";

const NAME_LIMIT = 64;

/** The name that rules and hooks know a tool by, as Claude Code spells it. */
export function fullNameOf(server: string, tool: string): string {
  return `mcp__${server}__${tool}`.replace(/[^\w-]/g, "_");
}

/** Names a set of tools for models: by the full name, unless that is too long for providers or is shared. */
export function offeredNames(tools: [server: string, tool: string][]): (server: string, tool: string) => string {
  const uses = new Map<string, number>();
  for (const name of tools.map((tool) => fullNameOf(...tool))) uses.set(name, (uses.get(name) ?? 0) + 1);
  return (server, tool) => {
    const name = fullNameOf(server, tool);
    if (name.length <= NAME_LIMIT && uses.get(name) === 1) return name;
    const mark = createHash("sha256").update(`${server}\0${tool}`).digest("hex").slice(0, 8);
    return `${name.slice(0, NAME_LIMIT - mark.length - 1)}_${mark}`;
  };
}
