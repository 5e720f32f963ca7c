import type { Access, Caller } from "./access.ts";
import { type Effect, matchesPath } from "./path-pattern.ts";
import { nameKey, READ_TOOLS, type Rule, SHELL_RIGHTS, WRITE_TOOLS } from "./rule.ts";
import type { FileAccess } from "./shell-files.ts";
import { matchesWildcard, textWildcard } from "./wildcard.ts";

/** How a list of rules is read. */
export interface Reading {
  effect: Effect;
  /** In a role's `tools` and `disallowedTools`, bare `Read` and `Edit` name one tool each. */
  toolList?: boolean;
}

const TOOL_OF_KIND = { shell: "bash", fetch: "web_fetch", search: "web_search", agent: "delegate", skill: "skill" };

export function toolOf(access: Access): string {
  return "tool" in access ? access.tool : TOOL_OF_KIND[access.kind];
}

/** Whether the rule speaks of a tool at all, whatever stands in its parentheses. */
export function isAbout(rule: Rule, tool: string, { effect, toolList }: Reading): boolean {
  if (rule.name === "*") return !SHELL_RIGHTS.includes(tool);
  if (/^mcp__/i.test(rule.name))
    return namesMcpTool(rule.name.toLowerCase().replace(/[^\w*-]/g, "_"), tool.toLowerCase(), effect);
  if (rule.tools.includes(tool) || nameKey(rule.name) === nameKey(tool)) return true;
  const family = [READ_TOOLS, WRITE_TOOLS].find((tools) => tools.includes(tool));
  const headsFamily = rule.tools.includes(family === READ_TOOLS ? "read" : "edit");
  if (!family) return false;
  if (rule.specifier === undefined) return headsFamily && !toolList;
  return headsFamily || (effect === "restrict" && rule.tools.some((named) => family.includes(named)));
}

function namesMcpTool(name: string, tool: string, effect: Effect): boolean {
  const mayBeServer = effect === "restrict" || name.split("__").length === 2;
  return [name, ...(mayBeServer ? [`${name}__*`] : [])].some((text) => matchesWildcard(textWildcard(text), tool));
}

/** Whether a rule matches one path of a file access. What a shell command reads falls under `Read(path)` rules. */
export function matchesFile(rule: Rule, { tool }: FileAccess, path: string, reading: Reading, caller: Caller): boolean {
  if (rule.specifier === undefined) return tool !== "bash" && isAbout(rule, tool, reading);
  if (rule.paths.length === 0 || !isAbout(rule, tool === "bash" ? "read" : tool, reading)) return false;
  return rule.paths.some((pattern) => matchesPath(pattern, path, reading.effect, caller));
}

/** Whether a rule matches a call that is neither a file's nor the shell's. */
export function matchesCall(rule: Rule, access: Access, reading: Reading): boolean {
  if (!isAbout(rule, toolOf(access), reading)) return false;
  if (rule.specifier === undefined) return true;
  const subjects = subjectsOf(access, reading.effect);
  if (!subjects) return reading.effect === "restrict";
  return subjects.some((subject) => rule.patterns.some((pattern) => matchesWildcard(pattern, subject)));
}

function subjectsOf(access: Access, effect: Effect): string[] | undefined {
  if (access.kind === "fetch") {
    const labels = hostOf(access.url).split(".");
    // Denying a domain denies its subdomains.
    return effect === "grant" ? [labels.join(".")] : labels.map((_, at) => labels.slice(at).join("."));
  }
  if (access.kind !== "agent" && access.kind !== "skill") return undefined;
  const name = access.name.trim().toLowerCase();
  return access.kind === "agent" && /^general(-purpose)?$/.test(name) ? ["general", "general-purpose"] : [name];
}

/** Empty if the URL names no host that could exist. */
export function hostOf(url: string): string {
  const host = URL.canParse(url) ? new URL(url).hostname.toLowerCase() : "";
  return host.length > 254 ? "" : host.replace(/\.$/, "");
}
