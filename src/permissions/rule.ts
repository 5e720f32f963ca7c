import { domainToASCII } from "node:url";
import { oneLine } from "../core/clip.ts";
import type { PermissionMode } from "../core/config.ts";
import { type PathPattern, parsePathPatterns } from "./path-pattern.ts";
import { textWildcard, type Wildcard } from "./wildcard.ts";

/** A rule such as `Read`, `Bash(npm test:*)` or `mcp__charts__*`. */
export interface Rule {
  text: string;
  /** The name as it was written. MCP tools and the host program's match by it. */
  name: string;
  /** Our tools that the name stands for. */
  tools: string[];
  /** What stood in parentheses. Absent: the rule is about every use of the tool. */
  specifier?: string;
  /** The specifier as commands, hosts, or names of agents or skills. */
  patterns: Wildcard<string>[];
  /** The specifier of a file tool. */
  paths: PathPattern[];
}

const MAX_RULE_LENGTH = 65_536;
const MAX_PATH_RULE_LENGTH = 8192;

export const READ_TOOLS = ["read", "grep", "glob"];
export const WRITE_TOOLS = ["write", "edit"];

/** The two things that a shell command can ask for. They have rules, but are not tools. */
export const SHELL_RIGHTS = ["network", "unsandboxed"];

const TOOLS =
  `read write edit bash glob grep web_fetch web_search skill delegate create_task update_task list_tasks post
  send_message spawn_teammate shutdown_teammate submit_plan review_plan delegate_to_member route_to_member`.split(
    /\s+/,
  );

const TOOLS_BY_NAME = new Map<string, string[]>([
  ...TOOLS.map((tool): [string, string[]] => [nameKey(tool), [tool]]),
  ...Object.entries({
    multiedit: ["edit"],
    notebookedit: ["edit"],
    notebookread: ["read"],
    ls: ["glob"],
    search: ["grep", "glob"],
    task: ["delegate"],
    agent: ["delegate"],
    taskcreate: ["create_task"],
    taskupdate: ["update_task"],
    tasklist: ["list_tasks"],
    taskget: ["list_tasks"],
  }),
]);

const INERT_NAMES = new Set(
  `todowrite todoread bashoutput killshell killbash teamcreate teamdelete askuserquestion enterplanmode exitplanmode
  enterworktree exitworktree slashcommand taskoutput taskstop listagents toolsearch lsp monitor powershell
  workflow croncreate crondelete cronlist listmcpresourcestool readmcpresourcetool`.split(/\s+/),
);

/** Tool names match ignoring case and underscores. */
export function nameKey(name: string): string {
  return name.trim().toLowerCase().replaceAll("_", "");
}

/** Our tools that a name stands for, in any spelling. Empty for MCP tools, the host program's and unknown names. */
export function toolsNamed(name: string): string[] {
  return [...(TOOLS_BY_NAME.get(nameKey(name)) ?? [])];
}

/** What a name in a rule is. `inert` is a Claude Code tool with no counterpart; `unknown` may be the host program's. */
export function kindOfName(name: string): "ours" | "mcp" | "inert" | "unknown" {
  const key = nameKey(name);
  if (key === "*" || TOOLS_BY_NAME.has(key) || SHELL_RIGHTS.includes(key)) return "ours";
  if (/^mcp__/i.test(name)) return "mcp";
  return INERT_NAMES.has(key) ? "inert" : "unknown";
}

/** Reads one rule, or says what is wrong with it. */
export function parseRule(text: string): Rule | { problem: string } {
  try {
    return readRule(text.trim());
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { problem: `${JSON.stringify(oneLine(text, 80))} is not a valid rule: ${error.message}.` };
  }
}

function readRule(text: string): Rule {
  if (text.length > MAX_RULE_LENGTH) throw new SyntaxError(`it is longer than ${MAX_RULE_LENGTH} characters`);
  const [, name, inside] = /^([\w.*/-]+)(?::\*|\s*\((.*)\))?$/s.exec(text) ?? [];
  if (!name) throw new SyntaxError("write Tool or Tool(pattern), as in Bash(npm test:*)");
  const tools = toolsNamed(name);
  const rule: Rule = { text, name, tools, patterns: [], paths: [] };
  const specifier = inside?.trim();
  if (specifier === "") throw new SyntaxError("its parentheses are empty");
  if (specifier === undefined) return rule;

  const [tool = nameKey(name)] = tools;
  if (READ_TOOLS.includes(tool) || WRITE_TOOLS.includes(tool)) {
    if (specifier.length > MAX_PATH_RULE_LENGTH)
      throw new SyntaxError(`its path is over ${MAX_PATH_RULE_LENGTH} characters`);
    return { ...rule, specifier, paths: parsePathPatterns(specifier) };
  }
  if (specifier === "*") return rule;
  return { ...rule, specifier, patterns: spellings(tool, specifier).map(textWildcard) };
}

function spellings(tool: string, specifier: string): string[] {
  if (tool === "bash" || SHELL_RIGHTS.includes(tool)) return withOrWithoutArguments(specifier);
  if (tool === "skill") return withOrWithoutArguments(specifier.toLowerCase().replace(/^\//, ""));
  if (tool === "delegate") return specifier.split(",").map((name) => name.trim().toLowerCase());
  if (tool !== "web_fetch") return [];
  const host = /^domain:\s*([^\s/:]+?|\[[\da-f:]+\])\.?$/i.exec(specifier)?.[1];
  if (!host) throw new SyntaxError("write WebFetch(domain:example.org)");
  return [domainToASCII(host) || host.toLowerCase()];
}

/** `ls:*` and `ls *` mean `ls` alone or with arguments, but not `lsof`. */
function withOrWithoutArguments(specifier: string): string[] {
  if (!/.[: ]\*$/s.test(specifier)) return [specifier];
  const start = specifier.slice(0, -2).trimEnd();
  return [start, `${start} *`, ...(specifier.endsWith(":*") ? [specifier] : [])];
}

/** Cuts a list at the commas and spaces that are outside parentheses. */
export function splitRules(text: string): string[] {
  const rules: string[] = [];
  let depth = 0;
  let ended = true;
  for (const [token] of text.matchAll(/\\.|./gs)) {
    if (depth === 0 && /^[\s,]$/.test(token)) {
      ended = true;
      continue;
    }
    // `Bash (ls)` is one rule. Cut in two, it would grant all of `Bash`.
    if (ended && (token !== "(" || rules.length === 0)) rules.push("");
    ended = false;
    rules[rules.length - 1] += token;
    if (token === "(") depth++;
    if (token === ")" && depth > 0) depth--;
  }
  return rules;
}

const MODES_NARROWEST_FIRST: PermissionMode[] = ["plan", "ask", "default", "bypassPermissions"];

const CLAUDE_CODE_MODES = new Map<string, PermissionMode>([
  ["manual", "ask"],
  ["dontask", "ask"],
  ["acceptedits", "default"],
  ["auto", "default"],
]);

/** Reads our names for modes, and Claude Code's. */
export function parseMode(text: string): PermissionMode | undefined {
  const key = nameKey(text).replaceAll("-", "");
  return MODES_NARROWEST_FIRST.find((mode) => nameKey(mode) === key) ?? CLAUDE_CODE_MODES.get(key);
}

export function narrowerMode(a: PermissionMode, b: PermissionMode = a): PermissionMode {
  return MODES_NARROWEST_FIRST.indexOf(b) < MODES_NARROWEST_FIRST.indexOf(a) ? b : a;
}
